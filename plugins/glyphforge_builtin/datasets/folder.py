"""Images read from a folder."""

from pathlib import Path

from attrs import frozen

from glyphforge import Dataset, FilePath, Unit
from glyphforge.reading.contents import Contents, contents_of
from glyphforge.reading.datasets.image_folder import FolderImages


@frozen(kw_only=True)
class FolderDataset(Dataset):
    path: FilePath
    """A folder of images, labelled by a table, by text files beside them or by their names."""
    encoding: str | None = None
    """The encoding of its label files, where that is not Unicode."""

    @classmethod
    def accepts(cls, path: Path, unit: Unit) -> bool:
        return contents_of(path, unit) is Contents.IMAGES

    def build(self) -> FolderImages:
        return FolderImages(Path(self.path), self.encoding)
