"""Whether two parts of the source font are the same component."""

from functools import cached_property

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.apps.fonts.parts.junctions import Dissection
from glyphforge.apps.fonts.parts.registration import bent_onto
from glyphforge.apps.fonts.parts.shape import (
    SPACING,
    Edge,
    Flags,
    Floats,
    middle_and_size,
    stretched,
)

_GRID = 5
_DIRECTIONS = np.exp(0.5j * np.pi * np.arange(4))  # twice the angle, so that opposites agree
MARGIN = 50 + 50j
"""Added to a part's size, so that the box of one thin stroke is not all noise."""
_CLOSE, _FURTHEST = 31.0, 80.0
_SHORTEST_BAR = 14  # samples, on both its sides
_BANDS = 12
_SMALLEST_COUNTER = 50.0**2


def describe(edge: Edge, inside: Flags) -> tuple[NDArray[np.float32], Floats]:
    """For each row of `inside`, the directions of those samples on a soft grid in their box.

    The descriptions have length 1. The boxes' widths and heights come with them, as logarithms.
    """
    where = np.stack([edge.points.real, edge.points.imag]).astype(np.float32)[:, None]
    low = np.where(inside, where, np.inf).min(axis=2, keepdims=True)
    high = np.where(inside, where, -np.inf).max(axis=2, keepdims=True)
    sizes = high - low + MARGIN.real
    cells = (where - (low + high) / 2) * (_GRID / sizes)
    centres = np.arange(_GRID, dtype=np.float32)[:, None] - (_GRID - 1) / 2
    across, up = np.maximum(1 - np.abs(cells[:, :, None] - centres) / 1.2, 0)
    directions = np.maximum((edge.normals**2 / _DIRECTIONS[:, None]).real, 0).astype(np.float32)
    rows = (up * inside[:, None])[:, :, None] * directions
    grid = rows.reshape(len(inside), -1, len(edge)) @ across.transpose(0, 2, 1)
    roots = np.sqrt(grid.reshape(len(inside), -1))
    return roots / np.linalg.norm(roots, axis=1, keepdims=True), np.log(sizes[:, :, 0].T)


def ratio(size: complex, other: complex) -> complex:
    return complex(size.real / other.real, size.imag / other.imag)


def in_one_box(one: Edge, other: Edge) -> tuple[Edge, Edge, float]:
    """Both edges, centred and stretched to their mean size, and that size's longer side."""
    boxes = [middle_and_size(edge.points) for edge in (one, other)]
    size = (boxes[0][1] + boxes[1][1]) / 2 + MARGIN
    first, second = (
        edge.at(stretched(edge.points - middle, ratio(size, own + MARGIN)))
        for edge, (middle, own) in zip((one, other), boxes, strict=True)
    )
    return first, second, max(size.real, size.imag)


def separation(one: Edge, other: Edge) -> float:
    """The furthest that either edge strays from the other.

    Two samples are forgiven, since a stroke's end is hidden in one glyph and shows in another.
    """
    squares = one.squared_distances(other, facing=25)
    return float(max(np.sort(squares.min(axis=axis))[-3:][0] for axis in (0, 1)) ** 0.5)


def _strokes_crossed(edge: Edge) -> Floats:
    """How many strokes an upright line meets in each column, and a level one in each row."""
    middle, size = middle_and_size(edge.points)
    counts = []
    for axis, other in ((np.real, np.imag), (np.imag, np.real)):
        width = axis(size + MARGIN) / _BANDS
        bands = (axis(edge.points - middle) / width + _BANDS / 2).astype(int)
        counts.append(np.bincount(bands, np.abs(other(edge.normals)), _BANDS) * SPACING / 2 / width)
    return np.asarray(ndimage.uniform_filter1d(np.array(counts), 2, mode="constant"))


def _bars(edge: Edge) -> Floats:
    """The lengths of its long level strokes, from the lowest up."""
    tops = edge[edge.normals.imag > 0.97]
    if len(tops) < 8:
        return np.zeros(0)
    heights = (tops.points * np.exp(-1j * np.median(np.angle(tops.normals / 1j)))).imag
    order = np.argsort(heights)
    starts = np.flatnonzero(np.diff(heights[order], prepend=-np.inf) > 22)
    x = tops.points.real[order]
    lengths = np.maximum.reduceat(x, starts) - np.minimum.reduceat(x, starts)
    filled = np.diff(starts, append=len(x)) * SPACING > 0.5 * lengths
    return np.asarray(lengths[filled & (lengths > 0.4 * np.ptp(edge.points.real))])


def _swaps_bars(one: Floats, other: Floats) -> bool:
    """As 土 and 士 do, or 未 and 末."""
    if len(one) != len(other):
        return False
    first, second = np.diff(np.log(one)), np.diff(np.log(other))
    return bool((np.abs(first - second) > np.where(first * second < 0.002, 0.09, 0.25)).any())


def tilts_a_bar(one: Edge, other: Edge) -> bool:
    """A level stroke of one slopes in the other, as in 天 and 夭, or 干 and 千."""
    level = one[np.abs(one.normals.imag) > 0.985]
    if len(level) < _SHORTEST_BAR:
        return False
    slopes = np.angle(-(level.normals**2)) / 2
    level = level[np.abs(slopes - np.median(slopes)) < np.radians(2)]
    partners = other.normals[level.squared_distances(other, facing=25).argmin(axis=1)]
    tilts = np.angle(partners / (level.normals + 1e-9))
    # Only a rise counts, since that is how both a sweep and a flick slope.
    return bool(((tilts > np.radians(4.5)) & (tilts < np.radians(25))).sum() >= _SHORTEST_BAR)


@frozen(slots=False, eq=False)
class Component:
    """A part of a source glyph, with what tells it from its look-alikes."""

    glyph: Dissection
    part: int
    edge: Edge

    @classmethod
    def of(cls, glyph: Dissection, part: int) -> "Component":
        return cls(glyph, part, glyph.edge_of(part))

    @cached_property
    def _marks(self) -> tuple[int, Floats, Floats]:
        counters = np.count_nonzero(self.glyph.take(self.part).shape.areas < -_SMALLEST_COUNTER)
        return int(counters), _strokes_crossed(self.edge), _bars(self.edge)

    def same_as(self, other: "Component") -> bool:
        """Each has the other's strokes and counters, and its bars in the same order of length."""
        first, second, side = in_one_box(self.edge, other.edge)
        if (apart := separation(first, second)) > np.clip(0.13 * side, _CLOSE, _FURTHEST):
            return False
        (counters, crossed, bars), (its_counters, its_crossed, its_bars) = self._marks, other._marks
        both = np.array([crossed, its_crossed])
        surplus = both - ndimage.maximum_filter1d(both[::-1], 3)
        if counters != its_counters or surplus.max() > 0.75 or _swaps_bars(bars, its_bars):
            return False
        # Other proportions go away with a smooth bend. Another stroke does not.
        if apart > _CLOSE:
            first = bent_onto(first, second, (36, 20))
            apart = separation(first, second)
        return apart <= _CLOSE and not (tilts_a_bar(first, second) or tilts_a_bar(second, first))
