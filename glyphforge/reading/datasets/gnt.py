"""Read CASIA-HWDB's `.gnt` files: a run of records, each a header and one grey character."""

import struct
from pathlib import Path

import numpy as np
from attrs import field, frozen

from glyphforge.core.frames import Ink
from glyphforge.reading.labels.folder import Entry
from glyphforge.reading.listing import list_folder
from glyphforge.reading.scans.image_files import UnreadableImage, require_few_pixels
from glyphforge.support.console import tracked
from glyphforge.support.errors import GlyphforgeError

GNT_SUFFIX = ".gnt"
_HEADER = struct.Struct("<I2sHH")  # the record's size, its character, width, height


@frozen
class Record(Entry):
    start: int = field(kw_only=True)
    shape: tuple[int, int] = field(kw_only=True)

    def read(self) -> Ink:
        require_few_pixels(self.path, *self.shape)
        height, width = self.shape
        grey = np.fromfile(self.path, np.uint8, height * width, offset=self.start + _HEADER.size)
        if grey.size != height * width:
            raise UnreadableImage(self.path, "changed while it was read")
        return 255 - grey.reshape(self.shape)


def list_records(file: Path) -> tuple[list[Record], str | None]:
    """The file's records up to any damage, and what the damage is. The file names their writer."""
    records: list[Record] = []
    start, end, writer = 0, file.stat().st_size, file.stem
    with file.open("rb") as stream:
        while header := stream.read(_HEADER.size):
            if len(header) < _HEADER.size:
                return records, f"it is cut short after {len(records):,} records"
            size, code, width, height = _HEADER.unpack(header)
            # Nothing marks where a record starts, so none can be found after a wrong size.
            if size != _HEADER.size + width * height:
                return records, f"it is not in CASIA's format from byte {start:,} on"
            if start + size > end:
                return records, f"it is cut short after {len(records):,} records"
            # A few characters lie outside GB2312, and ASCII ones are padded with a zero.
            text = code.rstrip(b"\0").decode("gbk", "replace")
            records.append(Record(file, text, writer, start=start, shape=(height, width)))
            start = stream.seek(start + size)
    return records, None if records else "it is empty"


def scan_gnt(path: Path) -> tuple[list[Record], dict[str, str]]:
    """The records of a file or of a folder's `.gnt` files, and by name what is damaged."""
    if path.is_file():
        files = {path.name: path}
    else:
        files = {n: path / n for n in list_folder(path).files if n.lower().endswith(GNT_SUFFIX)}
    if not files:
        raise GlyphforgeError(f"{path} is neither a .gnt file nor a folder of them.")
    records, damaged = [], {}
    for name, file in tracked("Listing .gnt files", files.items()):
        whole, damage = list_records(file)
        records += whole
        if damage:
            damaged[name] = damage
    return records, damaged
