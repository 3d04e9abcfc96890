"""Read ALTO, of any version from 1 to 4."""

from collections.abc import Iterator

from lxml.etree import QName
from lxml.etree import _Element as Element

from glyphforge.reading.pages.layout import (
    Layout,
    Points,
    TextLine,
    as_written,
    box_around,
    joined_words,
    numbers_in,
    points_in,
    size_in,
)

_UNITS_AN_INCH = {"mm10": 254, "inch1200": 1200}
_HYPHENS = ("-", "¬", "⸗", "\N{HYPHEN}", "\N{SOFT HYPHEN}")


def _outline(element: Element) -> Points:
    polygon = element.find("{*}Shape/{*}Polygon")
    if polygon is not None and (points := points_in(polygon.get("POINTS"))):
        return points
    corner = points_in(f"{element.get('HPOS')} {element.get('VPOS')}")
    if not corner or not (size := size_in(element.get("WIDTH"), element.get("HEIGHT"))):
        return ()
    return box_around([corner[0], (corner[0][0] + size[0], corner[0][1] + size[1])])


def _baseline(line: Element, outline: Points) -> Points:
    """Before version 4.2 it is one number, its height on the page."""
    if len(heights := numbers_in(line.get("BASELINE"))) == 1 and outline:
        return (min(outline)[0], heights[0]), (max(outline)[0], heights[0])
    return points_in(line.get("BASELINE"))


def _words(line: Element) -> list[tuple[str, Points]]:
    """Where a line marks its spaces, two strings without one between them are one word."""
    marks_spaces = line.find("{*}SP") is not None
    words: list[tuple[str, Points]] = []
    continues = False
    for part in line.iterchildren("{*}String", "{*}SP", "{*}HYP"):
        kind, content = QName(part).localname, part.get("CONTENT", "")
        if kind == "HYP" and words and not words[-1][0].endswith(_HYPHENS):
            # Some programs give the hyphen's code as a number.
            words[-1] = (
                words[-1][0] + (content if content in (*_HYPHENS, "=") else "-"),
                words[-1][1],
            )
        elif kind == "String":
            content = content or "".join(g.get("CONTENT", "") for g in part.iterfind("{*}Glyph"))
            text, outline = words.pop() if continues else ("", ())
            words.append((text + content, outline + _outline(part)))
        continues = marks_spaces and kind == "String"
    return words


def _line(line: Element) -> TextLine:
    words = _words(line)
    outline = _outline(line) or box_around([point for _, box in words for point in box])
    return TextLine(
        id=line.get("ID", ""),
        text=as_written(joined_words(words)),
        polygon=outline,
        baseline=_baseline(line, outline),
    )


def alto_layouts(root: Element) -> Iterator[Layout]:
    unit = root.findtext("{*}Description/{*}MeasurementUnit") or ""
    image = root.findtext("{*}Description/{*}sourceImageInformation/{*}fileName") or ""
    for page in root.iterfind("{*}Layout/{*}Page"):
        yield Layout(
            image=image.strip(),
            size=size_in(page.get("WIDTH"), page.get("HEIGHT")),
            lines=tuple(map(_line, page.iter("{*}TextLine"))),
            units_an_inch=_UNITS_AN_INCH.get(unit.strip()),
        )
