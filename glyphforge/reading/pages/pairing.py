"""Give each page image of a folder its PAGE or ALTO file.

Images are only ever chosen from the folder's listing, so no XML file can lead outside the folder.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from attrs import Factory, evolve, frozen

from glyphforge.reading.pages.layout import Layout, TextLine
from glyphforge.reading.pages.xml_files import XmlFile, read_xml
from glyphforge.text.items import normalize

_FORMAT_IN_NAME = re.compile(r"(?i)([._-](page|alto))?\.xml$")


class _NoImage(Exception):
    """The message is the reason."""


@frozen
class Page:
    """A page of an image file, and what an XML file says about it."""

    image: str
    number: int
    xml: str
    source: XmlFile
    layout: Layout


@frozen
class Export:
    pages: list[Page] = Factory(list)
    files: set[str] = Factory(set)
    """The XML files that were understood."""
    faults: dict[str, str] = Factory(dict)
    """The PAGE and ALTO files that cannot be used, and why."""


def _key(path: str) -> str:
    return unicodedata.normalize("NFC", path.replace("\\", "/")).lower()


def _stem(path: str) -> str:
    name = posixpath.basename(_key(path))
    return _FORMAT_IN_NAME.sub("", name) if name.endswith(".xml") else posixpath.splitext(name)[0]


def _steps_between(first: str, second: str) -> int:
    """How many folders one must leave and enter, from one file to the other."""
    ours, theirs = first.split("/")[:-1], second.split("/")[:-1]
    shared = posixpath.commonpath(["/" + "/".join(ours), "/" + "/".join(theirs)])
    return len(ours) + len(theirs) - 2 * shared.rstrip("/").count("/")


class _Images:
    def __init__(self, images: Iterable[str], mets: Mapping[str, XmlFile]) -> None:
        self._by_path = {_key(image): image for image in images}
        self._folders = set(map(posixpath.dirname, self._by_path.values()))
        self._by_stem: dict[str, list[str]] = {}
        for image in self._by_path.values():
            self._by_stem.setdefault(_stem(image), []).append(image)
        self._by_mets: dict[str, str] = {}
        for name, file in mets.items():
            for group in file.groups:
                paths = [self._beside(name, unquote(link)) for link in group]
                if shown := next(filter(None, map(self._by_path.get, paths)), None):
                    self._by_mets |= dict.fromkeys(paths, shown)

    @staticmethod
    def _beside(file: str, name: str) -> str:
        return posixpath.normpath(posixpath.join(_key(posixpath.dirname(file)), _key(name)))

    def _near(self, xml: str, name: str) -> str | None:
        """In the XML file's folder or, if that holds no images as `page/` does, around it."""
        folder = posixpath.dirname(xml)
        scope = folder if folder in self._folders else posixpath.dirname(folder)
        ranks = {
            image: (_steps_between(xml, image), not _key(name).endswith(_key(image).split("/")[-1]))
            for image in self._by_stem.get(_stem(name), ())
            if not scope or image.startswith(f"{scope}/")
        }
        best = [image for image, rank in ranks.items() if rank == min(ranks.values())]
        if len(set(map(posixpath.dirname, best))) > 1:
            raise _NoImage(f"its image could be {best[0]} or {best[-1]}")
        return best[0] if best else None

    def find(self, xml: str, stated: str) -> str:
        named = self._by_path.get(self._beside(xml, stated))
        if not named and "/" in _key(stated):
            named = self._by_path.get(self._beside(posixpath.dirname(xml), stated))
        named = named or self._by_mets.get(_key(xml))
        named = named or self._near(xml, stated) or self._near(xml, unquote(stated))
        if named and (_stem(named).startswith(_stem(xml)) or _key(xml) in self._by_mets):
            return named
        # Files that were renamed in pairs still state their old names.
        namesake = self._near(xml, xml) or self._near(xml, _stem(xml))  # or x.jpg.xml
        if named and namesake and named != namesake:
            raise _NoImage(f"it names the image {named}, but has the name of {namesake}")
        if not (image := named or namesake):
            shown = re.split(r"[/\\]", stated)[-1]  # a whole path is private
            raise _NoImage(f"its image {shown} is not in the folder".replace("  ", " "))
        return image


def _letters(line: TextLine) -> str:
    """Spaces and hyphens change on the way from one format to the other."""
    return "".join(filter(str.isalnum, normalize(line.text)))


def _agreed(versions: Sequence[Page]) -> Page:
    """The fullest of a page's files. The others can only contradict it."""

    def merit(page: Page) -> tuple[int, bool]:
        return sum(bool(line.text) for line in page.layout.lines), page.source.is_page_xml

    best = max(versions, key=merit)
    lines = list(best.layout.lines)
    for other in (each for each in versions if each is not best):
        theirs = {line.id: _letters(line) for line in other.layout.lines if line.id and line.text}
        doubt = f"{best.xml} and {other.xml} give it different texts; mend one"
        for index, line in enumerate(lines):
            if line.text and theirs.get(line.id, _letters(line)) != _letters(line):
                lines[index] = evolve(line, doubt=doubt)
    return evolve(best, layout=evolve(best.layout, lines=tuple(lines)))


def _pages_of(
    xml: str, file: XmlFile, images: _Images, numbers: Mapping[str, Sequence[int]]
) -> Iterator[Page]:
    for index, layout in enumerate(file.layouts):
        image = images.find(xml, layout.image)
        if len(numbers[image]) != len(file.layouts):
            raise _NoImage(f"it and {image} have different numbers of pages")
        yield Page(image, numbers[image][index], xml, file, layout)


def read_export(root: Path, numbers: Mapping[str, Sequence[int]], others: Iterable[str]) -> Export:
    """`numbers` has the page numbers of each image file. The pages come in its order."""
    names = (name for name in others if name.lower().endswith(".xml"))
    files = {name: file for name in names if (file := read_xml(root / name))}
    if not files:
        return Export()
    images, faults = _Images(numbers, files), {}
    versions: dict[tuple[str, int], list[Page]] = {}
    for xml, file in files.items():
        if file.fault:
            faults[xml] = file.fault
        try:
            for page in _pages_of(xml, file, images, numbers):
                versions.setdefault((page.image, page.number), []).append(page)
        except _NoImage as reason:
            faults[xml] = str(reason)
    pages = []
    for _, rivals in sorted(versions.items()):
        # A file from further away than `page/` may be another document's, whose image is missing.
        reach = max(1, min(_steps_between(page.xml, page.image) for page in rivals))
        near = [page for page in rivals if _steps_between(page.xml, page.image) <= reach]
        pages.append(best := _agreed(near))
        faults |= {p.xml: f"{best.xml} is nearer to its image" for p in rivals if p not in near}
    return Export(pages, set(files), faults)
