"""Images read from a folder."""

from pathlib import Path

from attrs import frozen

from glyphforge import Dataset, FilePath, Ink
from glyphforge.reading.images import page_numbers
from glyphforge.reading.ink_reader import InkReader
from glyphforge.reading.labels import Entry, Folder, scan_folder
from glyphforge.reading.scans import Scans


class FolderImages(Scans[Entry]):
    def __init__(self, path: Path, encoding: str | None) -> None:
        if path.is_file():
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


@frozen(kw_only=True)
class FolderDataset(Dataset):
    path: FilePath
    """A folder of images, labelled by a table, by text files beside them or by their names."""
    encoding: str | None = None
    """The encoding of its label files, where that is not Unicode."""

    def build(self) -> FolderImages:
        return FolderImages(Path(self.path), self.encoding)
