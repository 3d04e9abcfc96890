"""The tables that tell a system which characters a font has."""

import struct
import unicodedata
from collections.abc import Collection, Mapping

from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable

from glyphforge.text.charsets import double_byte_range

# Per code-page bit, where its encoding keeps the common characters.
_CODE_PAGES = {
    17: ("shift_jis", 0x889F, 0x9872),
    18: ("gb2312", 0xB0A1, 0xD7F9),
    19: ("euc_kr", 0xB0A1, 0xC8FE),
    20: ("big5", 0xA440, 0xC67E),
}
_CHINESE_CODE_PAGES = (18, 20)
_INVISIBLE = ("Zs", "Zl", "Zp", "Cc", "Cf")
# Windows means its own wider code pages by these encodings.
_WINDOWS_ENCODINGS = {2: "cp932", 3: "gbk", 4: "cp950", 5: "cp949", 6: "johab"}


def character_map(font: TTFont) -> dict[int, str]:
    """A copy of the font's Unicode character map."""
    return dict(font.getBestCmap() or {})


def set_character_map(font: TTFont, mapping: Mapping[int, str]) -> None:
    """Replace the Unicode character maps, and make the same changes in those such as GBK's."""
    before = character_map(font)
    changed = {code for code in {*before, *mapping} if before.get(code) != mapping.get(code)}
    for table in font["cmap"].tables:
        _update_double_byte(table, {code: mapping.get(code) for code in changed})
    basic = {code: name for code, name in mapping.items() if code <= 0xFFFF}
    while not _fits_format_4(font, basic):
        # Systems read the format 12 table, which has everything, wherever there is one.
        basic = dict(sorted(basic.items())[: len(basic) * 3 // 4])
    tables = [_subtable(4, 0, 3, basic), _subtable(4, 3, 1, basic)]
    if len(basic) < len(mapping):
        tables += [_subtable(12, 0, 4, mapping), _subtable(12, 3, 10, mapping)]
    kept = [
        table
        for table in font["cmap"].tables
        if table.format == 14 or table.isSymbol() or not table.isUnicode()
    ]
    font["cmap"] = newTable("cmap")
    font["cmap"].tableVersion, font["cmap"].tables = 0, kept + tables


def _update_double_byte(table: CmapSubtable, changes: Mapping[int, str | None]) -> None:
    if table.format not in (2, 4) or table.isUnicode() or table.isSymbol():
        return
    windows = _WINDOWS_ENCODINGS.get(table.platEncID) if table.platformID == 3 else None
    if not (encoding := windows or table.getEncoding()):
        return
    for code, name in changes.items():
        if len(encoded := chr(code).encode(encoding, "ignore")) == 2:
            table.cmap.pop(int.from_bytes(encoded), None)
            if name:
                table.cmap[int.from_bytes(encoded)] = name


def declare_coverage(font: TTFont) -> None:
    """Add the Unicode-range and code-page bits that the character map has earned.

    Without a Chinese code page, Word sets Chinese text in another font.
    """
    if "OS/2" not in font:
        return
    table = font["OS/2"]
    declared = table.getUnicodeRanges()
    table.setUnicodeRanges(declared | table.recalcUnicodeRanges(font))
    declared = table.getCodePageRanges()
    table.setCodePageRanges(declared | code_pages(character_map(font).keys()))


def is_ideograph(code: int) -> bool:
    """Whether a code point is a Han ideograph."""
    return 0x3400 <= code <= 0x9FFF or 0xF900 <= code <= 0xFAFF or 0x20000 <= code <= 0x3FFFF


def is_invisible(code: int) -> bool:
    """Whether a character is meant to have an empty glyph."""
    return unicodedata.category(chr(code)) in _INVISIBLE


def code_pages(codes: Collection[int]) -> set[int]:
    """The East Asian code pages whose common characters are nearly all in `codes`.

    A smaller set of hanzi gets the Chinese code page that it covers best.
    """
    shares = {}
    for bit, place in _CODE_PAGES.items():
        common = double_byte_range(*place)
        shares[bit] = sum(ord(character) in codes for character in common) / len(common)
    bits = {bit for bit, share in shares.items() if share >= 0.9}
    if not bits and any(map(is_ideograph, codes)):
        return {max(_CHINESE_CODE_PAGES, key=shares.__getitem__)}
    return bits


def _subtable(format_: int, platform: int, encoding: int, cmap: Mapping[int, str]) -> CmapSubtable:
    table = CmapSubtable.newSubtable(format_)
    table.platformID, table.platEncID, table.language = platform, encoding, 0
    table.cmap = dict(cmap)
    return table


def _fits_format_4(font: TTFont, mapping: Mapping[int, str]) -> bool:
    """Format 4 holds 64 KiB, which some 8,000 scattered characters can fill."""
    try:
        _subtable(4, 3, 1, mapping).compile(font)
    except (struct.error, OverflowError):
        return False
    return True
