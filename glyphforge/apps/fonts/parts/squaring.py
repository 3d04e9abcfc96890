"""Keeping level and upright edges so, while an outline is bent."""

from collections.abc import Sequence

import numpy as np

from glyphforge.apps.fonts.parts.shape import LINE, Points, Shape

_NEARLY, _EXACTLY = np.sin(np.radians([6, 0.6]))
_FURTHEST = 14.0


def squared_axes(drawn: Sequence[Shape]) -> list[complex]:
    """1 if the designer's nearly level edges are level, and 1j if the same holds of uprights."""
    normals = np.concatenate([shape.sampled()[0].normals for shape in drawn])
    slopes = {axis: np.abs((normals / axis).real) for axis in (1 + 0j, 1j)}
    return [axis for axis, s in slopes.items() if (s < _EXACTLY).sum() > 0.6 * (s < _NEARLY).sum()]


def squared(curves: Points, before: Shape, axes: Sequence[complex]) -> Points:
    """The bent `curves` of a shape, with the points that lay on one true line on one again."""
    for axis in axes:
        now, heights = curves / axis, (before.curves / axis).imag.round(2)
        for height in np.unique(
            heights[(before.degrees == LINE) & (np.ptp(heights, axis=1) == 0), 0]
        ):
            line = heights == height
            lift = now[line].imag.mean() - now[line].imag
            if np.abs(lift).max() < _FURTHEST:
                now[line] += 1j * lift
        curves = now * axis
    return curves


def squared_run(curves: Points, drawn: Points, *, pinned: bool) -> Points:
    """The same for an open run of curves that was bent from `drawn`. `pinned` holds its ends."""
    points, before = curves.ravel().copy(), drawn.ravel()
    for now, then in ((points.real, before.real), (points.imag, before.imag)):
        runs = np.cumsum(np.abs(np.diff(then, prepend=then[0])) > 0.01)
        means = np.bincount(runs, now) / np.bincount(runs)
        if pinned:
            means[[0, -1]] = now[[0, -1]]
        ends = now[[0, -1]]
        now[:] = np.where(np.abs(means[runs] - now) < _FURTHEST / 2, means[runs], now)
        if pinned:
            now[[0, -1]] = ends
    return points.reshape(-1, 4)
