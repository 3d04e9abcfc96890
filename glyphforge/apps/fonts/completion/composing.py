"""A trained model and the drawn glyphs, put to work on new characters."""

import hashlib
from collections.abc import Collection, Iterator, Sequence

from glyphforge.apps.fonts.completion.drawings import Drawings
from glyphforge.apps.fonts.completion.inking import GlyphTracer
from glyphforge.apps.fonts.completion.rendering import svg_path
from glyphforge.apps.fonts.parts.composer import Candidate, Composer
from glyphforge.apps.fonts.parts.framing import framed
from glyphforge.apps.fonts.tracing.outline import Outline

_SAMPLE = 16


def drawings_digest(drawings: Drawings) -> str:
    """Changes when a glyph that could give parts does."""
    paths = "".join(c + svg_path(drawings.font, c) for c in drawings.square)
    return hashlib.sha256(paths.encode()).hexdigest()[:8]


class PartsBuilder:
    """Parts come from the glyphs as they are now, also those drawn after training."""

    def __init__(self, tracer: GlyphTracer, drawings: Drawings, held_out: Collection[str]) -> None:
        self._tracer, source = tracer, tracer.sources.main
        shared = [c for c in drawings.square if not (source.lacks(c) or drawings.font.lacks(c))]
        uncoded = tracer.without_code(shared)
        layouts = tracer.moves([character for character in shared if character not in uncoded])
        sample = tracer.ink(list(layouts)[:: len(layouts) // _SAMPLE + 1])
        painted = {character: each.outline for character, each in sample.items()}
        self._composer = Composer(drawings.font, source, layouts, painted, tracer.box, held_out)

    def candidates(
        self, characters: Sequence[str], painted: Sequence[Outline]
    ) -> Iterator[Iterator[Candidate]]:
        """For each character and the network's outline of it, the ways to make it, best first."""
        layouts = self._tracer.moves(characters)
        for character, outline in zip(characters, painted, strict=True):
            found = self._tracer.sources.find(character)
            assert found
            yield self._composer.candidates(character, framed(*found), layouts[character], outline)
