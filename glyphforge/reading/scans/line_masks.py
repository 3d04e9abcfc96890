"""Find the plain fill outside a line's polygon, with which kraken and its like export lines."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.reading.scans.cleaning import pen_width

Mask = NDArray[np.bool_]

_NOISE = 20  # what JPEG adds to a plain fill
_FRINGE = 2  # pixels along the polygon's edge that blend fill and paper


def line_mask(grey: NDArray[np.uint8], is_expected: Callable[[], bool] = bool) -> Mask | None:
    """Where the image is black or white fill around a band of paper with dark writing on it.

    `is_expected` says that the folder's other lines have a black fill. Less proof is then needed,
    which a very short line cannot give.
    """
    edges = grey[[0, -1]]
    if (edges <= _NOISE).mean() > 0.4:
        mask = _mask(grey, grey <= _NOISE, is_black=True)
        return (
            _mask(grey, grey <= _NOISE, True, is_expected=True)
            if mask is None and is_expected()
            else mask
        )
    if (edges == 255).mean() > 0.4:
        return _mask(grey, grey >= 255 - _NOISE, is_black=False)
    return None


def has_black_fill(grey: NDArray[np.uint8]) -> bool:
    return bool((grey[[0, -1]] <= _NOISE).mean() > 0.4) and line_mask(grey) is not None


def _mask(
    grey: NDArray[np.uint8], plain: Mask, is_black: bool, is_expected: bool = False
) -> Mask | None:
    if not 0.02 < plain.mean() < 0.8 or not (is_expected or _is_ragged_band(~plain)):
        return None
    outside = _reaching_the_edge(plain)
    # Erosion leaves out the blend, and it leaves nothing of strokes that only look like a band.
    inside = ndimage.binary_erosion(~outside, iterations=_FRINGE, border_value=1)
    if inside.mean() < (0.15 if is_black else 0.35):
        return None
    paper = np.median(grey[inside])
    ink = inside & (grey < 0.7 * paper)
    if paper < 4 * _NOISE or not 0.01 < ink.sum() / inside.sum() < 0.4:
        return None
    pen = _width(ink)
    # Writing is long and thinner than the paper around it. The holes in a white word are not.
    is_long = is_expected or ink.sum() / pen >= 0.6 * grey.shape[1]
    if not is_long or _width(inside & ~ink) < 1.7 * pen:
        return None
    has_black_ink = is_black and plain[ink].mean() > 0.3
    is_own_tone = is_black and not plain[ink].any() and paper < 255 - _NOISE
    if grey.shape[1] < 2 * grey.shape[0] and not (is_own_tone or is_expected):
        return None  # it may be a bold glyph
    if has_black_ink:  # strokes that touch the polygon have become one piece with the fill
        wide = ndimage.grey_opening(outside, size=2 * round(pen) + 3, mode="constant", cval=1)
        outside &= ndimage.binary_dilation(wide, iterations=round(pen))
    mask: Mask = ndimage.binary_dilation(outside, iterations=_FRINGE)
    return mask


def _width(mask: Mask) -> float:
    return pen_width(mask.astype(np.uint8) * 255)


def _is_ragged_band(band: Mask) -> bool:
    """Whether it runs unbroken from end to end, with edges that are not level as a box's are."""
    columns = np.flatnonzero(band.any(axis=0))
    if columns.size < max(0.8 * band.shape[1], 0.98 * np.ptp(columns)):
        return False
    depths = [side.argmax(axis=0)[columns] for side in (band, band[::-1])]
    unevenness = max(np.ptp(np.quantile(depth, [0.05, 0.95])) for depth in depths)
    return bool(unevenness >= max(3, 0.04 * band.shape[0]))


def _reaching_the_edge(mask: Mask) -> Mask:
    pieces, _ = ndimage.label(np.pad(mask, 1, constant_values=True))
    reaching: Mask = pieces[1:-1, 1:-1] == pieces[0, 0]
    return reaching
