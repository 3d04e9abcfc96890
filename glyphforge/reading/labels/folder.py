"""Find a folder's images, with their labels, and name every file that is left out."""

import re
from pathlib import Path

from attrs import Factory, field, frozen

from glyphforge.reading.labels.labelling import Labelling
from glyphforge.reading.listing import list_folder
from glyphforge.reading.scans.image_files import (
    IMAGE_SUFFIXES,
    PAGED_SUFFIXES,
    is_image,
    page_numbers,
)
from glyphforge.support.errors import GlyphforgeError, some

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

    def name_in(self, root: Path) -> str:
        """What messages and label tables call the image."""
        file = self.path.name if self.path == root else self.path.relative_to(root).as_posix()
        return _page_name(file, self.page)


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
        advice = next((f"{name}: {why}." for name, why in listing.unopened.items()), advice)
        found = f", only {some(others, 5)}" if others else ""
        raise GlyphforgeError(f"{root} holds no images{found}. {advice}")

    labelling = Labelling(root, pages, others, encoding)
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
    if not entries:
        name, reason = skipped[0]
        raise GlyphforgeError(
            f"No image in {root} has a label ({name}: {reason}). "
            "Give each image's text, with its path relative to that folder."
        )
    unused = [
        file
        for file in others
        if file not in labelling.files and not _NOT_WORTH_A_WORD.fullmatch(file.rpartition("/")[2])
    ]
    reason = "it is neither a kind of image nor a label file that can be read"
    return Folder(entries, skipped, listing.unopened | dict.fromkeys(unused, reason))
