"""A binary font's names, metrics and classification, as a UFO's font info."""

from collections.abc import Iterator
from typing import Any

import ufoLib2
from fontTools.misc import sstruct
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables.O_S_2f_2 import panoseFormat
from fontTools.ufoLib import validateFontInfoVersion3ValueForAttribute

from glyphforge.apps.fonts.files.names import ENGLISH

_NAMES = {
    0: "copyright",
    1: "styleMapFamilyName",
    3: "openTypeNameUniqueID",
    5: "openTypeNameVersion",
    6: "postscriptFontName",
    7: "trademark",
    8: "openTypeNameManufacturer",
    9: "openTypeNameDesigner",
    10: "openTypeNameDescription",
    11: "openTypeNameManufacturerURL",
    12: "openTypeNameDesignerURL",
    13: "openTypeNameLicense",
    14: "openTypeNameLicenseURL",
    18: "openTypeNameCompatibleFullName",
    19: "openTypeNameSampleText",
    21: "openTypeNameWWSFamilyName",
    22: "openTypeNameWWSSubfamilyName",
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
    "openTypeOS2VendorID": ("OS/2", "achVendID"),
    "openTypeOS2StrikeoutSize": ("OS/2", "yStrikeoutSize"),
    "openTypeOS2StrikeoutPosition": ("OS/2", "yStrikeoutPosition"),
    "openTypeHeadLowestRecPPEM": ("head", "lowestRecPPEM"),
    "openTypeHheaCaretSlopeRise": ("hhea", "caretSlopeRise"),
    "openTypeHheaCaretSlopeRun": ("hhea", "caretSlopeRun"),
    "openTypeHheaCaretOffset": ("hhea", "caretOffset"),
    **{
        f"openTypeOS2{script}{measure}": ("OS/2", f"y{script}{measure}")
        for script in ("Subscript", "Superscript")
        for measure in ("XSize", "YSize", "XOffset", "YOffset")
    },
}
_LINKED_STYLES = ("regular", "bold", "italic", "bold italic")  # by the bits of head.macStyle


def copy_info(font: TTFont, ufo: ufoLib2.Font) -> None:
    for field, value in (*_names(font), *_numbers(font)):
        # Fonts in the wild hold values, such as width class 0, that a UFO does not allow.
        if value is not None and validateFontInfoVersion3ValueForAttribute(field, value):
            setattr(ufo.info, field, value)
    entries = font["meta"].data if "meta" in font else {}
    if languages := {tag: entries[tag].split(",") for tag in ("dlng", "slng") if tag in entries}:
        ufo.lib["public.openTypeMeta"] = languages


def _names(font: TTFont) -> Iterator[tuple[str, Any]]:
    """A name that no field gives back, such as one in Chinese, becomes a name record."""
    names = font["name"]
    family, style = (names.getFirstDebugName(ids) for ids in ((16, 1), (17, 2)))
    linked = _LINKED_STYLES[font["head"].macStyle & 3]
    yield from {"familyName": family, "styleName": style, "styleMapStyleName": linked}.items()
    english = {name_id: names.getDebugName(name_id) for name_id in _NAMES}
    yield from ((field, english[name_id]) for name_id, field in _NAMES.items())
    english |= {2: linked.title(), 4: f"{family} {style}", 16: family, 17: style}
    records = []
    for record in names.names:
        text = record.toUnicode(errors="replace")
        place = record.platformID, record.platEncID, record.langID
        # A copy of the English name on another platform would outlive a change of that name.
        is_english = place in ((3, 1, ENGLISH), (1, 0, 0)) or record.platformID == 0
        if "\ufffd" not in text and not (is_english and text == english.get(record.nameID)):
            keys = ("nameID", "platformID", "encodingID", "languageID", "string")
            records.append(dict(zip(keys, (record.nameID, *place, text), strict=True)))
    yield "openTypeNameRecords", records or None


def _numbers(font: TTFont) -> Iterator[tuple[str, Any]]:
    major, minor = divmod(round(font["head"].fontRevision * 1000), 1000)
    yield from {"versionMajor": major, "versionMinor": minor}.items()
    for field, (tag, source) in _NUMBERS.items():
        yield field, getattr(font.get(tag), source, None)
    if "post" in font:
        yield "postscriptIsFixedPitch", bool(font["post"].isFixedPitch)
    if table := font.get("OS/2"):
        yield "openTypeOS2Type", [bit for bit in (1, 2, 3, 8, 9) if table.fsType >> bit & 1]
        selection = [bit for bit in (1, 2, 3, 4, 7, 8, 9) if table.fsSelection >> bit & 1]
        yield "openTypeOS2Selection", selection
        yield "openTypeOS2Panose", list(sstruct.pack(panoseFormat, table.panose))
        yield "openTypeOS2FamilyClass", list(divmod(table.sFamilyClass, 256))
        yield "openTypeOS2UnicodeRanges", sorted(table.getUnicodeRanges())
        yield "openTypeOS2CodePageRanges", sorted(table.getCodePageRanges())
