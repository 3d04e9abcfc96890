"""How much of each charset a font or a folder has."""

from collections.abc import Callable, Iterable
from functools import cache

from glyphforge.reading.fonts.font import Font
from glyphforge.reading.fonts.shaping import shape
from glyphforge.support.errors import UnsupportedText
from glyphforge.text.charsets import AUTOMATIC_CHARSETS, CHARSETS, charset


def can_draw(font: Font, text: str) -> bool:
    """Whether the font alone draws a character, or joins a longer text."""
    if len(text) == 1:
        return not font.lacks(text)
    try:
        return bool(shape(font, text))
    except UnsupportedText:
        return False


def charset_coverage(
    has: Callable[[str], bool], names: Iterable[str] = CHARSETS
) -> dict[str, tuple[int, int]]:
    """By charset: how many of its texts `has` accepts, and how many it holds."""
    has = cache(has)  # The charsets overlap.
    texts = {name: charset(name) for name in names}
    return {name: (sum(map(has, each)), len(each)) for name, each in texts.items()}


def best_charset(has: Callable[[str], bool]) -> str | None:
    """The automatic charset with the largest share covered, if that is at least half."""
    coverage = charset_coverage(has, AUTOMATIC_CHARSETS)
    shares = {name: found / size for name, (found, size) in coverage.items()}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.5 else None
