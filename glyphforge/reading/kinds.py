"""Tell which dataset reads a path."""

import re
from contextlib import suppress
from pathlib import Path

from glyphforge.reading.gnt import GNT_SUFFIX
from glyphforge.reading.images import PDF_SUFFIX, UnreadableImage, is_image, read_grey
from glyphforge.reading.listing import data_files, list_folder

PAIR_NAME = re.compile(r"(\d+)_\d{4,}\.\w+")
"""As zi2zi names a pair image: its font's number, then a serial number."""
_PAIRS_LOOKED_AT = 5
_FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2")


def _are_pairs(root: Path, images: list[str]) -> bool:
    if not all(PAIR_NAME.fullmatch(image.rpartition("/")[2]) for image in images):
        return False
    shapes = []
    for image in images[:_PAIRS_LOOKED_AT]:
        with suppress(UnreadableImage):
            shapes.append(read_grey(root / image).shape)
    return bool(shapes) and all(width == 2 * height for height, width in shapes)


def font_files(folder: Path) -> list[Path]:
    return [file for file in data_files(folder) if file.suffix.lower() in _FONT_SUFFIXES]


def dataset_kind(path: Path, may_be_pairs: bool) -> str:
    """The dataset's name. Words are often twice as wide as high, and are no pairs."""
    if not path.is_dir():
        return "gnt" if path.suffix.lower() == GNT_SUFFIX else "font"
    files = list_folder(path).files
    if any(file.lower().endswith(GNT_SUFFIX) for file in files):
        return "gnt"
    # A specimen beside fonts, or a paper beside pairs, does not change what the folder is.
    images = [file for file in files if is_image(file) and not file.lower().endswith(PDF_SUFFIX)]
    if not images and font_files(path):
        return "fonts"
    return "pairs" if may_be_pairs and _are_pairs(path, images) else "folder"
