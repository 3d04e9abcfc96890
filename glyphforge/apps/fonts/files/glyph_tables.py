"""Writing one glyph into either kind of outline table, leaving the others' bytes alone."""

import copy
import itertools
from collections.abc import Container
from typing import Any

from attrs import frozen
from fontTools.misc.arrayTools import intRect, unionRect
from fontTools.misc.transform import Transform
from fontTools.pens.boundsPen import BoundsPen
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.recordingPen import DecomposingRecordingPen, RecordingPen
from fontTools.pens.reverseContourPen import ReverseContourPen
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.teePen import TeePen
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

from glyphforge.apps.fonts.files.metrics import glyph_top
from glyphforge.apps.fonts.files.names import glyph_name
from glyphforge.apps.fonts.tracing.outline import Outline

Bounds = tuple[int, int, int, int]
"""Left, bottom, right, top."""
_FIRST_PRIVATE_CID = 32768  # Above those to which Adobe's collections give a meaning.


@frozen
class Copied:
    """A glyph of another binary font, to go into one with `units_per_em`."""

    font: TTFont
    name: str
    units_per_em: int
    is_edited: bool = False

    @property
    def scale(self) -> float:
        return float(self.units_per_em / self.font["head"].unitsPerEm)

    @property
    def advance(self) -> int:
        return round(float(self.font["hmtx"][self.name][0]) * self.scale)

    @property
    def vertical_metrics(self) -> tuple[int, ...] | None:
        """If edited: its vertical advance, and its origin by its top bearing and by any VORG."""
        if not (self.is_edited and "vmtx" in self.font):
            return None
        height, bearing = self.font["vmtx"][self.name]
        origin = bearing + glyph_top(self.font, self.name)
        stated = self.font["VORG"][self.name] if "VORG" in self.font else origin
        return tuple(round(value * self.scale) for value in (height, origin, stated))

    @property
    def truetype(self) -> Any:
        """The glyph itself, where a `glyf` table can take it point for point."""
        if "glyf" not in self.font or self.scale != 1 or self.font["glyf"][self.name].isComposite():
            return None
        glyph = copy.deepcopy(self.font["glyf"][self.name])
        glyph.removeHinting()  # It may call functions that the other font lacks.
        return glyph

    def draw(self, pen: Any) -> None:
        """Draw as an `Outline` does, with the ink on the left."""
        glyphs = self.font.getGlyphSet()
        shape: RecordingPen = DecomposingRecordingPen(glyphs)
        glyphs[self.name].draw(shape)
        pen = TransformPen(pen, (self.scale, 0, 0, self.scale, 0, 0))
        shape.replay(ReverseContourPen(pen) if "glyf" in self.font else pen)


def transformed(shape: Any, move: Transform) -> Outline:
    """Anything that draws with a segment pen, moved. A mirrored one keeps its ink on the left."""
    moved = RecordingPen()
    shape.draw(TransformPen(moved, move))
    return Outline.joined(moved)


def truetype_glyph(shape: Any, units_per_em: int) -> Any:
    """A glyph with cubic curves as a TrueType one, to a thousandth of the em."""
    pen = TTGlyphPen(None)
    shape.draw(Cu2QuPen(pen, units_per_em / 1000, reverse_direction=True))
    glyph = pen.glyph(dropImpliedOnCurves=True)
    glyph.recalcBounds(None)
    return glyph


class TrueTypeGlyphs:
    """A font's `glyf` table."""

    def __init__(self, font: TTFont) -> None:
        self._font, self._table = font, font["glyf"]

    def component_names(self) -> set[str]:
        """The glyphs that others are built from."""
        glyphs = self._table.glyphs.values()
        return {name for glyph in glyphs for name in glyph.getComponentNames(self._table)}

    def new_name(self, character: str, taken: Container[str]) -> str:
        """A name for one more glyph."""
        return glyph_name(character, taken)

    def write(self, name: str, outline: Outline | Copied, advance: int) -> Bounds:
        """Add or replace a glyph."""
        glyph = outline.truetype if isinstance(outline, Copied) else None
        if glyph is None:
            glyph = truetype_glyph(outline, self._font["head"].unitsPerEm)
        self._table.glyphs[name] = glyph
        if not glyph.numberOfContours:
            return 0, 0, 0, 0
        limits = self._font["maxp"]
        limits.maxPoints = max(limits.maxPoints, len(glyph.coordinates))
        limits.maxContours = max(limits.maxContours, glyph.numberOfContours)
        return glyph.xMin, glyph.yMin, glyph.xMax, glyph.yMax


class CffGlyphs:
    """A font's `CFF ` table. In a CID-keyed one, new glyphs join the hinting group of `model`."""

    def __init__(self, font: TTFont, model: str) -> None:
        self._top = font["CFF "].cff.topDictIndex[0]
        self._strings = self._top.CharStrings
        self._top.charset = list(self._top.charset)  # The font's glyph order was the same list.
        string, self._group = self._strings.getItemAndSelector(model)
        self._private, self._subroutines = string.private, string.globalSubrs
        self._cid_keyed = hasattr(self._top, "ROS")
        private_use = self._cid_keyed and self._top.ROS[1] != "Identity"
        first = _FIRST_PRIVATE_CID if private_use else 1
        self._cids = itertools.chain(range(first, 0xFFFF), range(first - 1, 0, -1))

    def component_names(self) -> set[str]:
        """The glyphs that others are built from: none, in OpenType's CFF."""
        return set()

    def new_name(self, character: str, taken: Container[str]) -> str:
        """A name for one more glyph."""
        if not self._cid_keyed:
            return glyph_name(character, taken)
        cid = next(cid for cid in self._cids if f"cid{cid:05d}" not in taken)
        self._top.CIDCount = max(self._top.CIDCount, cid + 1)
        return f"cid{cid:05d}"

    def write(self, name: str, outline: Outline | Copied, advance: int) -> Bounds:
        """Add or replace a glyph."""
        is_new = name not in self._strings
        private = self._private if is_new else self._strings[name].private
        width = None if advance == private.defaultWidthX else advance - private.nominalWidthX
        rounding = 0 if isinstance(outline, Copied) else 0.5
        pen, extent = T2CharStringPen(width, None, rounding), BoundsPen(None)
        outline.draw(TeePen(pen, extent))
        string = pen.getCharString(private, self._subroutines)
        if is_new:
            self._strings.charStrings[name] = len(self._strings.charStringsIndex)
            self._strings.charStringsIndex.append(string)
            self._top.charset.append(name)
            if self._cid_keyed:
                self._top.FDSelect.append(self._group)
        else:
            self._strings[name] = string
        bounds: Bounds = intRect(extent.bounds or (0, 0, 0, 0))
        self._top.FontBBox = list(unionRect(self._top.FontBBox, bounds))
        return bounds
