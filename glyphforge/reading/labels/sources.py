"""What each table, transcript and name in a folder says that its images show."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from attrs import Factory, define, frozen

from glyphforge.reading.labels.names import composed
from glyphforge.reading.labels.tables import TABLE_NAMES, read_table
from glyphforge.support.textfiles import read_text

Pages = Mapping[str, Sequence[str]]
"""For each image file, the names of its pages. The first has the file's own name."""

_CLEANED_COPY = re.compile(r"\.(bin|nrm)$")  # OCR tools write x.bin.png, and keep x.gt.txt


@frozen
class Label:
    text: str
    origin: str
    """Where it was found, in words that hold for many images."""
    style: str | None = None
    doubt: str | None = None
    """Why the image cannot be given this label."""


@define
class Source:
    labels: dict[str, Label] = Factory(dict)
    files: list[str] = Factory(list)
    """The label files that were read."""
    unmatched: list[tuple[str, str]] = Factory(list)
    """Rows that name no image, with the reason."""


def _without_suffix(name: str) -> str:
    return name.rpartition(".")[0]


def folder_of(name: str) -> str:
    """With its final slash, or empty at the top."""
    return name[: name.rfind("/") + 1]


def tables_among(files: Iterable[str]) -> list[str]:
    """The outermost first, and within a folder in the order of `TABLE_NAMES`."""
    names = {file: file.rpartition("/")[2].lower() for file in files}
    tables = [file for file, name in names.items() if name in TABLE_NAMES]
    return sorted(tables, key=lambda t: (t.count("/"), folder_of(t), TABLE_NAMES.index(names[t])))


class _ImageIndex:
    """Finds the image that a table means. It knows only the folder, so `../` leads nowhere."""

    def __init__(self, images: Iterable[str], folder: str) -> None:
        self._by_path = {self._key(image.removeprefix(folder)): image for image in images}
        self._by_short_name: defaultdict[str, set[str]] = defaultdict(set)
        for key, image in self._by_path.items():
            name = key.rpartition("/")[2]
            is_later_page = "#" in name.rpartition(".")[2]
            stems = () if is_later_page else (_without_suffix(name), _without_suffix(key))
            for short in (name, self._key(image), *stems):
                self._by_short_name[short.lower()].add(image)

    @staticmethod
    def _key(name: str) -> str:
        return composed(name).replace("\\", "/").removeprefix("./").removesuffix("#1")

    def find(self, name: str) -> str | None:
        key = self._key(name)
        if key in self._by_path:
            return self._by_path[key]
        matches = self._by_short_name.get(key.lower(), set())
        return next(iter(matches)) if len(matches) == 1 else None


def from_table(root: Path, table: str, images: Iterable[str], encoding: str | None) -> Source:
    """`images` are those in the table's folder and below it."""
    index, source = _ImageIndex(images, folder_of(table)), Source(files=[table])
    for row in read_table(root / table, encoding, lambda cell: index.find(cell) is not None):
        if not (image := index.find(row.file)):
            reason = f"it is in {table}, but names no one image in the folder"
            # A row may hold a whole path on someone's machine, and reports are shared.
            is_absolute = re.match(r"[/\\~]|[A-Za-z]:", row.file)
            name = "…/" + re.split(r"[/\\]", row.file)[-1] if is_absolute else row.file
            source.unmatched.append((name, reason))
        elif (first := source.labels.get(image)) is None:
            doubt = row.doubt and row.doubt.format(table=table)
            source.labels[image] = Label(row.text, table, row.style or None, doubt)
        elif first.text != row.text and not first.doubt:
            source.labels[image] = Label("", table, doubt=f"it has two different texts in {table}")
    return source


def from_transcripts(
    root: Path, pages: Pages, files: Iterable[str], suffix: str, encoding: str | None
) -> Source:
    """Text files beside the images. A file of several pages may have one line for each."""
    found = {file: composed(file) for file in files if file.lower().endswith(suffix)}
    by_stem = {typed[: -len(suffix)]: file for file, typed in found.items()}
    source = Source()
    for image, names in pages.items() if by_stem else ():
        stem = _without_suffix(composed(image))
        stems = (_CLEANED_COPY.sub("", stem), stem, composed(image))
        if file := next((by_stem[each] for each in stems if each in by_stem), None):
            text = read_text(root / file, encoding).strip()
            lines = text.split("\n")
            texts = map(str.strip, lines) if len(lines) == len(names) else [text]
            source.files.append(file)
            for name, each in zip(names, texts, strict=False):
                source.labels[name] = Label(each, f"its {suffix} file")
    return source
