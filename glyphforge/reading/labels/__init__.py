"""Finding the text of each image in a folder."""

from glyphforge.reading.labels.folder import Entry, scan_folder

__all__ = ["Entry", "scan_folder"]
