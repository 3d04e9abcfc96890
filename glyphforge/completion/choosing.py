"""Which characters to make, and from which source font."""

import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

from glyphforge.errors import GlyphforgeError
from glyphforge.reading.fonts import Font
from glyphforge.reading.textfiles import read_text
from glyphforge.text import charsets
from glyphforge.text.items import split_items

COMMON_SETS = ("gb2312-1", "big5-1")
BUNDLED_SOURCES = ("bundled:noto-sans-sc", "bundled:noto-sans-tc")


def characters_in(file: str | Path, encoding: str | None) -> list[str]:
    """A text file's distinct characters, in order of first appearance."""
    return list(dict.fromkeys(split_items(read_text(file, encoding), "character")))


def asked_characters(
    charset: str | None, text_file: str | Path | None, encoding: str | None
) -> list[str]:
    """The characters that the user named, or none if they named neither set nor file."""
    if charset is not None and text_file is not None:
        raise GlyphforgeError("Give --charset or --text-file, not both.")
    if text_file is not None:
        if not (characters := characters_in(text_file, encoding)):
            raise GlyphforgeError(f"{text_file} is empty, or only white space.")
        return characters
    characters = [] if charset is None else charsets.charset(charset)
    if any(len(item) != 1 for item in characters):
        raise GlyphforgeError(f"The charset {charset} lists ligatures. Give one of characters.")
    return characters


def common_set_for(drawn: Collection[str]) -> str:
    """The common simplified or traditional characters, whichever more of `drawn` belong to."""
    return max(COMMON_SETS, key=lambda name: len(set(charsets.charset(name)).intersection(drawn)))


def bundled_source(wanted: Sequence[str], drawn: Sequence[str]) -> Font:
    """The sans font that has more of the wanted characters, or failing that of the drawn ones."""

    def coverage(font: Font) -> list[int]:
        return [
            len(set(map(ord, each)) & set(font.shaper.face.unicodes)) for each in (wanted, drawn)
        ]

    return max(map(Font, BUNDLED_SOURCES), key=coverage)


def is_full_width(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F")


def why_not(source: Font, character: str) -> str | None:
    """Why a character cannot be generated from this source, or None if it can."""
    if not is_full_width(character):
        return "it is not a full-width character, and only those are generated"
    if reason := source.lacks(character):
        return f"it is {reason} {source}; name a --source that has it"
    return None
