"""Read PAGE XML, of any version from 2009 on."""

from collections.abc import Iterator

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


def _points(element: Element, tag: str) -> Points:
    if (shape := element.find(f"{{*}}{tag}")) is None:
        return ()
    before_2013 = (f"{each.get('x')},{each.get('y')}" for each in shape.iterfind("{*}Point"))
    return points_in(shape.get("points") or " ".join(before_2013))


def _text(element: Element) -> str:
    """The reading with the lowest index is the main one. The others are often a program's."""
    readings = [
        (
            numbers_in(each.get("index")),
            (each.findtext("{*}Unicode") or each.findtext("{*}PlainText") or "").strip(),
        )
        for each in element.iterfind("{*}TextEquiv")
    ]
    return min(readings, key=lambda each: (each[0], not each[1]))[1] if readings else ""


def _line(line: Element) -> TextLine:
    words = [
        (_text(word) or "".join(map(_text, word.iterfind("{*}Glyph"))), _points(word, "Coords"))
        for word in line.iterfind("{*}Word")
    ]
    text, doubt = _text(line), None
    if not text and (text := joined_words(words).strip()) and not all(each for each, _ in words):
        doubt = "only some of its words are transcribed"
    return TextLine(
        id=line.get("id", ""),
        text=as_written(text),
        polygon=_points(line, "Coords") or box_around([p for _, box in words for p in box]),
        baseline=_points(line, "Baseline"),
        doubt=doubt,
    )


def page_layouts(root: Element) -> Iterator[Layout]:
    for page in root.iterfind("{*}Page"):
        yield Layout(
            image=page.get("imageFilename", ""),
            size=size_in(page.get("imageWidth"), page.get("imageHeight")),
            lines=tuple(map(_line, page.iter("{*}TextLine"))),
        )
