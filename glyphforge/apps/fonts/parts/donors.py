"""The drawn glyphs as a store of parts."""

from collections.abc import Mapping
from functools import lru_cache

from attrs import frozen

from glyphforge.apps.fonts.parts.catalogue import Analysis, Catalogue, Match
from glyphforge.apps.fonts.parts.framing import framed
from glyphforge.apps.fonts.parts.junctions import Dissection, Fragment
from glyphforge.apps.fonts.parts.likeness import Component
from glyphforge.apps.fonts.parts.registration import Labelled, Layout, bent_onto
from glyphforge.apps.fonts.parts.shape import Edge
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

    def __init__(self, drawn: Font, source: Font, layouts: Mapping[str, Layout]) -> None:
        self._drawn, self._layouts = drawn, layouts
        characters = tracked("Finding parts", layouts)
        self.catalogue = Catalogue({c: Analysis.of(framed(source, c)) for c in characters})
        self._labelled, self._cut_out = (
            lru_cache(_KEPT_GLYPHS)(self._label),
            lru_cache(_KEPT_PARTS)(self._cut),
        )
        self._component = lru_cache(_KEPT_PARTS)(Component.of)

    def _label(self, character: str) -> Labelled | None:
        source = self.catalogue.glyphs[character]
        if not len(shape := framed(self._drawn, character)):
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
