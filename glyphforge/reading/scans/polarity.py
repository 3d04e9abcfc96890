"""Whether writing is dark on light or light on dark.

A margin shows the paper. Without one, a bold 回 looks like a white ring on black, and only the
other images of its folder can tell.
"""

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from glyphforge.core.frames import Ink

Mask = NDArray[np.bool_]

_FEWEST_TIGHT = 0.15  # the share of a folder that must be plainly without margins


def is_dark(grey: NDArray[np.uint8]) -> Mask:
    return grey < (int(grey.min()) + int(grey.max())) / 2


def _edge_share(mask: Mask) -> float:
    return float(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean())


def _sides_reached(mask: Mask) -> int:
    """Two pixels count as a side, since a tight crop's outermost one is a blend."""
    return sum(bool(side.any()) for side in (mask[:2], mask[-2:], mask[:, :2], mask[:, -2:]))


def _darkness(dark: Mask) -> float:
    """From 0 to 2. The edge and the whole vote: a box darkens the one, a bold glyph the other."""
    return _edge_share(dark) + float(dark.mean())


def has_dark_paper(grey: NDArray[np.uint8]) -> bool:
    """As far as one image can tell."""
    return _darkness(is_dark(grey)) > 1.4


def _is_tight(dark: Mask) -> bool:
    """Whether both colours reach every side, so that neither forms a margin."""
    return _sides_reached(dark) == _sides_reached(~dark) == 4


def _has_margin(dark: Mask) -> bool:
    return _sides_reached(dark != dark[0, 0]) == 0


def _is_plainly_writing(dark: Mask) -> bool:
    """Whether what lies within a margin is small or ragged, unlike the inside of 回 or 国."""
    inner = dark != dark[0, 0]
    rows, columns = np.flatnonzero(inner.any(axis=1)), np.flatnonzero(inner.any(axis=0))
    if not rows.size:
        return False
    box = inner[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if min(np.divide(box.shape, dark.shape)) < 0.4:
        return True
    return bool(inner.mean() < 0.15 or _edge_share(box) < 0.35)


def _could_be_tight_ink(mask: Mask) -> bool:
    """It reaches every side, and is more than a thin frame."""
    return bool(mask.mean() > 0.15) and _sides_reached(mask) == 4


def is_in_doubt(grey: NDArray[np.uint8]) -> bool:
    """Whether the image would be read otherwise in a folder of tight crops."""
    dark = is_dark(grey)
    if _has_margin(dark):
        return not _is_plainly_writing(dark)
    if _is_tight(dark):
        return 0.4 < _darkness(dark) < 1.6
    return _could_be_tight_ink(dark) or _could_be_tight_ink(~dark)


@frozen
class TightCrops:
    """The paper of a folder whose images have no margins."""

    dark_paper: bool
    tone: float
    """Of the paper, after a dark one is made light."""
    has_opposites: bool
    """Whether some images have a margin and are plainly the other way round."""

    def decides(self, grey: NDArray[np.uint8]) -> bool:
        """Whether the image could be one of these crops."""
        dark = is_dark(grey)
        if self.has_opposites and _has_margin(dark):
            return False
        ink = dark != self.dark_paper
        return _could_be_tight_ink(ink)

    def ink(self, dark_on_light: NDArray[np.uint8]) -> Ink:
        if self.tone == 255:
            return 255 - dark_on_light
        darkening = (0.9 * self.tone - dark_on_light).clip(min=0)  # the rest is the paper's grain
        return np.asarray(np.rint(darkening * (255 / (darkening.max() or 1))), dtype=np.uint8)


def tight_crops(greys: Sequence[NDArray[np.uint8]]) -> TightCrops | None:
    """What a folder's images say of its paper, or None if most of them have margins."""
    darks = list(map(is_dark, greys))
    tight = [(grey, dark) for grey, dark in zip(greys, darks, strict=True) if _is_tight(dark)]
    if not tight or len(tight) < _FEWEST_TIGHT * len(greys):
        return None
    dark_paper = bool(np.median([_edge_share(dark) for _, dark in tight]) > 0.5)
    tones = [np.median(255 - grey[dark] if dark_paper else grey[~dark]) for grey, dark in tight]
    has_opposites = any(
        _has_margin(dark) and dark[0, 0] != dark_paper and _is_plainly_writing(dark)
        for dark in darks
    )
    return TightCrops(dark_paper, float(np.median(tones)), has_opposites)
