"""Images read from a folder."""

from pathlib import Path

from attrs import frozen

from glyphforge import Dataset, FilePath, Ink
from glyphforge.reading.images import read_ink
from glyphforge.reading.labels import Entry, Folder, scan_folder
from glyphforge.reading.scans import Scans


class FolderImages(Scans[Entry]):
    def __init__(self, path: Path, encoding: str | None) -> None:
        folder = Folder([Entry(path, None)], []) if path.is_file() else scan_folder(path, encoding)
        super().__init__(path, folder.entries, dict(folder.skipped))

    def __str__(self) -> str:
        return f"the folder {self.path}"

    def read(self, entry: Entry) -> Ink:
        return read_ink(entry.path)


@frozen(kw_only=True)
class FolderDataset(Dataset):
    path: FilePath
    """A folder of images, labelled by a table, by `.gt.txt` files or by their names."""
    encoding: str | None = None
    """The encoding of its label files, where that is not Unicode."""

    def build(self) -> FolderImages:
        return FolderImages(Path(self.path), self.encoding)
