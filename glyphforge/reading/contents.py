"""Tell what a file or a folder holds."""

import re
from contextlib import suppress
from enum import Enum
from pathlib import Path

from glyphforge.core.recipe.schema import is_bundled
from glyphforge.reading.datasets.gnt import GNT_SUFFIX
from glyphforge.reading.listing import data_files, list_folder
from glyphforge.reading.scans.image_files import PDF_SUFFIX, UnreadableImage, is_image, read_grey
from glyphforge.text.units import Unit

PAIR_NAME = re.compile(r"(\d+)_\d{4,}\.\w+")
"""As zi2zi names a pair image: its font's number, then a serial number."""
_PAIRS_LOOKED_AT = 5
_FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2")
_FONT_SIGNATURES = (b"\0\1\0\0", b"true", b"OTTO", b"ttcf", b"wOFF", b"wOF2")
Contents = Enum("Contents", "FONT FONTS IMAGES PAIRS GNT_RECORDS")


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


def is_font(path: Path) -> bool:
    """A damaged font counts, so that its reader can say what is wrong with it."""
    if is_bundled(path) or not path.is_file():
        return is_bundled(path)
    with path.open("rb") as file:
        return path.suffix.lower() in _FONT_SUFFIXES or file.read(4) in _FONT_SIGNATURES


def contents_of(path: Path, unit: Unit) -> Contents | None:
    """What a path holds. Words are often twice as wide as high, and are no pairs."""
    if not path.is_dir():
        if path.suffix.lower() == GNT_SUFFIX:
            return Contents.GNT_RECORDS
        return Contents.FONT if is_font(path) else Contents.IMAGES if is_image(path.name) else None
    files = list_folder(path).files
    if any(file.lower().endswith(GNT_SUFFIX) for file in files):
        return Contents.GNT_RECORDS
    # A specimen beside fonts, or a paper beside pairs, does not change what the folder is.
    images = [file for file in files if is_image(file) and not file.lower().endswith(PDF_SUFFIX)]
    if not images and font_files(path):
        return Contents.FONTS
    return Contents.PAIRS if unit.is_glyph and _are_pairs(path, images) else Contents.IMAGES
