"""Undo a photo's perspective, the curl of its paper and its shade."""

from collections.abc import Callable
from itertools import pairwise, product
from typing import Self

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist

from glyphforge.apps.fonts.sheets import layout
from glyphforge.apps.fonts.sheets.layout import Points
from glyphforge.reading.scans.paper import Grey

_PATCH = 4.0  # millimetres of paper that count as flat
_SEARCH_PIXELS = 5  # a millimetre
_SEARCH_MARGIN = 12.0
# How paper bends: a usual shift and the distance over which it changes, for a curl and a crease.
_BENDS = ((4.0, 70.0), (0.25, 22.0))
_CORNER_ERROR, _MARK_ERROR = 0.5, 0.06
_NEAREST_WRITING = 3.0  # to a mark


@frozen
class Homography:
    matrix: NDArray[np.float64]

    @classmethod
    def fit(cls, source: Points, target: Points) -> Self:
        """The least-squares perspective map, solved about the points' middles for accuracy."""
        before, after = _centring(source), _centring(target)
        x, y = _homogeneous(source) @ before.T, _homogeneous(target) @ after.T
        rows = np.block([[x, 0 * x, -y[:, :1] * x], [0 * x, x, -y[:, 1:2] * x]])
        return cls(np.linalg.inv(after) @ np.linalg.svd(rows)[2][-1].reshape(3, 3) @ before)

    def __call__(self, points: Points) -> Points:
        mapped = _homogeneous(points) @ self.matrix.T
        return np.asarray(mapped[:, :2] / mapped[:, 2:])

    def inverse(self) -> "Homography":
        return Homography(np.asarray(np.linalg.inv(self.matrix), np.float64))


def _homogeneous(points: Points) -> Points:
    return np.column_stack([points, np.ones(len(points))])


def _centring(points: Points) -> NDArray[np.float64]:
    (x, y), spread = points.mean(axis=0), points.std(axis=0).mean()
    return np.asarray(np.array([[1, 0, -x], [0, 1, -y], [0, 0, spread]]) / spread)


def _pixels_per_mm(to_photo: Callable[[Points], Points], at: Points) -> float:
    origin, right, down = to_photo(at + np.array([(0, 0), (1, 0), (0, 1)]))
    return float(np.sqrt(abs(np.linalg.det([right - origin, down - origin]))))


def flattened(
    photo: Image.Image,
    to_photo: Callable[[Points], Points],
    start: Points,
    stop: Points,
    resolution: int,
) -> Image.Image:
    """The page from `start` to `stop`, at `resolution` pixels a millimetre."""
    size = np.rint((stop - start) * resolution).astype(int)
    # Sampling a much finer photo would skip thin lines.
    finer = _pixels_per_mm(to_photo, (start + stop) / 2) / resolution
    factor = int(np.clip(np.nan_to_num(finer) + 0.4, 1, 16))
    xs, ys = ([*range(0, side, round(_PATCH * resolution)), side] for side in size.tolist())
    nodes = np.array(list(product(xs, ys)))
    at = to_photo(start + nodes / resolution).reshape(len(xs), len(ys), 2) / factor
    mesh = [
        ((x0, y0, x1, y1), (*at[i, j], *at[i, j + 1], *at[i + 1, j + 1], *at[i + 1, j]))
        for (i, (x0, x1)), (j, (y0, y1)) in product(
            enumerate(pairwise(xs)), enumerate(pairwise(ys))
        )
    ]
    return photo.reduce(factor).transform(
        (xs[-1], ys[-1]), Image.Transform.MESH, mesh, Image.Resampling.BICUBIC, fillcolor=255
    )


def paper_of(picture: Image.Image, window: int) -> Grey:
    """The bare paper. Whatever is dark over more than `window` pixels counts as its shade."""
    return np.asarray(ndimage.grey_closing(ndimage.uniform_filter(picture, 3), size=window))


def without_shade(picture: Image.Image, window: int) -> Image.Image:
    grey, paper = np.asarray(picture), paper_of(picture, window)
    return Image.fromarray((grey * (np.float32(255) / paper.clip(min=1))).clip(0, 255).astype("u1"))


def _covariance(one: Points, other: Points) -> NDArray[np.float64]:
    squared = cdist(one, other, "sqeuclidean")
    return np.asarray(sum(shift**2 * np.exp(-squared / (2 * span**2)) for shift, span in _BENDS))


@frozen
class _Bend:
    """A Gaussian process: how far each point of the page is from where flat paper would have it."""

    points: Points
    shifts: Points
    errors: NDArray[np.float64]

    def _precision(self) -> NDArray[np.float64]:
        noisy = _covariance(self.points, self.points) + np.diag(self.errors**2)
        return np.asarray(np.linalg.inv(noisy), np.float64)

    def predict(self, points: Points) -> tuple[Points, NDArray[np.float64]]:
        """The shifts, and their standard deviations."""
        cross = _covariance(points, self.points)
        weights = cross @ self._precision()
        variance = sum(shift**2 for shift, _ in _BENDS) - (weights * cross).sum(axis=1)
        return weights @ self.shifts, np.sqrt(variance.clip(min=0))

    def surprises(self) -> NDArray[np.float64]:
        """How many standard deviations each shift is from what all the others predict."""
        precision = self._precision()
        return np.asarray(np.hypot(*(precision @ self.shifts).T) / np.sqrt(np.diag(precision)))


@frozen
class Surface:
    """The map from a page to its photo."""

    flat: Homography
    bend: _Bend
    marks_found: int

    def __call__(self, points: Points) -> Points:
        return self.flat(points + self.bend.predict(points)[0])


def _dots(photo: Image.Image, flat: Homography) -> Points:
    """Where lone round dots are, on a page that is taken to be flat."""
    start, stop = layout.marks()[0] - _SEARCH_MARGIN, layout.marks()[-1] + _SEARCH_MARGIN
    page = without_shade(flattened(photo, flat, start, stop, _SEARCH_PIXELS), 4 * _SEARCH_PIXELS)
    dark = ndimage.gaussian_filter(1 - np.asarray(page, np.float32) / 255, 0.4 * _SEARCH_PIXELS)
    is_peak = (dark == ndimage.maximum_filter(dark, 2 * _SEARCH_PIXELS - 1)) & (dark > 0.2)
    peaks = np.argwhere(is_peak[1:-1, 1:-1]) + 1

    def around(offsets: NDArray[np.float64]) -> NDArray[np.float32]:
        at = np.moveaxis(peaks[:, None] + offsets, 2, 0)
        return np.asarray(ndimage.map_coordinates(dark, at, order=1))

    turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = around(1.6 * _SEARCH_PIXELS * np.column_stack([np.sin(turns), np.cos(turns)]))
    peaks = peaks[ring.max(axis=1, initial=0) < 0.5 * dark[*peaks.T]]
    # The top of a parabola through each peak and its neighbours lies between pixels.
    before, after, middle = around(-np.eye(2)), around(np.eye(2)), dark[*peaks.T][:, None]
    exact = peaks + (after - before) / (2 * (2 * middle - before - after)).clip(min=1e-6)
    return np.asarray(start + (exact[:, ::-1] + 0.5) / _SEARCH_PIXELS)


def find_surface(photo: Image.Image, on_page: Points, in_photo: Points) -> Surface:
    """Start from the codes' corners, and follow the marks, always the most certain one next."""
    flat = Homography.fit(on_page, in_photo)
    dots, marks = _dots(photo, flat), layout.marks()
    corner_shifts = flat.inverse()(in_photo) - on_page
    shifts: dict[int, Points] = {}

    def bend() -> _Bend:
        errors = [_CORNER_ERROR] * len(on_page) + [_MARK_ERROR] * len(shifts)
        points = np.vstack([on_page, marks[list(shifts)]])
        return _Bend(points, np.vstack([corner_shifts, *shifts.values()]), np.array(errors))

    for _ in range(2):  # A mark that was missed may be found from its other side.
        waiting = [mark for mark in range(len(marks)) if mark not in shifts and len(dots)]
        while waiting:
            expected, doubts = bend().predict(marks[waiting])
            mark = waiting.pop(best := int(doubts.argmin()))
            misses = np.hypot(*(dots - marks[mark] - expected[best]).T)
            if misses.min() < min(0.5 + 3 * doubts[best], _NEAREST_WRITING):
                shifts[mark] = dots[misses.argmin()] - marks[mark]
        while shifts and (surprises := bend().surprises()[len(on_page) :]).max() > 6:
            del shifts[list(shifts)[surprises.argmax()]]
    return Surface(flat, bend(), len(shifts))
