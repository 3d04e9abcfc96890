"""Font and glyph names that every platform accepts."""

import itertools
import re
import zlib
from collections.abc import Container

from fontTools.ttLib import TTFont

from glyphforge.support.errors import GlyphforgeError

_LINKED_STYLES = ("Regular", "Bold", "Italic", "Bold Italic")
ENGLISH, CHINESE = 0x409, (0x804, 0x404)
_LONGEST_FAMILY = 31  # Windows does not install a font with a longer one.
FAMILY_NAME_IDS = (1, 2, 3, 4, 6, 16, 17, 18, 20, 21, 22, 25)


def check_family(family: str) -> None:
    """Refuse a family name that would give a font that cannot be installed."""
    if not family.strip() or not family.isprintable() or len(family) > _LONGEST_FAMILY:
        raise GlyphforgeError(
            f"{family!r} cannot be a family name: give 1 to {_LONGEST_FAMILY} printable characters."
        )


def postscript_name(family: str, style: str) -> str:
    """An ASCII name, in which a checksum keeps apart names that differ in other characters."""

    def plain(name: str) -> str:
        letters = re.sub("[^A-Za-z0-9]", "", name)[:23]
        if letters and name.isascii():
            return letters
        return f"{letters or 'Font'}{zlib.crc32(name.encode()):08X}"

    return f"{plain(family)}-{plain(style)}"


def rename(font: TTFont, family: str, style: str | None = None) -> None:
    """Give a font another family name. Its copyright, licence and version records stay."""
    table = font["name"]
    style = style or table.getBestSubFamilyName() or "Regular"
    postscript = postscript_name(family, style)
    names = {1: family, 2: style, 3: postscript, 4: f"{family} {style}", 6: postscript}
    if style not in _LINKED_STYLES:
        linked = "Italic" if style.endswith("Italic") else "Regular"
        names |= {1: f"{family} {style.removesuffix(' Italic')}", 2: linked, 16: family, 17: style}
    for name_id in FAMILY_NAME_IDS:
        table.removeNames(nameID=name_id)
    for name_id, text in names.items():
        for language in (ENGLISH,) if text.isascii() else (ENGLISH, *CHINESE):
            table.setName(text, name_id, 3, 1, language)
    if "CFF " in font:
        cff = font["CFF "].cff
        top = cff.topDictIndex[0]
        cff.fontNames[0] = top.FullName = postscript
        top.FamilyName = postscript.partition("-")[0]


def glyph_name(character: str, taken: Container[str]) -> str:
    """The character's standard glyph name, with a suffix if that is taken."""
    code = ord(character)
    name = f"uni{code:04X}" if code <= 0xFFFF else f"u{code:X}"
    candidates = itertools.chain([name], (f"{name}.{number}" for number in itertools.count(1)))
    return next(candidate for candidate in candidates if candidate not in taken)
