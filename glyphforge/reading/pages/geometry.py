"""Where each line lies on its page image, with what its file leaves out filled in."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.reading.pages.layout import Points, TextLine, box_around

Path2D = NDArray[np.float64]
"""Rows of x and y, in pixels."""

_ABOVE_BASELINE = 0.7  # of a line's height
_BODY = 0.3  # of a line's height: the band over the baseline that nearly every letter crosses
_MOST_LETTERS_HIGH = 4  # a line's height, in its letters' mean width
_SHORTEST = 2  # pixels


@frozen(eq=False)
class LineShape:
    polygon: Path2D
    baseline: Path2D
    """It runs from the left of the upright line to its right."""
    height: float

    @property
    def axes(self) -> Path2D:
        return _axes(self.baseline)

    @property
    def body(self) -> Path2D:
        return _band(self.baseline, _BODY * self.height, 0)

    def grid(self, margin: float, end_margin: float) -> Path2D:
        """For each pixel of the levelled line, its row and column on the page.

        The line is turned by its baseline's slope, and each column is moved to take out the bends.
        """
        baseline, polygon = (each @ self.axes.T for each in (self.baseline, self.polygon))
        baseline = baseline[baseline[:, 0].argsort()]
        along = np.arange(
            np.floor(polygon[:, 0].min() - end_margin), polygon[:, 0].max() + end_margin
        )
        level = np.interp(along, *baseline.T)
        level = ndimage.uniform_filter1d(level, round(2 * self.height) + 1, mode="nearest")
        depths = polygon[:, 1] - np.interp(polygon[:, 0], along, level)
        down = np.arange(np.floor(depths.min() - margin), depths.max() + margin)[:, None] + level
        (right_x, right_y), (down_x, down_y) = self.axes
        return np.stack([along * right_y + down * down_y, along * right_x + down * down_x])


def _axes(baseline: Path2D) -> Path2D:
    """The line's right and down, as directions on the page."""
    x, y = (baseline[-1] - baseline[0]) / _length(baseline)
    return np.array([[x, y], [-y, x]])


def _length(baseline: Path2D) -> float:
    return float(np.hypot(*(baseline[-1] - baseline[0]))) if len(baseline) else 0.0


def _band(baseline: Path2D, above: float, below: float) -> Path2D:
    down = _axes(baseline)[1]
    return np.concatenate([baseline - above * down, (baseline + below * down)[::-1]])


def _moments(polygon: Path2D) -> tuple[float, float, Path2D]:
    """Its area, the slope of its long axis against the level, and its centre."""
    (x, y), (next_x, next_y) = polygon.T, np.roll(polygon, -1, axis=0).T
    cross = x * next_y - next_x * y
    if abs(area := cross.sum() / 2) < _SHORTEST**2:
        return 0.0, 0.0, np.zeros(2)
    centre = (polygon + np.roll(polygon, -1, axis=0)).T @ cross / (6 * area)
    xx = (x**2 + x * next_x + next_x**2) @ cross / (12 * area) - centre[0] ** 2
    xy = (x * next_y + 2 * x * y + 2 * next_x * next_y + next_x * y) @ cross / (24 * area)
    return abs(area), (xy - centre[0] * centre[1]) / max(xx, 1e-9), centre


def _lies_apart(baseline: Path2D, polygon: Path2D) -> bool:
    """Some programs write 0 for a baseline that they do not know."""
    middle = baseline.mean(axis=0)
    gap = np.abs(middle - middle.clip(polygon.min(axis=0), polygon.max(axis=0))).max()
    return bool(gap > np.ptp(polygon, axis=0).min() / 2)


def _guessed_baseline(polygon: Path2D) -> Path2D:
    area, slope, centre = _moments(polygon)
    ends = np.array([polygon[:, 0].min(), polygon[:, 0].max()])
    height = area / np.ptp(ends)
    if np.ptp(ends) < 3 * height:  # the outline of one word says little about its slope
        slope = 0.0
    middle = centre[1] + slope * (ends - centre[0])
    return np.stack([ends, middle + (_ABOVE_BASELINE - 0.5) * height], axis=1)


def _guessed_height(baseline: Path2D, others: Sequence[Path2D], letters: int) -> float:
    """The distance to the next line, unless that is far for letters of this width."""
    axes = _axes(baseline)
    own, distances = baseline @ axes.T, [_MOST_LETTERS_HIGH * _length(baseline) / (letters or 20)]
    for other in (each @ axes.T for each in others if each is not baseline):
        start, stop = max(own[0, 0], other[:, 0].min()), min(own[-1, 0], other[:, 0].max())
        if stop > start:
            rows = (np.interp((start + stop) / 2, *e[e[:, 0].argsort()].T) for e in (own, other))
            distances.append(abs(np.subtract(*rows)))
    return float(min(each for each in distances if each > distances[0] / 5))


def _upright(baseline: Path2D, polygon: Path2D, most_run_right: bool) -> Path2D:
    """A baseline that runs leftwards is an upside-down line's, or was drawn as Arabic is read."""
    right, down = _axes(baseline)
    if right[0] > -0.5:
        return baseline
    area, _, centre = _moments(polygon)
    is_upside_down = most_run_right and area and (centre - baseline.mean(axis=0)) @ down < 0
    return baseline if is_upside_down else baseline[::-1]


def line_shapes(
    lines: Sequence[TextLine], scale: Path2D, size: Sequence[int]
) -> list[LineShape | None]:
    """None for a line that has no place on an image of this width and height."""

    def on_image(points: Points) -> Path2D:
        return np.asarray(np.reshape(points, (-1, 2)) * scale).clip(0, size)

    baselines = [on_image(line.baseline) for line in lines]
    drawn = [each for each in baselines if _length(each) >= _SHORTEST]
    most_run_right = 2 * sum(each[-1, 0] > each[0, 0] for each in drawn) > len(drawn)
    shapes: list[LineShape | None] = []
    for line, baseline in zip(lines, baselines, strict=True):
        polygon = on_image(box_around(line.polygon) if len(line.polygon) == 2 else line.polygon)
        area, has_baseline = _moments(polygon)[0], _length(baseline) >= _SHORTEST
        if not area and not has_baseline:
            shapes.append(None)
        elif not area:
            height = _guessed_height(baseline, drawn, len(line.text))
            baseline = _upright(baseline, polygon, most_run_right)
            polygon = _band(baseline, _ABOVE_BASELINE * height, (1 - _ABOVE_BASELINE) * height)
            shapes.append(LineShape(polygon, baseline, height))
        else:
            if not has_baseline or _lies_apart(baseline, polygon):
                baseline = _guessed_baseline(polygon)
            baseline = _upright(baseline, polygon, most_run_right)
            shapes.append(LineShape(polygon, baseline, area / np.ptp(polygon @ _axes(baseline)[0])))
    return shapes
