"""The control: the source in the target's frame, thinned or thickened to fit."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from glyphforge.core.frames import Ink

_FINE = 4
WEIGHTS = range(-5, 9)
"""How far each edge of a stroke moves outward, in quarters of a pixel at 64 px."""


def _grown(fine: Ink, diagonal: bool) -> Ink:
    """One step of dilation. Crosses and squares in turn make a nearly round pen."""
    rows = fine.copy()
    np.maximum(rows[1:], fine[:-1], out=rows[1:])
    np.maximum(rows[:-1], fine[1:], out=rows[:-1])
    spread = rows.copy() if diagonal else fine
    np.maximum(rows[:, 1:], spread[:, :-1], out=rows[:, 1:])
    np.maximum(rows[:, :-1], spread[:, 1:], out=rows[:, :-1])
    return rows


def at_every_weight(ink: Ink) -> list[Ink]:
    """The image at a range of stroke weights, from thinner to bolder, as the control tries them."""
    height, width = ink.shape
    factor = max(1, round(_FINE * 64 / max(height, 64)))
    smooth = Image.fromarray(ink).resize(
        (width * factor, height * factor), Image.Resampling.BICUBIC
    )
    # Enlarging softens edges. Without restoring them the control could be told by its blur.
    fine = np.clip((np.asarray(smooth, np.float32) - 127.5) * 2 + 127.5, 0, 255).astype(np.uint8)
    by_weight = {0: ink}
    for sign, shape, most in ((1, fine, WEIGHTS[-1]), (-1, 255 - fine, -WEIGHTS[0])):
        for step in range(1, most + 1):
            shape = _grown(shape, diagonal=step % 2 == 0)
            small = np.asarray(Image.fromarray(shape).reduce(factor))
            by_weight[sign * step] = small if sign > 0 else 255 - small
    return [by_weight[weight] for weight in WEIGHTS]


def shape_distance(images: Sequence[Ink], truths: Sequence[Ink]) -> float:
    """Mean L1 after a blur of 1 px at 64 px, with each image's ink scaled to its truth's."""
    sigma = len(truths[0]) / 64
    ours, theirs = (
        gaussian_filter(np.stack(inks).astype(np.float32) / 255, (0, sigma, sigma))
        for inks in (images, truths)
    )
    amounts = [side.sum(axis=(1, 2), keepdims=True) for side in (ours, theirs)]
    return float(np.abs(ours * amounts[1] / np.maximum(amounts[0], 1e-6) - theirs).mean())
