"""Tell ink from paper in grey pixels."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.core.frames import Ink
from glyphforge.reading.scans.line_masks import line_mask
from glyphforge.reading.scans.polarity import TightCrops, has_dark_paper, is_dark, is_in_doubt

Grey = NDArray[np.uint8]

_FAINTEST_INK = 0.12  # darkening of grey paper below which an image counts as blank


def ink_of(
    grey: Grey,
    *,
    clean: bool = True,
    tight_crops: Callable[[], TightCrops | None] = lambda: None,
    has_masks: Callable[[], bool] = bool,
) -> Ink:
    """The two functions describe the image's folder. They are asked if the image leaves doubt."""
    if grey.min() == grey.max():
        return np.zeros_like(grey)
    if clean and (mask := line_mask(grey, has_masks)) is not None:
        paper = np.uint8(np.median(grey[~mask]))
        return _without_paper(np.where(mask, paper, grey), shown=~mask) * ~mask
    folder = tight_crops() if is_in_doubt(grey) else None
    if folder and not folder.decides(grey):
        folder = None
    if folder.dark_paper if folder else has_dark_paper(grey):
        grey = 255 - grey
    if not clean:
        return 255 - grey
    ink = _without_paper(grey)
    # Where too little paper shows to follow its shading, a broad stroke is taken for shade.
    if folder and (ink[is_dark(grey)] < 32).mean() > 0.03:
        return folder.ink(grey)
    return ink


def _without_paper(grey: Grey, shown: NDArray[np.bool_] | bool = True) -> Ink:
    """Take out the paper's tone, shading and grain, and bring the darkest ink to 255."""
    if np.median(grey[~is_dark(grey)]) == 255:
        return 255 - grey
    window = max(*grey.shape, 6) // 3  # wider than a stroke, so that closing leaves only paper
    paper = ndimage.grey_closing(grey, size=window, mode="nearest").astype(np.float32)
    darkening = 1 - grey / paper.clip(min=1)
    on_paper = darkening[(darkening <= darkening.max() / 2) & shown]
    tone = np.median(on_paper)
    grain = 1.4826 * np.median(np.abs(on_paper - tone))  # a standard deviation that ignores ink
    ink = (darkening - tone - max(4 * grain, 0.02)).clip(min=0)
    if ink.max() < _FAINTEST_INK:
        return np.zeros_like(grey)
    return np.asarray(np.rint(ink * (255 / ink.max())), dtype=np.uint8)
