"""The edge of the ink as evenly spaced points, with its corners and straight runs.

Points are complex numbers in pixels, y upwards. All contours of a glyph share one array, because
numpy's cost per call would otherwise outweigh the arithmetic.
"""

from typing import cast

import contourpy
import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from glyphforge.core.frames import Ink

Points = NDArray[np.complex128]
Indices = NDArray[np.intp]

SPACING = 0.75  # pixels between points
_ROUNDED = 2  # points on either side of a corner that anti-aliasing has pulled inwards
_CORNER_TURN = np.radians(24)
_STRAIGHT_REACH = 5  # points on either side that must be in line
_STRAIGHT_TURN = np.radians(3)
_STRAIGHT_SAG = 0.16  # pixels
_SHORTEST_UPRIGHT, _SHORTEST_SLANTED = 10, 36  # points


@frozen(eq=False)
class Edge:
    """Closed contours laid end to end. `first` and `count` describe each point's contour."""

    points: Points
    first: Indices
    count: Indices

    def step(self, index: Indices, by: int | Indices) -> Indices:
        """The index `by` points further round the same contour."""
        first = self.first[index]
        stepped: Indices = first + np.mod(index - first + by, self.count[index])
        return stepped

    def distance(self, start: Indices, end: Indices) -> Indices:
        """Steps from `start` forwards to `end`."""
        return (end - start) % self.count[start]

    def around(self, reach: int) -> Indices:
        """Row `reach + k` holds the index k points on from each point."""
        return self.step(np.arange(len(self.points)), np.arange(-reach, reach + 1)[:, None])

    def spans(self, start: Indices, steps: Indices) -> tuple[Indices, Indices, Indices]:
        """The points of several spans, ends included: index, owning span, each span's offset."""
        owner = np.repeat(np.arange(len(start)), steps + 1)
        offsets = np.cumsum(steps + 1) - steps - 1
        return self.step(start[owner], np.arange(len(owner)) - offsets[owner]), owner, offsets


def unit(vectors: Points) -> Points:
    """The directions of `vectors`."""
    return vectors / np.maximum(np.abs(vectors), 1e-9)


def find_rings(ink: Ink, speck_area: float) -> list[Points]:
    """The half-ink contours that enclose more than `speck_area` pixels, ink on their left."""
    # A margin of paper closes the contours of ink that touches the border.
    lines = contourpy.contour_generator(z=np.pad(ink[::-1], 1), line_type="Separate").lines(127.5)
    contours = []
    for line in cast(list[NDArray[np.float64]], lines):
        ring = line[:, 0] + 1j * line[:, 1] - (0.5 + 0.5j)
        if abs(np.vdot(ring[:-1], ring[1:]).imag) / 2 > speck_area:
            along = np.concatenate([[0], np.abs(np.diff(ring)).cumsum()])
            count = max(round(along[-1] / SPACING), 12)
            contours.append(np.interp(np.arange(count) * (along[-1] / count), along, ring))
    return contours


def join_rings(contours: list[Points]) -> Edge:
    counts = np.array([len(contour) for contour in contours])
    firsts = counts.cumsum() - counts
    return Edge(np.concatenate(contours), firsts.repeat(counts), counts.repeat(counts))


def sharpen_corners(edge: Edge) -> tuple[Edge, Indices]:
    """The edge with the corners that anti-aliasing rounded restored, and their indices."""
    around = edge.around(6)
    near = dict(zip(range(-6, 7), edge.points[around], strict=True))
    turn = np.abs(np.angle((near[2] - near[0]) * (near[0] - near[-2]).conj()))
    peaks = (turn > turn[around[3:6]].max(0)) & (turn >= turn[around[7:10]].max(0))
    arriving, leaving = unit(near[-2] - near[-4]), unit(near[4] - near[2])
    whole_turn = np.abs(np.angle(leaving * arriving.conj()))
    # A circle turns three times as much over the longer reach; a corner has done its turning.
    abrupt = (turn > 0.54 * whole_turn) | (turn > np.radians(42))
    corners = np.flatnonzero(peaks & abrupt & (turn > _CORNER_TURN))

    before, after = near[-_ROUNDED][corners], near[_ROUNDED][corners]
    arriving, leaving = arriving[corners], leaving[corners]
    sine = (leaving * arriving.conj()).imag
    reach = ((after - before).conj() * leaving).imag / np.where(np.abs(sine) < 1e-6, 1e-6, sine)
    tips = before + arriving * reach
    # The sides of a hairline meet far away, where there is no ink.
    tips = np.where(np.abs(tips - near[0][corners]) < 1.5, tips, near[0][corners])
    points = edge.points.copy()
    points[corners] = tips
    points[edge.step(corners, -1)] = (before + tips) / 2
    points[edge.step(corners, 1)] = (after + tips) / 2
    return Edge(points, edge.first, edge.count), corners


def sag(edge: Edge, start: Indices, steps: Indices) -> NDArray[np.float64]:
    """How far each span strays from the line through its ends."""
    index, owner, offsets = edge.spans(start, steps)
    origin = edge.points[start]
    direction = unit(edge.points[edge.step(start, steps)] - origin)
    aside = ((edge.points[index] - origin[owner]) * direction[owner].conj()).imag
    return np.maximum.reduceat(np.abs(aside), offsets)


def straight_runs(edge: Edge, corners: Indices) -> tuple[Indices, Indices]:
    """Starts and ends of the long straight parts, also where they flow into curves."""
    around = edge.around(_STRAIGHT_REACH)
    behind, ahead = edge.points - edge.points[around[0]], edge.points[around[-1]] - edge.points
    flat = np.abs(np.angle(ahead * behind.conj())) < _STRAIGHT_TURN
    flat[around[1:-1, corners]] = False
    starts = np.flatnonzero(flat & ~flat[around[_STRAIGHT_REACH - 1]])
    ends = np.flatnonzero(flat & ~flat[around[_STRAIGHT_REACH + 1]])
    if not len(starts):
        return starts, ends
    # A run through its contour's first point ends at that contour's first end.
    following = np.searchsorted(ends, starts)
    wraps = np.append(edge.first[ends], -1)[following] != edge.first[starts]
    ends = ends[np.where(wraps, np.searchsorted(ends, edge.first[starts]), following)]
    steps = edge.distance(starts, ends)
    # Any gentle curve has short straight parts, but seldom exactly level or upright ones.
    chord = edge.points[ends] - edge.points[starts]
    upright = np.minimum(np.abs(chord.real), np.abs(chord.imag)) < 0.05
    long = steps >= np.where(upright, _SHORTEST_UPRIGHT, _SHORTEST_SLANTED)
    straight = long & (sag(edge, starts, steps) < np.minimum(_STRAIGHT_SAG, steps / 300))
    starts, ends = starts[straight], ends[straight]

    # The test above stops short of a corner: go the rest of the way.
    is_corner = np.zeros(len(flat), bool)
    is_corner[corners] = True
    reach = np.arange(_STRAIGHT_REACH + 3)[:, None]
    back = is_corner[edge.step(starts, -reach)].argmax(0)
    onward = is_corner[edge.step(ends, reach)].argmax(0)
    return edge.step(starts, -back), edge.step(ends, onward)
