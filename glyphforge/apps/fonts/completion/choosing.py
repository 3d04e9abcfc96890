"""Which characters to make, and for which region."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from glyphforge.apps.fonts.files.coverage import is_ideograph
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.textfiles import WrongEncoding, read_text
from glyphforge.text import charsets
from glyphforge.text.items import split_items

REGIONS = {"gb2312-1": "gb2312", "big5-1": "big5"}
"""A region is known by its common charset. This gives its whole encoding."""
_CODE_POINT = re.compile(r"(?i)(?:U\+|\buni|\bu|\\u|0x)([0-9a-f]{4,6})(?![0-9a-f])", re.ASCII)


def _characters(text: str) -> list[str]:
    """In order of first appearance. A font maps compatibility ideographs, so they stay."""
    compatibility = [c for c in dict.fromkeys(text) if is_ideograph(ord(c)) and c != canonical(c)]
    return list(dict.fromkeys([*split_items(text, "character"), *compatibility]))


def canonical(character: str) -> str:
    """The unified ideograph that a compatibility ideograph stands for."""
    return unicodedata.normalize("NFC", character)


def asked_characters(
    charset: str | None, text_file: str | Path | None, encoding: str | None
) -> list[str]:
    """The characters that the user named, or none if they named neither set nor file."""
    if charset is not None and text_file is not None:
        raise GlyphforgeError("Give --charset or --text-file, not both.")
    if text_file is not None:
        if not (characters := _characters(read_text(text_file, encoding))):
            raise GlyphforgeError(f"{text_file} is empty, or only white space.")
        return characters
    characters = [] if charset is None else charsets.charset(charset)
    if any(len(item) != 1 for item in characters):
        raise GlyphforgeError(f"The charset {charset} lists ligatures. Give one of characters.")
    return characters


def rejected_characters(file: str | Path, encoding: str | None) -> set[str]:
    """A reject list, of characters or of code points such as U+6C38."""

    def character(match: re.Match[str]) -> str:
        if (code := int(match[1], 16)) > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            raise GlyphforgeError(f"{file} lists {match[0]}, which is no character.")
        return chr(code)

    text = _CODE_POINT.sub(character, _list_text(file, encoding))
    return set(filter(is_full_width, text))


def _list_text(file: str | Path, encoding: str | None) -> str:
    """`encoding` is given for the text file, and the list may well be UTF-8 beside it."""
    with suppress(WrongEncoding):
        text = read_text(file)
        # GBK that happens to be valid UTF-8 reads as letters of other alphabets.
        if encoding is None or text.isascii() or any(map(is_full_width, text)):
            return text
    return read_text(file, encoding)


def region_of(drawn: Collection[str], asked: Collection[str] = ()) -> str:
    """Simplified or traditional, by the drawn characters. `asked` only settles a tie."""

    def fit(region: str) -> list[int]:
        return [
            sum(bool(c.encode(REGIONS[region], "ignore")) for c in each if is_ideograph(ord(c)))
            for each in (drawn, asked)
        ]

    return max(REGIONS, key=fit)


def is_full_width(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F")
