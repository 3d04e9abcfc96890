"""Named lists of characters and ligatures."""

from collections.abc import Callable, Collection
from contextlib import suppress
from importlib.resources import files

from glyphforge.support.errors import GlyphforgeError
from glyphforge.text import punctuation


def double_byte_range(encoding: str, first: int, last: int) -> list[str]:
    """The characters that a double-byte encoding assigns from code `first` to `last`."""
    characters = []
    for code in range(first, last + 1):
        with suppress(UnicodeDecodeError):  # the code space has gaps
            characters.append(code.to_bytes(2).decode(encoding))
    return characters


def _bundled(name: str) -> list[str]:
    return (files("glyphforge") / "bundled" / name).read_text(encoding="utf-8").split()


def _gbk() -> list[str]:
    """Symbols and other scripts lie between its blocks of hanzi."""
    return [c for c in double_byte_range("gbk", 0x8140, 0xFEFE) if "\u4e00" <= c <= "\ufaff"]


_BUILDERS: dict[str, Callable[[], list[str]]] = {
    "gb2312-1": lambda: double_byte_range("gb2312", 0xB0A1, 0xD7F9),
    "gb2312": lambda: double_byte_range("gb2312", 0xB0A1, 0xF7FE),
    "tgh": lambda: _bundled("standard-characters.txt"),
    "gbk": _gbk,
    "big5-1": lambda: double_byte_range("big5", 0xA440, 0xC67E),
    "big5": lambda: charset("big5-1") + double_byte_range("big5", 0xC940, 0xF9D5),
    "jis-1": lambda: double_byte_range("euc_jp", 0xB0A1, 0xCFD3),
    "jis": lambda: double_byte_range("euc_jp", 0xB0A1, 0xF4A6),
    "punctuation": lambda: list(punctuation.COMMON),
    "urdu-317": lambda: _bundled("urdu-ligatures.txt")[:317],
    "urdu-2000": lambda: _bundled("urdu-ligatures.txt"),
}
CHARSETS = tuple(_BUILDERS)
AUTOMATIC_CHARSETS = ("gb2312-1", "gb2312", "big5-1", "urdu-317", "urdu-2000")
"""Those that are chosen when the user names none. Saved runs and scores depend on that choice."""
JAPANESE_CHARSETS = ("jis-1", "jis")
KANA = (*double_byte_range("euc_jp", 0xA4A1, 0xA5F6), *"ゝゞヽヾ々〆")
"""With the signs for repetition, which Japanese text needs as well."""


def charset(name: str) -> list[str]:
    """A set's hanzi in the standard's order, or its ligatures from the most frequent down."""
    if name not in _BUILDERS:
        raise GlyphforgeError(f"There is no charset {name!r}. Use one of: {', '.join(CHARSETS)}.")
    return _BUILDERS[name]()


def charset_holding(texts: Collection[str]) -> str:
    """The name of the first automatic charset that holds over half of the texts, if any does."""
    outside = ((name, set(texts) - set(charset(name))) for name in AUTOMATIC_CHARSETS)
    return next((name for name, rest in outside if len(rest) < len(texts) / 2), "")


def is_hanzi(text: str) -> bool:
    """Whether the text is one Chinese character."""
    return len(text) == 1 and ("\u3400" <= text <= "\u9fff" or text >= "\U00020000")
