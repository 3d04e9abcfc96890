"""The paths from top to bottom that part neighbouring letters."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.core.frames import Ink

# Lengths are in heights of the writing.
_REACH = 0.6
_BAND = 0.15  # around the baseline, where a seam must pass between the two letters
_STRAYING, _OFF_CENTRE, _SIDESTEP = 12.0, 0.35, 0.02


def baseline_row(ink: Ink, height: float) -> int:
    return int(ndimage.gaussian_filter1d(ink.sum(axis=1, dtype=float), height / 24).argmax())


def seams_between(ink: Ink, centres: NDArray[np.float64], height: float) -> NDArray[np.int64]:
    """`(letters - 1, rows)`: the column of each seam that crosses least ink.

    Away from the baseline a seam may go round a tail or a dot that overhangs its neighbour.
    """
    rows, reach = np.arange(len(ink)), max(2, round(_REACH * height))
    left, right = centres[:-1, None], centres[1:, None]
    middle = (left + right) / 2
    columns = middle.round().astype(np.int64) + np.arange(-reach, reach + 1)
    outside = np.maximum(np.maximum(left - columns, columns - right), 0) / height
    in_band = np.exp(-(((rows - baseline_row(ink, height)) / (_BAND * height)) ** 2))
    costs = ink[:, columns.clip(0, ink.shape[1] - 1)] / 255
    costs += _OFF_CENTRE * np.abs(columns - middle) / height
    costs += _STRAYING * in_band[:, None, None] * outside**2 * 4
    steps = np.array([0, -1, 1])
    came_by = np.zeros(costs.shape, np.int8)
    total = np.full((len(columns), columns.shape[1] + 2), np.inf)
    total[:, 1:-1] = 0
    for row in rows:
        ways = np.stack([total[:, 1:-1], total[:, :-2] + _SIDESTEP, total[:, 2:] + _SIDESTEP])
        came_by[row], total[:, 1:-1] = ways.argmin(axis=0), ways.min(axis=0) + costs[row]
    each, at = np.arange(len(columns)), total[:, 1:-1].argmin(axis=1)
    seams = np.zeros((len(columns), len(rows)), np.int64)
    for row in rows[::-1]:
        seams[:, row] = columns[each, at]
        at = at + steps[came_by[row, each, at]]
    return seams


def regions(seams: NDArray[np.int64], width: int) -> NDArray[np.int64]:
    """For each pixel, the letter between whose seams it lies."""
    starts = np.zeros((seams.shape[1], width + 1), np.int64)
    np.add.at(starts, (np.arange(seams.shape[1]), seams.clip(0, width)), 1)
    return starts.cumsum(axis=1)[:, :width]
