"""Composing new glyphs: the network lays each out, and the designer's parts fill it."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from statistics import median

from attrs import frozen

from glyphforge.apps.fonts.parts.assembly import assemble
from glyphforge.apps.fonts.parts.catalogue import Analysis
from glyphforge.apps.fonts.parts.checking import Fault, faults_of
from glyphforge.apps.fonts.parts.donors import Donors
from glyphforge.apps.fonts.parts.draft import Draft
from glyphforge.apps.fonts.parts.finishing import finished, merged
from glyphforge.apps.fonts.parts.framing import Box, bounds, framed, in_frame
from glyphforge.apps.fonts.parts.junctions import members
from glyphforge.apps.fonts.parts.options import Option
from glyphforge.apps.fonts.parts.registration import Layout
from glyphforge.apps.fonts.parts.retouching import Retoucher
from glyphforge.apps.fonts.parts.search import Search
from glyphforge.apps.fonts.parts.shape import CUBIC, QUADRATIC, Shape
from glyphforge.apps.fonts.parts.squaring import squared_axes
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.reading.fonts.font import Font

_MOST_TRIES = 3
_NEAR = 0.93
_RETOUCHING_GLYPHS = 1000


@frozen
class UsedPart:
    """A part of a drawn glyph, in a generated one."""

    donor: str
    """The drawn character that gave it."""
    key: str
    """The same in the glyphs that have this component at about this size, whatever the donor."""
    share: float
    """Its share of the glyph's outline."""
    box: tuple[int, int, int, int]
    """Its left, bottom, right and top in the donor, in font units."""


@frozen
class Origin:
    """What a generated glyph is made of, and what the stroke check found in it."""

    parts: tuple[UsedPart, ...] = ()
    """Largest first."""
    share: float = 0.0
    """How much of the outline came from parts. Exactly 1 if all of it did."""
    faults: tuple[Fault, ...] = ()
    """Empty unless every choice of parts failed the check."""


@frozen
class Candidate:
    outline: Outline
    origin: Origin


class Composer:
    """`layouts` has each drawn character that may give parts, all of which `source` must have.

    `painted` has the network's outlines of a few of them. `box` is the frame, in the drawn font's
    units. The glyphs in `unseen` give no stroke ends, so that composing one of them shows what a
    new glyph would be like.
    """

    def __init__(
        self,
        drawn: Font,
        source: Font,
        layouts: Mapping[str, Layout],
        painted: Mapping[str, Outline],
        box: Box,
        unseen: Collection[str] = (),
    ) -> None:
        own = {character: framed(drawn, character) for character in layouts}
        self._box, self._donors = box, Donors(own, source, layouts)
        seen = [character for character in layouts if character not in unseen]
        shapes = (own[c] for c in seen[:: len(seen) // _RETOUCHING_GLYPHS + 1])
        self._sample = list(filter(len, shapes))
        self._axes = squared_axes(self._sample[:64]) if self._sample else []
        # Joining the overlaps of a cubic font can leave a few quadratic curves.
        degrees = Counter(degree for shape in self._sample for degree in shape.degrees.tolist())
        self._quadratic = degrees[QUADRATIC] > degrees[CUBIC]
        self._source_is_near = self._is_near(
            [self._draft(framed(source, c), layouts[c], outline) for c, outline in painted.items()]
        )

    @cached_property
    def _retouch(self) -> Retoucher:
        return Retoucher(self._sample)

    def _draft(self, source: Shape, layout: Layout, painted: Outline) -> Draft:
        return Draft(Analysis.of(source), layout, in_frame(painted.draw, self._box), self._axes)

    def _is_near(self, drafts: Sequence[Draft]) -> bool:
        """Whether the source's own outlines are more like the designer's than the network's are."""
        ratios = []
        for draft in drafts:
            if len(draft.painted) and self._sample:
                versions = draft.moved_source, draft.network.drawing
                source, network = (self._retouch.unlikeness(v.take(v.whole)) for v in versions)
                ratios.append(source / network)
        return not ratios or median(ratios) < _NEAR

    def _build(self, draft: Draft, chosen: Mapping[int, Option]) -> tuple[Candidate, set[int]]:
        """Also returns the parts that are to blame for its faults."""
        source = draft.source
        left = source.whole - sum(chosen)
        if left and left not in draft.retouched:
            painted = None if self._source_is_near else draft.painted_strokes(left)
            draft.retouched[left] = self._retouch(painted or draft.moved_source.take(left))
        rest = draft.retouched.get(left)
        shapes, found = assemble(draft, chosen, rest)
        shape = merged(shapes)
        found += faults_of(shape, draft, list(chosen))

        def share(part: int) -> float:
            return round(float(members(part, source.pieces).mean()), 3)

        parts = [
            UsedPart(
                option.drawn.character,
                self._donors.family(option.match.entry),
                share(part),
                bounds(option.drawn.fragment.shape, self._box),
            )
            for part, option in chosen.items()
        ]
        origin = Origin(
            tuple(sorted(parts, key=lambda part: -part.share)),
            min(share(sum(chosen)), 0.999) if left else 1.0,
            tuple(dict.fromkeys(fault for fault, _ in found)),
        )
        outline = finished(shape, self._box, quadratic=self._quadratic)
        return Candidate(outline, origin), {part for _, part in found}

    def candidates(
        self, character: str, source: Shape, layout: Layout, painted: Outline
    ) -> Iterator[Candidate]:
        """Ways to make a glyph that the network `painted`, best first. Faulty ones come last."""
        draft = self._draft(source, layout, painted)
        if not (len(draft.painted) and self._sample):
            yield Candidate(painted, Origin())
            return
        search, faulty = Search(draft, self._donors, without=character), []
        chosen, given = search.best(), []
        for attempt in count():
            candidate, blamed = self._build(draft, chosen)
            if candidate.origin.faults:
                faulty.append(candidate)
            elif candidate.outline not in given:
                given.append(candidate.outline)
                yield candidate
            if not chosen:
                break
            blamed = blamed & chosen.keys() or {max(chosen, key=lambda part: chosen[part].rate)}
            if attempt < _MOST_TRIES:
                for part in blamed:
                    search.pass_over(part)
                chosen = search.best()
            else:  # Other donors have not helped, so those places go to the network.
                chosen = {part: option for part, option in chosen.items() if part not in blamed}
        yield from sorted(faulty, key=lambda candidate: len(candidate.origin.faults))
