"""A folder of images, opened for training or restyling."""

from collections.abc import Sequence
from pathlib import Path

from glyphforge.core.frames import Ink
from glyphforge.reading.datasets.ink_reader import InkReader
from glyphforge.reading.datasets.stored_images import Scans
from glyphforge.reading.labels.folder import Entry, Folder, scan_folder
from glyphforge.reading.scans.image_files import page_numbers


class FolderImages(Scans[Entry]):
    """A folder of images with their labels, as the `folder` dataset reads it.

    `encoding` is that of its label files, or None for Unicode. To change the pixels, override
    `read` in a subclass, and give the subclass its own options as attributes.
    """

    named_by_str = True

    def __init__(self, path: Path, encoding: str | None, only: Sequence[Entry] = ()) -> None:
        if only:
            folder = Folder(list(only), [])
        elif path.is_file():
            folder = Folder([Entry(path, None, page=page) for page in page_numbers(path)], [])
        else:
            folder = scan_folder(path, encoding)
        super().__init__(path, folder.entries, dict(folder.skipped) | folder.passed_over)
        self.passed_over = folder.passed_over
        self._reader = InkReader(folder.entries)

    def __str__(self) -> str:
        return f"the folder {self.short_path}"

    def read(self, entry: Entry) -> Ink:
        return self._reader.read(entry)
