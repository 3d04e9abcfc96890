"""Put generated glyphs into a binary font."""

import statistics
from collections import Counter
from collections.abc import Mapping

from fontTools.misc.arrayTools import unionRect
from fontTools.ttLib import TTFont

from glyphforge.errors import GlyphforgeError
from glyphforge.fontbuild.coverage import character_map, declare_coverage, set_character_map
from glyphforge.fontbuild.drawn import DesignerFont
from glyphforge.fontbuild.glyph_tables import Bounds, CffGlyphs, TrueTypeGlyphs
from glyphforge.fontbuild.metrics import ideograph_names, usual, vertical_origins
from glyphforge.fontbuild.outline import Outline
from glyphforge.fontbuild.provenance import generated_codes, record_generated

MOST_GLYPHS = 65535
# These are read by glyph count, so they must be unpacked before it changes.
_PER_GLYPH_TABLES = ("hmtx", "vmtx", "post", "hdmx", "LTSH", "sbix", "VORG")
_PICTURE_TABLES = ("EBLC", "CBLC", "bloc", "sbix", "COLR", "SVG ")


def add_to_binary(designer: DesignerFont, glyphs: Mapping[str, Outline]) -> list[str]:
    """Make `glyphs` the font's only generated ones. Returns the characters that went in."""
    font, mapping = designer.tables, character_map(designer.tables)
    for tag in _PER_GLYPH_TABLES:
        font.get(tag)
    models = ideograph_names(designer.drawn)
    table = TrueTypeGlyphs(font) if "glyf" in font else CffGlyphs(font, (models or [".notdef"])[0])
    metrics = _Metrics(font, models)
    slots = _reusable_slots(font, mapping, designer.drawn, table.component_names())
    added = {ord(c): outline for c, outline in glyphs.items() if ord(c) not in designer.drawn}

    order = list(font.getGlyphOrder())
    if (excess := len(order) + len(added.keys() - slots.keys()) - MOST_GLYPHS) > 0:
        raise GlyphforgeError(
            f"A font holds at most {MOST_GLYPHS:,} glyphs, and this one would have {excess:,} "
            "more. Ask for fewer characters, or remove glyphs from the input."
        )
    for code in generated_codes(font) - added.keys():
        mapping.pop(code, None)
        if code in slots:
            metrics.write(slots[code], table.write(slots[code], Outline(), metrics.advance))
    taken = set(order)
    for code, outline in sorted(added.items()):
        name = mapping[code] = slots.get(code) or table.new_name(chr(code), taken)
        if name not in taken:
            taken.add(name)
            order.append(name)
        metrics.write(name, table.write(name, outline, metrics.advance))

    font.setGlyphOrder(order)
    set_character_map(font, mapping)
    declare_coverage(font)
    record_generated(font, added)
    if "DSIG" in font:
        del font["DSIG"]  # It signs bytes that have changed.
    return [chr(code) for code in added]


def _reusable_slots(
    font: TTFont, mapping: Mapping[int, str], drawn: Mapping[int, str], components: set[str]
) -> dict[int, str]:
    """The placeholder or generated glyphs that serve one character and nothing else."""
    if any(tag in font for tag in _PICTURE_TABLES):
        return {}  # The old glyph's picture would show in place of the new outline.
    uses = Counter([*mapping.values(), *components, font.getGlyphName(0)])
    return {code: name for code, name in mapping.items() if code not in drawn and uses[name] == 1}


class _Metrics:
    """Gives new glyphs the metrics of the `models`, in every table that holds some."""

    def __init__(self, font: TTFont, models: list[str]) -> None:
        self._font, self._em = font, font["head"].unitsPerEm
        self.advance: int = usual((font["hmtx"][name][0] for name in models), self._em)
        if "hdmx" in font:
            font["hdmx"].hdmx = {size: dict(row) for size, row in font["hdmx"].hdmx.items()}
        if "vmtx" in font:
            self._height = usual((font["vmtx"][name][0] for name in models), self._em)
            origins = vertical_origins(font, models).values()
            self._origin = statistics.median_low(origins or [font["hhea"].ascent])

    def write(self, name: str, bounds: Bounds) -> None:
        font, (left, bottom, right, top) = self._font, bounds
        head, hhea = font["head"], font["hhea"]
        head.xMin, head.yMin, head.xMax, head.yMax = unionRect(
            (head.xMin, head.yMin, head.xMax, head.yMax), bounds
        )
        font["hmtx"][name] = self.advance, left
        hhea.advanceWidthMax = max(hhea.advanceWidthMax, self.advance)
        hhea.minLeftSideBearing = min(hhea.minLeftSideBearing, left)
        hhea.minRightSideBearing = min(hhea.minRightSideBearing, self.advance - right)
        hhea.xMaxExtent = max(hhea.xMaxExtent, right)
        if "vmtx" in font:
            vhea, above, depth = font["vhea"], self._origin - top, self._origin - bottom
            font["vmtx"][name] = self._height, above
            vhea.advanceHeightMax = max(vhea.advanceHeightMax, self._height)
            vhea.minTopSideBearing = min(vhea.minTopSideBearing, above)
            vhea.minBottomSideBearing = min(vhea.minBottomSideBearing, self._height - depth)
            vhea.yMaxExtent = max(vhea.yMaxExtent, depth)
            if "VORG" in font:
                font["VORG"][name] = self._origin
        # Without hinting, a glyph's width in pixels is in proportion at every size.
        if "LTSH" in font:
            font["LTSH"].yPels[name] = 1
        if "hdmx" in font:
            for size, widths in font["hdmx"].hdmx.items():
                widths[name] = min(round(self.advance * size / self._em), 255)
