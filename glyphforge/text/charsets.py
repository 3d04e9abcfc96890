"""Named lists of characters and ligatures."""

from collections.abc import Callable, Collection
from contextlib import suppress
from importlib.resources import files

from glyphforge.support.errors import GlyphforgeError


def double_byte_range(encoding: str, first: int, last: int) -> list[str]:
    """The characters that a double-byte encoding assigns from code `first` to `last`."""
    characters = []
    for code in range(first, last + 1):
        with suppress(UnicodeDecodeError):  # the code space has gaps
            characters.append(code.to_bytes(2).decode(encoding))
    return characters


def _urdu_ligatures(count: int) -> list[str]:
    ranking = files("glyphforge") / "bundled" / "urdu-ligatures.txt"
    return ranking.read_text(encoding="utf-8").split()[:count]


_BUILDERS: dict[str, Callable[[], list[str]]] = {
    "gb2312-1": lambda: double_byte_range("gb2312", 0xB0A1, 0xD7F9),
    "gb2312": lambda: double_byte_range("gb2312", 0xB0A1, 0xF7FE),
    "big5-1": lambda: double_byte_range("big5", 0xA440, 0xC67E),
    "urdu-317": lambda: _urdu_ligatures(317),
    "urdu-2000": lambda: _urdu_ligatures(2000),
}
CHARSETS = tuple(_BUILDERS)


def charset(name: str) -> list[str]:
    """A set's hanzi in the standard's order, or its ligatures from the most frequent down."""
    if name not in _BUILDERS:
        raise GlyphforgeError(f"There is no charset {name!r}. Use one of: {', '.join(CHARSETS)}.")
    return _BUILDERS[name]()


def charset_holding(texts: Collection[str]) -> str:
    """The name of the first charset that holds over half of the texts, or an empty string."""
    holding = (name for name in CHARSETS if len(set(texts) - set(charset(name))) < len(texts) / 2)
    return next(holding, "")


def is_hanzi(text: str) -> bool:
    """Whether the text is one Chinese character."""
    return len(text) == 1 and ("\u3400" <= text <= "\u9fff" or text >= "\U00020000")
