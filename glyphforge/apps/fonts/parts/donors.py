"""The drawn glyphs as a store of parts."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from attrs import frozen

from glyphforge.apps.fonts.parts.catalogue import Catalogue, Match, analysed
from glyphforge.apps.fonts.parts.junctions import Dissection, Fragment
from glyphforge.apps.fonts.parts.likeness import Component
from glyphforge.apps.fonts.parts.registration import Labelled, Layout, bent_onto
from glyphforge.apps.fonts.parts.shape import Edge, Shape
from glyphforge.apps.fonts.parts.weight import stem_widths
from glyphforge.reading.fonts.font import Font
from glyphforge.support.console import tracked

_KEPT_GLYPHS, _KEPT_PARTS = 4096, 16384


@frozen(eq=False)
class DrawnPart:
    """A part as the designer drew it, where it stands in their glyph."""

    character: str
    fragment: Fragment
    edge: Edge
    stems: complex


class Donors:
    """A glyph is cut up only when one of its parts is wanted."""

    def __init__(
        self, drawn: Mapping[str, Shape], source: Font, layouts: Mapping[str, Layout]
    ) -> None:
        self._drawn, self._layouts = drawn, layouts
        analyses = analysed(source, list(layouts))
        self.catalogue = Catalogue(
            dict(zip(tracked("Finding parts", layouts), analyses, strict=True))
        )
        self._start_remembering()

    def _start_remembering(self) -> None:
        self._labelled = lru_cache(_KEPT_GLYPHS)(self._label)
        self._cut_out = lru_cache(_KEPT_PARTS)(self._cut)
        self._component = lru_cache(_KEPT_PARTS)(Component.of)
        self.family = lru_cache(_KEPT_PARTS)(self.catalogue.family)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._drawn, self._layouts, self.catalogue

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._drawn, self._layouts, self.catalogue = state
        self._start_remembering()

    def _label(self, character: str) -> Labelled | None:
        source = self.catalogue.glyphs[character]
        if not len(shape := self._drawn[character]):
            return None
        drawing = Dissection.of(shape)
        laid_out = source.edge.at(self._layouts[character](source.edge.points))
        return Labelled.of(drawing, source, bent_onto(laid_out, drawing.edge))

    def _cut(self, character: str, part: int) -> DrawnPart | None:
        labelled = self._labelled(character)
        if not (labelled and (pieces := labelled.counterpart(part))):
            return None
        drawing = labelled.drawing
        edge = drawing.edge_of(pieces)
        if len(edge) < 4:
            return None
        stems = stem_widths(edge, drawing.shape.stem)
        return DrawnPart(character, drawing.take(pieces), edge, stems)

    def component(self, match: Match) -> Component:
        """The part as the source font draws it."""
        return self._component(self.catalogue.glyphs[match.character], match.part)

    def part(self, match: Match) -> DrawnPart | None:
        """None if the drawn glyph does not come apart there."""
        return self._cut_out(match.character, match.part)
