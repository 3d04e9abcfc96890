"""Read any scan or rendering as ink on paper."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from scipy import ndimage

from glyphforge.errors import GlyphforgeError
from glyphforge.frames import Ink

MAX_PIXELS = 40_000_000  # an A4 page at 600 dpi has 35 million
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_FAINTEST_INK = 0.12  # darkening of grey paper below which an image counts as blank
_TOO_LARGE = f"is over the limit of {MAX_PIXELS // 10**6} million pixels; scale it down"


class UnreadableImage(GlyphforgeError):
    """One image cannot be used. `fault` leaves out its name, so that like faults can be grouped."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(f"{path} {fault}.")
        self.fault = fault


def require_few_pixels(path: Path, height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise UnreadableImage(path, _TOO_LARGE)


def read_ink(path: str | Path, *, clean: bool = True) -> Ink:
    """Read an image, upright, as `uint8` rows and columns with 0 for paper and 255 for full ink.

    On white paper, or without `clean`, this is exactly `255 - pixel`. A file that cannot be read
    raises an error that names it, so that a caller can skip it.
    """
    grey = _read_grey(Path(path))
    if grey.min() == grey.max():
        return np.zeros_like(grey)
    if _has_dark_paper(grey):
        grey = 255 - grey
    if not clean or np.median(grey[~_is_dark(grey)]) == 255:
        return 255 - grey
    return _flatten_paper(grey)


def _read_grey(path: Path) -> NDArray[np.uint8]:
    try:
        # Pillow warns of large images and odd metadata; ours is the one message.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            require_few_pixels(path, image.height, image.width)
            return _to_grey(ImageOps.exif_transpose(image))
    except UnreadableImage:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(path, _TOO_LARGE) from error
    except Exception as error:  # Pillow raises many types on damaged files
        raise UnreadableImage(path, "is not a readable image; replace it or remove it") from error


def _to_grey(image: Image.Image) -> NDArray[np.uint8]:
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


def _is_dark(grey: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return grey < (int(grey.min()) + int(grey.max())) / 2


def _has_dark_paper(grey: NDArray[np.uint8]) -> bool:
    """Both the edge and the whole vote: a box darkens the one, and a bold glyph the other."""
    dark = _is_dark(grey)
    edge = np.concatenate([dark[0], dark[-1], dark[:, 0], dark[:, -1]])
    return bool(edge.mean() + dark.mean() > 1.4)


def _flatten_paper(grey: NDArray[np.uint8]) -> Ink:
    """Take out the paper's tone, shading and grain, and bring the darkest ink to 255."""
    window = max(*grey.shape, 6) // 3  # wider than a stroke, so that closing leaves only paper
    paper = ndimage.grey_closing(grey, size=window, mode="nearest").astype(np.float32)
    darkening = 1 - grey / paper.clip(min=1)
    on_paper = darkening[darkening <= darkening.max() / 2]
    tone = np.median(on_paper)
    grain = 1.4826 * np.median(np.abs(on_paper - tone))  # a standard deviation that ignores ink
    ink = (darkening - tone - max(4 * grain, 0.02)).clip(min=0)
    if ink.max() < _FAINTEST_INK:
        return np.zeros_like(grey)
    return np.asarray(np.rint(ink * (255 / ink.max())), dtype=np.uint8)
