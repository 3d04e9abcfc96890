"""Find a folder's images, with their labels, and name every file that is left out."""

import re
from pathlib import Path

from attrs import Factory, field, frozen

from glyphforge.reading.labels.labelling import Labelling, kept_for_testing
from glyphforge.reading.labels.sources import folder_of
from glyphforge.reading.listing import list_folder
from glyphforge.reading.pages.layout import LineOnPage
from glyphforge.reading.pages.pairing import Export, read_export
from glyphforge.reading.scans.image_files import (
    IMAGE_SUFFIXES,
    PAGED_SUFFIXES,
    is_image,
    page_numbers,
)
from glyphforge.support.errors import GlyphforgeError, some

Skipped = list[tuple[str, str]]

# What file managers and Excel leave behind, recipes, and what glyphforge writes beside labels.
_NOT_WORTH_A_WORD = re.compile(
    r"(?i)thumbs\.db|desktop\.ini|~\$.*|.*\.toml|dict\.txt|labels-visual\.txt|set-aside\.tsv"
)


@frozen
class Entry:
    """An image that is listed, and not yet read."""

    path: Path
    """Its file."""
    text: str | None  # as labelled, not normalised
    """Its label, or None."""
    style: str | None = None
    """Its writer or font, or None."""
    page: int = field(default=0, kw_only=True)
    """Its page in a TIFF or PDF file, from 0."""
    line: LineOnPage | None = field(default=None, kw_only=True)
    """For a line of a PAGE or ALTO file, its place on the page image that `path` names."""

    def name_in(self, root: Path) -> str:
        """What messages and label tables call the image. A page's line is `scan.jpg#line3`."""
        file = self.path.name if self.path == root else self.path.relative_to(root).as_posix()
        return _page_name(file, self.page) + (f"#line{self.line.index + 1}" if self.line else "")


@frozen
class Folder:
    """The images that `scan_folder` found. Either every entry has a text or none has."""

    entries: list[Entry]
    """The images that can be used."""
    skipped: list[tuple[str, str]]  # name and reason
    """The name of each image that was left out, with the reason."""
    passed_over: dict[str, str] = Factory(dict)
    """The files that are neither images nor labels, and the folders that were left out."""


def _page_name(file: str, page: int) -> str:
    return f"{file}#{page + 1}" if page else file


def scan_folder(path: str | Path, encoding: str | None = None) -> Folder:
    """List the images in a folder and below it, in its label table's order or else by name."""
    root = Path(path)
    if not root.is_dir():
        raise GlyphforgeError(f"{root} is not a folder. Give the folder that holds the images.")
    listing = list_folder(root)
    numbers = {
        file: page_numbers(root / file) if file.lower().endswith(PAGED_SUFFIXES) else [0]
        for file in filter(is_image, listing.files)
    }
    pages = {file: [_page_name(file, n) for n in each] for file, each in numbers.items()}
    others = [file for file in listing.files if file not in pages]
    if not pages:
        advice = f"Give a folder of {', '.join(IMAGE_SUFFIXES)} files."
        if any(file.lower().endswith(".xml") for file in others):
            advice = "Give the folder that holds both the XML files and their page images."
        advice = next((f"{name}: {why}." for name, why in listing.unopened.items()), advice)
        found = f", only {some(others, 5)}" if others else ""
        raise GlyphforgeError(f"{root} holds no images{found}. {advice}")

    export = read_export(root, numbers, others)
    # An image of one line, with an XML file, may have a label of another kind as well.
    whole_pages = {page.image for page in export.pages if len(page.layout.lines) > 1}
    loose = {file: names for file, names in pages.items() if file not in whole_pages}
    labelling = Labelling(root, loose, others if loose else [], encoding)
    entries, skipped = _labelled(root, labelling, {file: numbers[file] for file in loose})
    understood, faults = labelling.files | export.files, export.faults
    if labelling.order:  # a table at the top says what the dataset is
        skipped += [(file, "it is not in the label table") for file in sorted(whole_pages)]
    elif export.pages or (faults and not any(entry.text for entry in entries)):
        entries, skipped = _with_lines(root, export, entries, skipped)
        faults = {}
    if not entries:
        name, reason = skipped[0]
        advice = " Give each image's text, with its path relative to that folder."
        raise GlyphforgeError(
            f"No image in {root} has a label ({name}: {reason}).{'' if export.files else advice}"
        )
    unused = [
        file
        for file in others
        if file not in understood and not _NOT_WORTH_A_WORD.fullmatch(file.rpartition("/")[2])
    ]
    reason = "it is neither a kind of image nor a label file that can be read"
    return Folder(entries, skipped, listing.unopened | faults | dict.fromkeys(unused, reason))


def _labelled(
    root: Path, labelling: Labelling, numbers: dict[str, list[int]]
) -> tuple[list[Entry], Skipped]:
    places = {_page_name(file, n): (file, n) for file, each in numbers.items() for n in each}
    entries, skipped = [], list(labelling.unmatched)
    for name in dict.fromkeys([*labelling.order, *places]):
        file, page = places[name]
        label = labelling.label(name, is_later_page=page > 0)
        if label is None:
            entries.append(Entry(root / file, None, page=page))
        elif label.doubt:
            skipped.append((name, label.doubt))
        else:
            entries.append(Entry(root / file, label.text, label.style, page=page))
    return entries, skipped


def _with_lines(
    root: Path, export: Export, images: list[Entry], skipped: Skipped
) -> tuple[list[Entry], Skipped]:
    """The images that have labels of their own, and then the lines of each transcribed page."""
    entries = [image for image in images if image.text]
    labelled = {image.name_in(root) for image in entries}
    pages = {_page_name(page.image, page.number): page for page in export.pages}
    skipped = [*export.faults.items(), *(each for each in skipped if each[0] not in pages)]
    unlabelled = (image.name_in(root) for image in images if not image.text)
    skipped += [(name, "it has no PAGE or ALTO file") for name in unlabelled if name not in pages]
    has_texts = entries or any(line.text for page in export.pages for line in page.layout.lines)
    for_testing = kept_for_testing({folder_of(page.image) for page in export.pages})
    for name, page in pages.items():
        if name in labelled:
            continue
        no_lines = None if page.layout.lines else "its XML file marks no lines"
        if reason := for_testing.get(folder_of(page.image)) or no_lines:
            skipped.append((name, reason))
            continue
        for index, line in enumerate(page.layout.lines):
            place = LineOnPage(index, page.layout, page.source.version)
            entry = Entry(root / page.image, line.text or None, page=page.number, line=place)
            if line.doubt or (has_texts and not line.text):
                skipped.append((entry.name_in(root), line.doubt or "it is not transcribed"))
            else:
                entries.append(entry)
    return entries, skipped
