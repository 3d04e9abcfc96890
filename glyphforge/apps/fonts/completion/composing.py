"""A trained model and the drawn glyphs, put to work on new characters."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from glyphforge.apps.fonts.completion.drawings import Drawings
from glyphforge.apps.fonts.completion.inking import GlyphTracer
from glyphforge.apps.fonts.completion.rendering import svg_path
from glyphforge.apps.fonts.parts.composer import Candidate, Composer
from glyphforge.apps.fonts.parts.framing import framed
from glyphforge.apps.fonts.parts.making import Order, make
from glyphforge.core.frames import Ink
from glyphforge.support.cores import on_all_cores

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
        sample = list(layouts)[:: len(layouts) // _SAMPLE + 1]
        painted = dict(zip(sample, tracer.outlines(sample), strict=True))
        composer = Composer(drawings.font, source, layouts, painted, tracer.box, held_out)
        self._make = partial(make, tracer.trace, composer)

    def candidates(
        self, characters: Sequence[str], laid_out: dict[str, Ink]
    ) -> Iterator[list[Candidate]]:
        """What `make` gives for each character. `laid_out` gets the network's layouts."""
        return on_all_cores(self._make, self._orders(characters, laid_out), len(characters))

    def _orders(self, characters: Sequence[str], laid_out: dict[str, Ink]) -> Iterator[Order]:
        tracer, moves = self._tracer, self._tracer.moves(characters)
        for character, painted in zip(
            characters, tracer.painted(characters, laid_out), strict=True
        ):
            found = tracer.sources.find(character)
            assert found
            yield Order(character, framed(*found), moves[character], painted)
