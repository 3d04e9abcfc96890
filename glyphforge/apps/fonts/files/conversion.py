"""Change a binary font's kind of outline. Metrics, kerning and features are not touched."""

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.reverseContourPen import ReverseContourPen
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.ttLib import TTFont

from glyphforge.apps.fonts.files.drawn import DesignerFont
from glyphforge.apps.fonts.files.glyph_tables import truetype_glyph
from glyphforge.apps.fonts.files.metrics import glyph_top, vertical_origins
from glyphforge.apps.fonts.files.names import postscript_name
from glyphforge.support.errors import GlyphforgeError

_TRUETYPE_TABLES = ("glyf", "loca", "fpgm", "prep", "cvt ", "gasp", "hdmx", "LTSH", "VDMX")
_MOST_CFF_NAMES = 64000


def convert_outlines(designer: DesignerFont, *, cubic: bool) -> list[str]:
    """Give the font CFF (`cubic`) or TrueType outlines. Returns notes on what that changed."""
    font = designer.tables
    if cubic == ("CFF " in font):
        return []
    if cubic and len(font.getGlyphOrder()) > _MOST_CFF_NAMES:
        raise GlyphforgeError("This font has too many glyphs to convert to CFF. Build a .ttf.")
    origins = vertical_origins(font, font.getGlyphOrder())
    (_to_cff if cubic else _to_truetype)(font, _shapes(font))
    # The top bearing is measured from a glyph's box, which each format reckons in its own way.
    for name, origin in origins.items():
        font["vmtx"][name] = font["vmtx"][name][0], origin - glyph_top(font, name)
    if cubic and origins:
        FontBuilder(font=font).setupVerticalOrigins(origins)
    font.recalcBBoxes = True
    designer.reload()
    new, same = ("CFF", ".ttf") if cubic else ("TrueType", ".otf")
    return [
        f"The drawn glyphs were converted to {new} outlines: curves may move by about a font unit, "
        f"components became contours and any hinting is gone. Build a {same} or .woff2 to keep "
        "them exactly."
    ]


def _shapes(font: TTFont) -> dict[str, DecomposingRecordingPen]:
    glyphs = font.getGlyphSet()
    shapes = {name: DecomposingRecordingPen(glyphs) for name in font.getGlyphOrder()}
    for name, shape in shapes.items():
        glyphs[name].draw(shape)
    return shapes


def _to_cff(font: TTFont, shapes: dict[str, DecomposingRecordingPen]) -> None:
    strings = {}
    for name, shape in shapes.items():
        pen = T2CharStringPen(font["hmtx"][name][0], None)
        shape.replay(ReverseContourPen(pen))
        strings[name] = pen.getCharString()
    font["post"].formatType = 3.0
    for tag in _TRUETYPE_TABLES:
        if tag in font:
            del font[tag]
    names = font["name"]
    name = names.getDebugName(6)
    if not name or not name.isascii():
        name = postscript_name(names.getBestFamilyName() or "", names.getBestSubFamilyName() or "")
    builder = FontBuilder(font=font)
    builder.setupCFF(name, {}, strings, {})
    builder.isTTF = False
    builder.setupMaxp()


def _to_truetype(font: TTFont, shapes: dict[str, DecomposingRecordingPen]) -> None:
    em = font["head"].unitsPerEm
    glyphs = {name: truetype_glyph(shape, em) for name, shape in shapes.items()}
    for name, glyph in glyphs.items():
        font["hmtx"][name] = font["hmtx"][name][0], glyph.xMin
    if not hasattr(font["CFF "].cff.topDictIndex[0], "ROS"):
        post = font["post"]
        post.formatType, post.extraNames, post.mapping = 2.0, [], {}
    for tag in ("CFF ", "VORG"):
        if tag in font:
            del font[tag]
    font.sfntVersion = "\0\1\0\0"
    builder = FontBuilder(font=font)
    builder.isTTF = True
    builder.setupGlyf(glyphs)
    builder.setupMaxp()
