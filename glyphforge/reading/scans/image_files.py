"""Decode image files, and the pages of TIFF and PDF files, to upright grey pixels."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from glyphforge.core.frames import Ink
from glyphforge.reading.scans.paper import Grey, ink_of
from glyphforge.support.errors import GlyphforgeError

MAX_PIXELS = 40_000_000  # an A4 page at 600 dpi has 35 million
MAX_PHOTO_PIXELS = 150_000_000  # for a picture that is scaled down as it is read
PDF_SUFFIX = ".pdf"
PAGED_SUFFIXES = (".tif", ".tiff", PDF_SUFFIX)
IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".heic", ".heif", ".hif", ".avif"),
    *(".bmp", ".gif", ".webp", ".pbm", ".pgm", ".ppm", ".pnm", *PAGED_SUFFIXES),
)
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "JPEG2000", "AVIF")
_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101  # a TIFF tag, and its bits for what is no page
_PDF_DRAWING_SCALE = 300 / 72  # pixels a point, for a page that holds no scan
_TOO_LARGE = "is over the limit of {} million pixels; scale it down"


class UnreadableImage(GlyphforgeError):
    """One image cannot be used. `fault` leaves out its name, so that like faults can be grouped."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(f"{path} {fault}.")
        self.fault = fault


def require_few_pixels(path: Path, height: int, width: int, most: int = MAX_PIXELS) -> None:
    if height * width > most:
        raise UnreadableImage(path, _TOO_LARGE.format(most // 10**6))


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def read_ink(path: str | Path, *, page: int = 0, clean: bool = True) -> Ink:
    """Read an image, upright, as `uint8` rows and columns with 0 for paper and 255 for full ink.

    On white paper, or without `clean`, this is exactly `255 - pixel`. A file that cannot be read
    raises an error that names it, so that a caller can skip it.
    """
    return ink_of(read_grey(Path(path), page), clean=clean)


def read_grey(path: Path, page: int = 0) -> Grey:
    with _decoding(path):
        if path.suffix.lower() == PDF_SUFFIX:
            with _open_pdf(path) as document:
                return _to_grey(_rendered(path, document[page]))
        with _open(path) as image:
            if page:
                image.seek(page)
            require_few_pixels(path, image.height, image.width)
            return _to_grey(ImageOps.exif_transpose(image))


def read_photo(path: Path, page: int, side: int) -> Image.Image:
    """A picture in grey, scaled down if its longer side is well over `side` pixels."""
    with _decoding(path, MAX_PHOTO_PIXELS):
        if path.suffix.lower() == PDF_SUFFIX:
            with _open_pdf(path) as document:
                rendered = document[page].render(side / max(document[page].get_size()))
                return Image.fromarray(_to_grey(rendered.to_pil()))
        with _open(path) as image:
            if page:
                image.seek(page)
            require_few_pixels(path, image.height, image.width, MAX_PHOTO_PIXELS)
            image.draft("L", None)
            return Image.fromarray(_to_grey(image)).reduce(max(1, max(image.size) // side))


def is_smaller_than(path: Path, side: int) -> bool:
    """Whether the file's header says that its shorter side is under `side` pixels."""
    with suppress(UnreadableImage), _decoding(path), _open(path) as image:
        return min(image.size) < side
    return False


def capture_time(path: Path) -> float | None:
    """When a camera or scanner says that it made the file, as a timestamp."""
    with suppress(UnreadableImage), _decoding(path):
        if path.suffix.lower() == PDF_SUFFIX:
            with _open_pdf(path) as document:
                dates = document.get_metadata_dict()
            stamp = (dates["ModDate"] or dates["CreationDate"]).removeprefix("D:")
            moment, fraction, zone = stamp[:14], "", stamp[14:]
        else:
            with _open(path) as image:
                exif = image.getexif()
                tags, tag = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}, ExifTags.Base
            moment = tags.get(tag.DateTimeOriginal) or tags[tag.DateTime]
            fraction = tags.get(tag.SubsecTimeOriginal, "")
            zone = tags.get(tag.OffsetTimeOriginal, "")
        moment, fraction = (re.sub(r"\D", "", text) for text in (moment, fraction))
        offset = re.match(r"Z|[+-]\d{4}", re.sub("[:']", "", zone))
        taken = datetime.fromisoformat(f"{moment[:8]}T{moment[8:14]}{offset[0] if offset else ''}")
        return taken.timestamp() + float(f"0.{fraction}")
    return None


def page_numbers(path: Path) -> list[int]:
    """A file's pages, from 0. A damaged file has at least one, which fails when it is read."""
    pages = [0]
    with suppress(UnreadableImage), _decoding(path):
        if path.suffix.lower() == PDF_SUFFIX:
            with _open_pdf(path) as document:
                return list(range(len(document))) or pages
        with Image.open(path, formats=["TIFF"]) as image:
            pages.append(1)  # a page is noted before it is sought, so that a damaged one is named
            with suppress(EOFError):
                while True:
                    image.seek(pages[-1])
                    pages.append(pages[-1] + 1)
                    if image.getexif().get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
                        del pages[-2]
            pages.pop()
    return pages


@contextmanager
def _decoding(path: Path, most: int = MAX_PIXELS) -> Iterator[None]:
    try:
        # Pillow warns of large images and odd metadata; ours is the one message.
        with warnings.catch_warnings(action="ignore"):
            yield
    except (UnreadableImage, ImportError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(path, _TOO_LARGE.format(most // 10**6)) from error
    except Exception as error:  # decoders raise many types on damaged files
        raise UnreadableImage(path, "is not a readable image; replace it or remove it") from error


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=_FORMATS)
    except UnidentifiedImageError:  # a phone's HEIC file may also be named .jpg
        from pi_heif import HeifImageFile

        image: Image.Image = HeifImageFile(path)
        return image


def _open_pdf(path: Path) -> Any:
    import pypdfium2

    return pypdfium2.PdfDocument(path)


def _rendered(path: Path, page: Any) -> Image.Image:
    """A scanned page at the scan's own resolution, or a page that was drawn on a tablet."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    width, height = page.get_size()
    scales = [
        (np.prod(scan.get_px_size()) / area) ** 0.5
        for scan in page.get_objects([FPDF_PAGEOBJ_IMAGE])
        if (area := _area_on_page(scan)) >= width * height / 2
    ]
    if not scales and page.get_textpage().count_chars():
        raise UnreadableImage(path, "is a typeset page, and no scan")
    scale = max(scales, default=_PDF_DRAWING_SCALE) * (1 - 1e-6)  # since sizes are rounded up
    require_few_pixels(path, int(height * scale), int(width * scale))
    image: Image.Image = page.render(scale).to_pil()
    return image


def _area_on_page(pdf_object: Any) -> float:
    left, bottom, right, top = pdf_object.get_bounds()
    return float((right - left) * (top - bottom))


def _to_grey(image: Image.Image) -> Grey:
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these at 255, and scanners often use only 12 of the 16 bits.
        deep = np.asarray(image, dtype=np.float32).clip(min=0)
        return np.asarray(np.rint(deep * (255 / (deep.max() or 1))), dtype=np.uint8)
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"))
    grey, alpha = image.convert("RGBA").convert("LA").split()
    visible = np.asarray(grey)[np.asarray(alpha) > 127]
    light_ink = visible.size > 0 and visible.min() > 127
    backdrop = Image.new("L", image.size, 0 if light_ink else 255)
    return np.asarray(Image.composite(grey, backdrop, alpha))
