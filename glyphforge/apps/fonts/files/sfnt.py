"""Put generated glyphs into a binary font."""

import statistics
from collections import Counter
from collections.abc import Collection, Mapping

from fontTools.misc.arrayTools import unionRect
from fontTools.pens.boundsPen import BoundsPen
from fontTools.ttLib import TTFont

from glyphforge.apps.fonts.files.coverage import character_map, declare_coverage, set_character_map
from glyphforge.apps.fonts.files.drawn import DesignerFont
from glyphforge.apps.fonts.files.glyph_tables import Bounds, CffGlyphs, Copied, TrueTypeGlyphs
from glyphforge.apps.fonts.files.metrics import ideograph_names, usual, vertical_origins
from glyphforge.apps.fonts.files.names import glyph_name
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.support.errors import GlyphforgeError

MOST_GLYPHS = 65535
# These are read by glyph count, so they must be unpacked before it changes.
_PER_GLYPH_TABLES = ("hmtx", "vmtx", "post", "hdmx", "LTSH", "sbix", "VORG")
_PICTURE_TABLES = ("EBLC", "CBLC", "bloc", "sbix", "COLR", "SVG ")


def write_glyphs(
    designer: DesignerFont,
    glyphs: Mapping[int, Outline | Copied],
    unmapped: Collection[int],
    aliases: Mapping[int, int],
) -> None:
    """Add or replace `glyphs`, and take the `unmapped` characters out of the font.

    Each of the `aliases` gets the glyph of another character.
    """
    font, mapping = designer.tables, character_map(designer.tables)
    table, metrics = _writers(designer)
    slots = _reusable_slots(font, mapping, table.component_names(), glyphs, designer.generated)
    # A redrawn glyph keeps its place, so that its kerning, features and composites follow it.
    uses = Counter(mapping.values())
    slots |= {
        code: name for code, name in designer.drawn.items() if code in glyphs and uses[name] == 1
    }

    order = list(font.getGlyphOrder())
    if (excess := len(order) + len(glyphs.keys() - slots.keys()) - MOST_GLYPHS) > 0:
        raise GlyphforgeError(
            f"A font holds at most {MOST_GLYPHS:,} glyphs, and this one would have {excess:,} "
            "more. Ask for fewer characters, or remove glyphs from the input."
        )
    for code in unmapped:
        mapping.pop(code, None)
        if code in slots and code in designer.generated:
            blank = table.write(slots[code], Outline(), metrics.advance)
            metrics.write(slots[code], blank, metrics.advance)
    taken = set(order)
    for code, shape in sorted(glyphs.items()):
        name = mapping[code] = slots.get(code) or table.new_name(chr(code), taken)
        if name not in taken:
            taken.add(name)
            order.append(name)
        advance = shape.advance if isinstance(shape, Copied) else metrics.advance
        metrics.write(name, table.write(name, shape, advance), advance, shape)
        if isinstance(shape, Copied) and "glyf" in font and shape.truetype is not None:
            font["hmtx"][name] = shape.font["hmtx"][shape.name]

    font.setGlyphOrder(order)
    set_character_map(font, mapping | {code: mapping[own] for code, own in aliases.items()})
    declare_coverage(font)
    if "DSIG" in font:
        del font["DSIG"]  # It signs bytes that have changed.


def write_alternate(
    designer: DesignerFont, character: str, name: str | None, outline: Outline
) -> str:
    """Add another glyph for a character, or replace the one of this `name`. Returns its name."""
    font, (table, metrics) = designer.tables, _writers(designer)
    advance, order = (
        font["hmtx"][character_map(font)[ord(character)]][0],
        list(font.getGlyphOrder()),
    )
    if name is None:
        order.append(name := table.new_name(character, set(order)))
    metrics.write(name, table.write(name, outline, advance), advance)
    font.setGlyphOrder(order)
    return name


def _writers(designer: DesignerFont) -> tuple[TrueTypeGlyphs | CffGlyphs, "_Metrics"]:
    font, models = designer.tables, ideograph_names(designer.drawn)
    for tag in _PER_GLYPH_TABLES:
        font.get(tag)
    table = TrueTypeGlyphs(font) if "glyf" in font else CffGlyphs(font, (models or [".notdef"])[0])
    return table, _Metrics(font, models)


def map_by_name(designer: DesignerFont, codes: Collection[int]) -> None:
    """Where the designer drew one of `codes` and only named it, give it its code point."""
    font = designer.tables
    named = _unmapped_glyphs(font, character_map(font), set(codes) - designer.drawn.keys())
    if found := {code: name for code, name in named.items() if _has_ink(font, name)}:
        set_character_map(font, character_map(font) | found)
        designer.drawn |= found


def _unmapped_glyphs(
    font: TTFont, mapping: Mapping[int, str], codes: Collection[int]
) -> dict[int, str]:
    """The glyphs that are named for one of `codes`, and serve no character."""
    unmapped = set(font.getGlyphOrder()) - set(mapping.values())
    return {code: name for code in codes if (name := glyph_name(chr(code), ())) in unmapped}


def _has_ink(font: TTFont, name: str) -> bool:
    glyphs = font.getGlyphSet()
    glyphs[name].draw(pen := BoundsPen(glyphs))
    return pen.bounds is not None


def _reusable_slots(
    font: TTFont,
    mapping: Mapping[int, str],
    components: set[str],
    codes: Collection[int],
    generated: Collection[int],
) -> dict[int, str]:
    """The glyphs that serve one character and nothing else, or are empty and named for it.

    A `generated` glyph that is written again keeps any other code points that it was given.
    """
    if any(tag in font for tag in _PICTURE_TABLES):
        return {}  # The old glyph's picture would show in place of the new outline.
    uses = Counter([*mapping.values(), *components, font.getGlyphName(0)])
    named = _unmapped_glyphs(font, mapping, codes).items()
    empty = {code: name for code, name in named if not (uses[name] or _has_ink(font, name))}
    again = {c: mapping[c] for c in codes if c in generated and mapping[c] not in components}
    return empty | again | {code: name for code, name in mapping.items() if uses[name] == 1}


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

    def write(
        self, name: str, bounds: Bounds, advance: int, shape: Outline | Copied | None = None
    ) -> None:
        font, (left, bottom, right, top) = self._font, bounds
        head, hhea = font["head"], font["hhea"]
        head.xMin, head.yMin, head.xMax, head.yMax = unionRect(
            (head.xMin, head.yMin, head.xMax, head.yMax), bounds
        )
        font["hmtx"][name] = advance, left
        hhea.advanceWidthMax = max(hhea.advanceWidthMax, advance)
        hhea.minLeftSideBearing = min(hhea.minLeftSideBearing, left)
        hhea.minRightSideBearing = min(hhea.minRightSideBearing, advance - right)
        hhea.xMaxExtent = max(hhea.xMaxExtent, right)
        if "vmtx" in font:
            own = shape.vertical_metrics if isinstance(shape, Copied) else None
            height, origin, stated = own or (self._height, self._origin, self._origin)
            vhea, above, depth = font["vhea"], origin - top, origin - bottom
            font["vmtx"][name] = height, above
            vhea.advanceHeightMax = max(vhea.advanceHeightMax, height)
            vhea.minTopSideBearing = min(vhea.minTopSideBearing, above)
            vhea.minBottomSideBearing = min(vhea.minBottomSideBearing, height - depth)
            vhea.yMaxExtent = max(vhea.yMaxExtent, depth)
            if "VORG" in font:
                font["VORG"][name] = stated
        # Without hinting, a glyph's width in pixels is in proportion at every size.
        if "LTSH" in font:
            font["LTSH"].yPels[name] = 1
        if "hdmx" in font:
            for size, widths in font["hdmx"].hdmx.items():
                widths[name] = min(round(advance * size / self._em), 255)
