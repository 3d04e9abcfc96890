"""Turn a binary font into a UFO."""

import io

import ufoLib2
from fontTools.pens.pointPen import ReverseContourPointPen
from fontTools.ttLib import TTFont
from fontTools.ufoLib import validateFontInfoVersion3ValueForAttribute

from glyphforge.fontbuild.coverage import character_map
from glyphforge.fontbuild.metrics import vertical_origins
from glyphforge.fontbuild.provenance import generated_codes, mark_generated
from glyphforge.fontbuild.ufo_files import TTX_FOLDER

_LAYOUT_TABLES = {"GDEF", "GPOS", "GSUB", "BASE", "JSTF", "MATH", "kern"}
_REBUILT_TABLES = {
    *("GlyphOrder", "head", "hhea", "vhea", "maxp", "OS/2", "name", "post", "cmap", "meta"),
    *("glyf", "loca", "CFF ", "hmtx", "vmtx", "VORG", "DSIG"),
}
_NAMES = {
    0: "copyright",
    6: "postscriptFontName",
    7: "trademark",
    8: "openTypeNameManufacturer",
    9: "openTypeNameDesigner",
    10: "openTypeNameDescription",
    11: "openTypeNameManufacturerURL",
    12: "openTypeNameDesignerURL",
    13: "openTypeNameLicense",
    14: "openTypeNameLicenseURL",
}
_NUMBERS = {
    "unitsPerEm": ("head", "unitsPerEm"),
    "ascender": ("OS/2", "sTypoAscender"),
    "descender": ("OS/2", "sTypoDescender"),
    "xHeight": ("OS/2", "sxHeight"),
    "capHeight": ("OS/2", "sCapHeight"),
    "italicAngle": ("post", "italicAngle"),
    "postscriptUnderlinePosition": ("post", "underlinePosition"),
    "postscriptUnderlineThickness": ("post", "underlineThickness"),
    "openTypeHheaAscender": ("hhea", "ascent"),
    "openTypeHheaDescender": ("hhea", "descent"),
    "openTypeHheaLineGap": ("hhea", "lineGap"),
    "openTypeVheaVertTypoAscender": ("vhea", "ascent"),
    "openTypeVheaVertTypoDescender": ("vhea", "descent"),
    "openTypeVheaVertTypoLineGap": ("vhea", "lineGap"),
    "openTypeOS2TypoAscender": ("OS/2", "sTypoAscender"),
    "openTypeOS2TypoDescender": ("OS/2", "sTypoDescender"),
    "openTypeOS2TypoLineGap": ("OS/2", "sTypoLineGap"),
    "openTypeOS2WinAscent": ("OS/2", "usWinAscent"),
    "openTypeOS2WinDescent": ("OS/2", "usWinDescent"),
    "openTypeOS2WeightClass": ("OS/2", "usWeightClass"),
    "openTypeOS2WidthClass": ("OS/2", "usWidthClass"),
}


def to_ufo(font: TTFont) -> tuple[ufoLib2.Font, list[str]]:
    """The font as a UFO with the same points, and notes on what a UFO cannot hold."""
    ufo = ufoLib2.Font()
    _copy_info(font, ufo)
    _copy_glyphs(font, ufo)
    tags = set(font.keys())
    layout = sorted(tags & _LAYOUT_TABLES)
    for tag in layout:
        text = io.BytesIO()
        font.saveXML(text, tables=[tag], writeVersion=False)
        ufo.data[f"{TTX_FOLDER}/{tag}.ttx"] = text.getvalue()

    lost = ", ".join(sorted(tags - _LAYOUT_TABLES - _REBUILT_TABLES))
    notes = [
        "The UFO has the drawn glyphs' points and the main names and metrics, but no hinting"
        + (f" and none of the tables {lost}." if lost else ".")
    ]
    if layout:
        notes.append(
            f"Kerning and features ({', '.join(layout)}) are in the UFO's data/{TTX_FOLDER}. "
            "glyphforge and fontmake put them back unless the UFO gets kerning or features of its "
            "own; font editors do not show them. Start from your UFO source to edit them."
        )
    return ufo, notes


def _copy_info(font: TTFont, ufo: ufoLib2.Font) -> None:
    names, info = font["name"], ufo.info
    info.familyName, info.styleName = names.getBestFamilyName(), names.getBestSubFamilyName()
    info.versionMajor, info.versionMinor = divmod(round(font["head"].fontRevision * 1000), 1000)
    for name_id, field in _NAMES.items():
        setattr(info, field, names.getDebugName(name_id))
    for field, (tag, source) in _NUMBERS.items():
        # Fonts in the wild hold values, such as width class 0, that a UFO does not allow.
        value = getattr(font.get(tag), source, None)
        if value is not None and validateFontInfoVersion3ValueForAttribute(field, value):
            setattr(info, field, value)
    if "OS/2" in font:
        info.openTypeOS2Type = [bit for bit in (1, 2, 3, 8, 9) if font["OS/2"].fsType >> bit & 1]
        info.openTypeOS2Selection = [
            bit for bit in (7, 8, 9) if font["OS/2"].fsSelection >> bit & 1
        ]


def _copy_glyphs(font: TTFont, ufo: ufoLib2.Font) -> None:
    shapes, mapping = font.getGlyphSet(), character_map(font)
    ufo.glyphOrder = list(font.getGlyphOrder())
    for name in ufo.glyphOrder:
        glyph = ufo.newGlyph(name)
        glyph.width, pen = shapes[name].width, glyph.getPointPen()
        # A UFO's contours run the PostScript way, whatever their curves.
        shapes[name].drawPoints(ReverseContourPointPen(pen) if "glyf" in font else pen)
    for name, origin in vertical_origins(font, ufo.glyphOrder).items():
        ufo[name].height, ufo[name].verticalOrigin = font["vmtx"][name][0], origin
    for code, name in mapping.items():
        ufo[name].unicodes.append(code)
    for code in generated_codes(font) & mapping.keys():
        mark_generated(ufo[mapping[code]])
    if sequences := font["cmap"].getcmap(0, 5):
        ufo.lib["public.unicodeVariationSequences"] = {
            f"{selector:04X}": {
                f"{code:04X}": name or mapping[code]
                for code, name in pairs
                if name or code in mapping
            }
            for selector, pairs in sequences.uvsDict.items()
        }
