"""What PAGE XML and ALTO both say about a page, and what their readers share."""

import math
from collections.abc import Sequence

import regex
from attrs import field, frozen

Points = tuple[tuple[float, float], ...]
"""Pairs of x and y, from the page's top left."""

_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_SPACE_BETWEEN_HANZI = regex.compile(r"(?<=\p{Han}) (?=\p{Han})")
_FURTHEST = 1e7


@frozen(kw_only=True)
class TextLine:
    """Its coordinates are in the page's stated size. It may lack a polygon, a baseline or both."""

    id: str
    """Its name in the file."""
    text: str
    """Its transcript, which may be empty."""
    polygon: Points
    """Its outline."""
    baseline: Points
    """The line on which its letters stand."""
    doubt: str | None = None
    """Why its text cannot be trusted."""


@frozen(kw_only=True)
class Layout:
    """One page."""

    image: str
    """The image's name as the file states it. It is only ever compared with listed files."""
    size: tuple[float, float] | None
    """Its stated width and height."""
    lines: tuple[TextLine, ...]
    """In the file's order."""
    units_an_inch: int | None = None
    """None for pixels."""


@frozen
class LineOnPage:
    """A line, with the others around it, whose ink must stay out of its image."""

    index: int
    """Its place in `layout.lines`."""
    layout: Layout = field(repr=False, hash=False)
    """Its page."""
    version: str
    """A digest of the XML file, which stands for `layout` in the key of the cache."""


def numbers_in(text: str | None) -> list[float]:
    """None at all if one of them is damaged."""
    try:
        numbers = [float(each) for each in regex.findall(r"[^\s,;()]+", text or "")]
    except ValueError:
        return []
    return numbers if all(math.fabs(each) < _FURTHEST for each in numbers) else []


def points_in(text: str | None) -> Points:
    """From `x,y x,y` or `x y x y`."""
    numbers = numbers_in(text)
    return () if len(numbers) % 2 else tuple(zip(numbers[::2], numbers[1::2], strict=True))


def size_in(width: str | None, height: str | None) -> tuple[float, float] | None:
    size = points_in(f"{width} {height}")
    return size[0] if size and min(size[0]) > 0 else None


def box_around(points: Sequence[tuple[float, float]]) -> Points:
    if not points:
        return ()
    (left, right), (top, bottom) = ((min(axis), max(axis)) for axis in zip(*points, strict=True))
    return (left, top), (right, top), (right, bottom), (left, bottom)


def joined_words(words: Sequence[tuple[str, Points]]) -> str:
    """In reading order, though some programs list a right-to-left line's words from the left."""
    lefts = [min(box)[0] for text, box in words if box and _RIGHT_TO_LEFT.search(text)]
    if len(set(lefts)) > 1 and lefts == sorted(lefts) and 2 * len(lefts) > len(words):
        words = _in_reading_order(words)
    return str(_SPACE_BETWEEN_HANZI.sub("", " ".join(text for text, _ in words)))


def _in_reading_order(words: Sequence[tuple[str, Points]]) -> list[tuple[str, Points]]:
    """Latin words that stand together keep their order."""
    groups: list[list[tuple[str, Points]]] = []
    follows_latin = False
    for word in words:
        is_latin = bool(regex.search(r"\p{Bidi_Class=L}", word[0]))
        if not (is_latin and follows_latin):
            groups.insert(0, [])
        groups[0].append(word)
        follows_latin = is_latin
    return [word for group in groups for word in group]


def as_written(text: str) -> str:
    """On one line. A soft hyphen at the end of a line is one that shows."""
    return str(regex.sub("\N{SOFT HYPHEN}$", "-", " ".join(text.split())))
