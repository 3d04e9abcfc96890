"""Erase the printed boxes from scans of single characters.

One image cannot tell a box from the outside of 国. Its folder can: boxes are in most images.
"""

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.core.frames import Ink
from glyphforge.reading.scans.cleaning import writing_box

_FAINTEST = 24
# Shares of the image's side.
_BAND, _THICKEST, _SHORTEST, _WHOLE_SIDE = 0.18, 0.055, 0.62, 0.96
_SLOPES = sorted(np.linspace(-0.05, 0.05, 11), key=abs)


@frozen
class _Line:
    turns: int
    """The quarter turns that bring it to the top."""
    length: float
    below: NDArray[np.int64]
    """In each column, the first row that is clear of it."""


@frozen
class Edges:
    """The thin straight lines along the sides of one image."""

    lines: list[_Line]
    is_tight: bool
    """Whether the rest of the ink reaches the sides too."""


def _line_on_top(ink: Ink, turns: int) -> _Line | None:
    height, width = ink.shape
    band = ink[: max(4, round(_BAND * height))] > _FAINTEST
    if band.any(axis=0).mean() < _SHORTEST:
        return None
    columns, rows = np.arange(width), np.arange(len(band))[:, None]
    padded = np.pad(band, ((1, 1), (0, 0)))
    drifts = [np.rint(slope * (columns - width / 2)).astype(int) for slope in _SLOPES]
    levelled = [padded[(rows + drift + 1).clip(0, len(band) + 1), columns] for drift in drifts]
    best = int(np.argmax([each.mean(axis=1).max() for each in levelled]))
    lengths = ndimage.maximum_filter1d(levelled[best], 3, axis=0).mean(axis=1)
    if lengths.max() < _SHORTEST:
        return None
    first = int(np.argmax(lengths >= 0.95 * lengths.max()))
    covered = levelled[best].mean(axis=1) > 0.5 * lengths.max()
    stop = next((row for row in range(first + 2, len(band)) if not covered[row]), None)
    if stop is None or covered[max(0, first - 1) : stop].sum() > max(3, _THICKEST * height):
        return None
    return _Line(turns, float(lengths.max()), (stop + 1 + drifts[best]).clip(0, height - 1))


def _erased(ink: Ink, lines: Sequence[_Line]) -> Ink:
    """Without the lines and all that is beyond them, but for strokes that cross from within."""
    ink = ink.copy()
    for line in lines:
        view = np.rot90(ink, line.turns)
        outside = np.arange(len(view))[:, None] < line.below
        view[outside & (view[line.below, np.arange(view.shape[1])] <= _FAINTEST)] = 0
    return ink


def edges_of(ink: Ink) -> Edges:
    lines = [line for turns in range(4) if (line := _line_on_top(np.rot90(ink, turns), turns))]
    rest = _erased(ink, lines) > _FAINTEST
    return Edges(lines, sum(bool(np.rot90(rest, turns)[:2].any()) for turns in range(4)) >= 3)


def shortest_box_line(folder: Sequence[Edges]) -> float:
    """How long a line must be to count as a box's, as a share of its image's side."""
    if np.mean([each.is_tight for each in folder]) > 0.25:
        return np.inf
    if np.mean([len({line.turns % 2 for line in each.lines}) == 2 for each in folder]) < 0.7:
        return _WHOLE_SIDE
    return 0.9 * float(np.median([line.length for each in folder for line in each.lines]))


def without_box(ink: Ink, edges: Edges, shortest: float) -> Ink:
    """Also without specks, and what is left of a line that the crop all but missed."""
    rest = _erased(ink, [line for line in edges.lines if line.length >= shortest])
    kept = np.zeros_like(ink)
    if box := writing_box(rest):
        kept[box] = rest[box]
    return kept
