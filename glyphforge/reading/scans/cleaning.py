"""Tell the writing in a scan from form lines and specks."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.core.frames import Ink

Box = tuple[slice, slice]

_INK_SHARE = 0.2  # of the darkest pixel; low, so that a faint stroke stays in one piece
_BORDER_SHARE = 0.12  # of the image's side: the band in which form lines are looked for


def ink_mask(ink: Ink) -> NDArray[np.bool_]:
    return ink > max(_INK_SHARE * int(ink.max()), 16)


def connected_pieces(ink: Ink) -> tuple[NDArray[np.int32], list[Box]]:
    """Number the connected pieces of ink from 1, and give each one's box."""
    numbers, _ = ndimage.label(ink_mask(ink), structure=np.ones((3, 3)))
    return numbers, ndimage.find_objects(numbers)


def pen_width(ink: Ink) -> float:
    """The mean width of a stroke in pixels: twice the ink's area over its outline's length."""
    coverage = np.pad(ink * ink_mask(ink), 2).astype(np.float32)
    outline = np.hypot(*np.gradient(coverage)).sum()
    return float(2 * coverage.sum() / outline) if outline else 1.0


def without_form_lines(ink: Ink) -> Ink:
    """Erase the lines of a form's box along the image's edges."""
    # A tight crop has strokes along its edges too: a word's baseline, or an alef. A form line
    # runs on past the writing at both ends, or, if it is level, at least lies clear of it.
    rows = _border_hairlines(ink)
    rest = ink * ~rows[:, None]
    beside_rows = ndimage.binary_dilation(rows) & ~rows
    if rows.any() and (_ends_are_clear(rest) or not ink_mask(rest)[beside_rows].any()):
        ink = rest if ink_mask(rest).any() else ink
    columns = _border_hairlines(ink.T)
    rest = ink * ~columns
    return rest if columns.any() and _ends_are_clear(rest.T) else ink


def _border_hairlines(ink: Ink) -> NDArray[np.bool_]:
    """Which rows near the top and bottom hold a thin line across the image."""
    height, width = ink.shape
    # A line may be fainter than the writing, and drifts across rows when the scan is askew.
    drift = max(1, round(0.005 * width))
    faint = ink > 24
    covered = ndimage.maximum_filter1d(faint, 2 * drift + 1, axis=0).mean(axis=1) > 0.85
    from_edge = np.minimum(np.arange(height), np.arange(height)[::-1])
    covered &= from_edge < _BORDER_SHARE * height
    rows: NDArray[np.bool_] = ndimage.binary_dilation(covered, iterations=drift)
    return rows if np.median(faint[rows].sum(axis=0)) < 0.06 * width else np.zeros_like(rows)


def _ends_are_clear(ink: Ink) -> bool:
    """Whether there is writing, and it keeps off the left and right edges."""
    # Upright form lines and the corners of a box are not writing.
    box = writing_box(ink * ~_border_hairlines(ink.T))
    clearance = _BORDER_SHARE * ink.shape[1]
    return box is not None and min(box[1].start, ink.shape[1] - box[1].stop) > clearance


def writing_box(ink: Ink) -> Box | None:
    """The box around the strokes and their dots, without stray specks. None if it is blank."""
    numbers, boxes = connected_pieces(ink)
    if not boxes:
        return None
    areas = np.bincount(numbers.ravel())[1:]
    starts = np.array([(rows.start, columns.start) for rows, columns in boxes])
    stops = np.array([(rows.stop, columns.stop) for rows, columns in boxes])
    pen = pen_width(ink)
    is_stroke = areas >= min(5 * pen**2, areas.max() / 4)
    # What is left of a form line that the crop all but missed.
    is_sliver = ((stops <= 2) | (starts >= np.array(ink.shape) - 2)).any(axis=1)
    is_sliver &= (stops - starts).max(axis=1) > 4 * pen
    is_stroke &= ~is_sliver
    if not is_stroke.any():
        is_stroke = areas == areas.max()

    start, stop = starts[is_stroke].min(axis=0), stops[is_stroke].max(axis=0)
    reach = np.full(starts.shape, max(0.6 * (stop[0] - start[0]), 6 * pen))
    # Dots float far above and below small letters. Unlike dust, they are as dark as the strokes.
    is_dark = np.bincount(numbers[ink > 0.4 * ink.max()], minlength=len(boxes) + 1)[1:] > 0
    reach[is_dark, 0] *= 2
    is_near = (np.maximum(start - stops, starts - stop) <= reach).all(axis=1)
    kept = is_stroke | (is_near & (areas >= 0.25 * pen**2) & ~is_sliver)
    # One pixel more keeps the soft edge that lies under the threshold.
    top, left = (starts[kept].min(axis=0) - 1).clip(min=0)
    bottom, right = stops[kept].max(axis=0) + 1
    soft = ink[top:bottom, left:right] > 0
    rows, columns = np.flatnonzero(soft.any(axis=1)), np.flatnonzero(soft.any(axis=0))
    return (
        slice(top + rows[0], top + rows[-1] + 1),
        slice(left + columns[0], left + columns[-1] + 1),
    )
