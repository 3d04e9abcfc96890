"""Which characters to make, and for which region."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from glyphforge.apps.fonts.files.coverage import is_ideograph
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError, some
from glyphforge.support.textfiles import WrongEncoding, read_text
from glyphforge.text import charsets
from glyphforge.text.items import split_items
from glyphforge.text.punctuation import MARKS

REGIONS = {"gb2312-1": "gb2312", "big5-1": "big5"}
"""A region is known by its common charset. This gives its whole encoding."""
_CODE_POINT = re.compile(r"(?i)(?:U\+|\buni|\bu|\\u|0x)([0-9a-f]{4,6})(?![0-9a-f])", re.ASCII)
_BARE_CODE_POINT = re.compile(r"(?i)\b[0-9a-f]{4,6}\b", re.ASCII)
_TYPED_CODE_POINT = re.compile(r"(?i)U\+([0-9a-f]{4,6})(?![0-9a-f])", re.ASCII)
_SEPARATED = re.compile(r"\w([，、；])\w(\1\w)*")
"""A list such as 永、和、国, whose commas are not on it."""


def _characters(text: str) -> list[str]:
    """In order of first appearance. A font maps compatibility ideographs, so they stay."""
    compatibility = [c for c in dict.fromkeys(text) if is_ideograph(ord(c)) and c != canonical(c)]
    return list(dict.fromkeys([*split_items(text, "character"), *compatibility]))


def canonical(character: str) -> str:
    """The unified ideograph that a compatibility ideograph stands for."""
    return unicodedata.normalize("NFC", character)


def asked_characters(
    charset: str | None, text_file: str | Path | None, encoding: str | None, text: str | None = None
) -> list[str]:
    """The characters that the user named, or none if they named no set, file or text."""
    options = {"--charset": charset, "--text-file": text_file, "--text": text}
    if len(given := [name for name, value in options.items() if value is not None]) > 1:
        raise GlyphforgeError(f"Give {given[0]} or {given[1]}, not both.")
    if text_file is not None:
        text = read_text(text_file, encoding)
    elif text is not None:
        text = _with_code_points(text, "--text", _TYPED_CODE_POINT)
    if text is not None:
        if not (characters := _characters(text)):
            raise GlyphforgeError(f"{text_file or '--text'} is empty, or only white space.")
        return characters
    characters = [] if charset is None else charsets.charset(charset)
    if any(len(item) != 1 for item in characters):
        raise GlyphforgeError(f"The charset {charset} lists ligatures. Give one of characters.")
    return characters


def _with_code_points(text: str, where: str | Path, spelling: re.Pattern[str]) -> str:
    def character(match: re.Match[str]) -> str:
        if (code := int(match[1], 16)) > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            raise GlyphforgeError(f"{where} lists {match[0]}, which is no character.")
        return chr(code)

    return spelling.sub(character, text)


def rejected_characters(file: str | Path, encoding: str | None) -> set[str]:
    """A reject list, of characters or of code points such as U+6C38 or 6C38."""

    def can_be_rejected(character: str) -> bool:
        return is_full_width(character) or character in MARKS

    def bare(match: re.Match[str]) -> str:
        code = int(match[0], 16)
        is_assigned = code <= 0x10FFFF and unicodedata.category(chr(code)) != "Cn"
        return chr(code) if is_assigned and can_be_rejected(chr(code)) else match[0]

    text = _with_code_points(_list_text(file, encoding), file, _CODE_POINT)
    text = _BARE_CODE_POINT.sub(bare, text)
    lines = ("".join(line.split()) for line in text.splitlines())
    listed = "".join(line[::2] if _SEPARATED.fullmatch(line) else line for line in lines)
    rejected = set(filter(can_be_rejected, listed))
    rest = "".join(" " if can_be_rejected(c) else c for c in text)
    unknown = list(dict.fromkeys(re.findall(r"[^\s,;]+", rest)))
    if text.strip() and not rejected:
        raise GlyphforgeError(
            f"{file} names no character that is generated, so nothing was changed. It has "
            f"{some(unknown or text.split())}. Write characters, or code points such as U+6C38. "
            "To bring every rejected glyph back, give an empty file."
        )
    if unknown := [entry for entry in unknown if any(map(str.isalnum, entry))]:
        log.warning("In %s, these name no character that is generated: %s", file, some(unknown))
    return rejected


def _list_text(file: str | Path, encoding: str | None) -> str:
    """`encoding` is given for the text file, and the list may well be UTF-8 beside it."""
    with suppress(WrongEncoding):
        text = read_text(file)
        # GBK that happens to be valid UTF-8 reads as letters of other alphabets.
        if encoding is None or text.isascii() or any(map(is_full_width, text)):
            return text
    return read_text(file, encoding)


def _fit(encoding: str, drawn: Collection[str], asked: Collection[str]) -> list[int]:
    return [
        sum(bool(c.encode(encoding, "ignore")) for c in each if is_ideograph(ord(c)))
        for each in (drawn, asked)
    ]


def region_of(drawn: Collection[str], asked: Collection[str] = ()) -> str:
    """Simplified or traditional, by the drawn characters. `asked` only settles a tie."""
    return max(REGIONS, key=lambda region: _fit(REGIONS[region], drawn, asked))


def is_japanese(drawn: Collection[str], asked: Collection[str] = ()) -> bool:
    """Whether Japan's encoding suits the characters better than either Chinese one."""
    chinese = max(_fit(encoding, drawn, asked) for encoding in REGIONS.values())
    return _fit("shift_jis", drawn, asked) > chinese


def is_full_width(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F")
