"""Closed Bézier contours as arrays, in the designer's own kind of curve."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pathops
from attrs import evolve, frozen
from numpy.typing import NDArray

Points = NDArray[np.complex128]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

SPACING = 14.0
"""The distance between the samples of an `Edge`."""
SPECK = 15.0**2
LINE, QUADRATIC, CUBIC = 1, 2, 3
_STEPS = 5
_T = np.linspace(0, 1, _STEPS + 1)
_U = 1 - _T
# By degree, the weights of a segment's four points at each step along it.
_WEIGHTS = np.array(
    [
        [0 * _T] * 4,
        [_U, 0 * _T, 0 * _T, _T],
        [_U**2, _U * _T, _U * _T, _T**2],
        [_U**3, 3 * _U**2 * _T, 3 * _U * _T**2, _T**3],
    ]
)


def unit(vectors: Points) -> Points:
    return vectors / np.maximum(np.abs(vectors), 1e-9)


def dot(one: Any, other: Any) -> Floats:
    return np.asarray(one.real * other.real + one.imag * other.imag)


def stretched(points: Any, scale: complex) -> Points:
    """x times the real part of `scale`, and y times its imaginary part."""
    return np.asarray(points.real * scale.real + 1j * (points.imag * scale.imag))


def middle_and_size(points: Points) -> tuple[complex, complex]:
    """Of the box around the points."""
    low = complex(points.real.min(), points.imag.min())
    high = complex(points.real.max(), points.imag.max())
    return (low + high) / 2, high - low


@frozen
class Edge:
    """Evenly spaced samples of an outline, with normals that point out of the ink."""

    points: Points
    normals: Points

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: Any) -> "Edge":
        return Edge(self.points[chosen], self.normals[chosen])

    def at(self, points: Points) -> "Edge":
        return Edge(points, self.normals)

    def squared_distances(self, other: "Edge", facing: float = 45.0) -> NDArray[np.float32]:
        """Between all pairs. Normals at a right angle add as much as 1.4 times `facing` would."""
        # |a - b|² is |a|² + |b|² - 2ab, which six columns give in one matrix product.
        one, two = (np.empty((len(edge), 3), np.complex64) for edge in (self, other))
        one[:, 0], one[:, 1] = self.points, facing * self.normals
        two[:, 0], two[:, 1] = -2 * other.points, -2 * facing * other.normals
        one[:, 2] = np.abs(self.points) ** 2 + (2 * facing**2 + 1j)
        two[:, 2] = 1 + 1j * np.abs(other.points) ** 2
        return one.view(np.float32) @ two.view(np.float32).T


@frozen(slots=False, eq=False)
class Shape:
    """Segments in contour order, with the ink on their left.

    A row of `curves` is a start, two handles and an end. A quadratic curve has its one handle
    twice, and a line has its ends as handles.
    """

    curves: Points
    degrees: Indices
    contours: Indices
    """The number of each segment's contour, rising from 0."""

    @classmethod
    def drawn_by(cls, draw: Callable[[Any], object]) -> Self:
        """What `draw` draws with a fontTools pen, without overlaps."""
        path = pathops.Path()
        draw(path.getPen())
        try:
            joined = pathops.simplify(path)
        except pathops.PathOpsError:
            joined = path  # Overlaps still render correctly.
        # Skia tidies points away, so a path that had no overlap is taken as it was drawn.
        if len(joined) == len(path) and abs(joined.area - path.area) < 1e-5 * path.area:
            joined = path
            if path.clockwise:
                path.reverse()
        return cls._of_path(joined)

    @classmethod
    def _of_path(cls, path: pathops.Path) -> Self:
        rows: list[tuple[complex, complex, complex, complex]] = []
        labels: list[tuple[int, int]] = []
        start = here = 0j
        contour = -1
        for verb, pairs in path:
            points = [complex(*pair) for pair in pairs] or [start]
            end = points[-1]
            if verb == pathops.PathVerb.MOVE:
                start, contour = end, contour + 1
            elif len(points) > 1 or end != here:
                handles = (points[0], points[-2]) if len(points) > 1 else (here, end)
                rows.append((here, *handles, end))
                labels.append((len(points), contour))
            here = end
        degrees, contours = np.array(labels, np.intp).reshape(-1, 2).T
        curves = np.array(rows, complex).reshape(-1, 4)
        return cls(curves, degrees, np.unique(contours, return_inverse=True)[1])

    @classmethod
    def together(cls, shapes: Sequence["Shape"]) -> Self:
        before = np.cumsum([0, *(len(shape.firsts) for shape in shapes)])
        return cls(
            np.concatenate([shape.curves for shape in shapes]),
            np.concatenate([shape.degrees for shape in shapes]),
            np.concatenate([shape.contours + n for shape, n in zip(shapes, before, strict=False)]),
        )

    def __len__(self) -> int:
        return len(self.curves)

    def only(self, segments: Flags) -> "Shape":
        """Some whole contours."""
        contours = np.unique(self.contours[segments], return_inverse=True)[1]
        return Shape(self.curves[segments], self.degrees[segments], contours)

    def moved(self, scale: complex, shift: complex) -> "Shape":
        return evolve(self, curves=stretched(self.curves, scale) + shift)

    def reshaped(self, curves: Points) -> "Shape":
        """With other starts and handles. Ends follow starts, and implied points stay implied."""
        curves, implied = curves.copy(), self.implied
        curves[implied, 0] = (curves[self.previous[implied], 2] + curves[implied, 1]) / 2
        curves[:, 3] = curves[self.following, 0]
        lines = self.degrees == LINE
        curves[lines, 1:3] = curves[lines][:, [0, 3]]
        return evolve(self, curves=curves)

    def draw(self, pen: Any) -> None:
        rows = np.stack([self.curves.real, self.curves.imag], axis=-1).tolist()
        for first, last in zip(self.firsts.tolist(), self.lasts.tolist(), strict=True):
            pen.moveTo(tuple(rows[first][0]))
            for row, degree in zip(rows[first : last + 1], self.degrees[first:], strict=False):
                method = (pen.lineTo, pen.qCurveTo, pen.curveTo)[degree - 1]
                method(*map(tuple, row[4 - degree :]))
            pen.closePath()

    @cached_property
    def firsts(self) -> Indices:
        """Each contour's first segment."""
        return np.flatnonzero(np.diff(self.contours, prepend=-1))

    @cached_property
    def lasts(self) -> Indices:
        return np.asarray(np.append(self.firsts, len(self))[1:] - 1)

    @cached_property
    def following(self) -> Indices:
        following = np.arange(1, len(self) + 1)
        following[self.lasts] = self.firsts
        return following

    @cached_property
    def previous(self) -> Indices:
        return np.argsort(self.following)

    @cached_property
    def implied(self) -> Flags:
        """The starts that TrueType does not store, since they lie halfway between two handles."""
        quadratic = self.degrees == QUADRATIC
        halfway = (self.curves[self.previous, 2] + self.curves[:, 1]) / 2
        is_halfway: Flags = np.abs(halfway - self.curves[:, 0]) < 0.01
        is_halfway &= quadratic & quadratic[self.previous]
        return is_halfway

    @cached_property
    def headings(self) -> tuple[Points, Points]:
        """The direction in which each segment starts, and that in which it ends."""
        start, first, second, end = self.curves.T
        nudge = 1e-6 * (end - start)  # A handle may lie on its point.
        return unit(first - start + nudge), unit(end - second + nudge)

    @cached_property
    def flattened(self) -> Points:
        """A row of points along each segment, with both its ends."""
        return np.asarray((self.curves[:, :, None] * _WEIGHTS[self.degrees]).sum(axis=1))

    @cached_property
    def _polyline(self) -> tuple[Floats, Points]:
        steps = np.abs(np.diff(self.flattened, prepend=self.flattened[:, :1]))
        return np.cumsum(steps + 1e-9), self.flattened.ravel()

    @cached_property
    def arcs(self) -> Floats:
        """How far along the whole outline each segment starts, and lastly its whole length."""
        along = self._polyline[0]
        return np.append(along[:: _STEPS + 1], along[-1:])

    @cached_property
    def perimeters(self) -> Floats:
        return self.arcs[self.lasts + 1] - self.arcs[self.firsts]

    @cached_property
    def areas(self) -> Floats:
        """Of each contour. A hole's is negative."""
        crosses = (self.flattened[:, :-1].conj() * self.flattened[:, 1:]).imag.sum(axis=1)
        return np.bincount(self.contours, crosses) / 2

    @property
    def topology(self) -> tuple[int, int]:
        """Its numbers of islands of ink and of holes, less specks."""
        return int((self.areas > SPECK).sum()), int((self.areas < -SPECK).sum())

    @cached_property
    def stem(self) -> float:
        """The mean width of its strokes."""
        return float(2 * self.areas.sum() / self.perimeters.sum())

    def along(self, contours: Indices, arcs: Floats) -> Points:
        """The points at these distances along the outline, going round their own contours."""
        start = self.arcs[self.firsts[contours]]
        wrapped = start + (arcs - start) % self.perimeters[contours]
        return np.asarray(np.interp(wrapped, *self._polyline))

    def sampled(self) -> tuple[Edge, Indices]:
        """Its edge, and the segment that each sample lies on."""
        arcs = np.arange(SPACING / 2, self.arcs[-1], SPACING)
        segments = np.searchsorted(self.arcs, arcs) - 1
        before, here, after = self.along(self.contours[segments], arcs + np.array([[-4], [0], [4]]))
        return Edge(here, -1j * unit(after - before)), segments

    def crossings(self, origin: complex, heading: complex) -> tuple[Floats, Indices, Flags]:
        """Where a line meets the outline: how far on, in which segment, and if it enters ink."""
        seen = (self.flattened - origin) / heading
        left = seen.imag > 0
        segments, steps = np.nonzero(left[:, :-1] != left[:, 1:])
        before, after = seen[segments, steps], seen[segments, steps + 1]
        share = before.imag / (before.imag - after.imag)
        return before.real + share * (after - before).real, segments, left[segments, steps]
