"""Fit lines and cubic curves to an edge.

Every span between two knots is fitted at once; those that miss are split, and fitted in the next
round. Spans that meet at a smooth knot share its tangent.
"""

import numpy as np
from numpy.typing import NDArray

from glyphforge.apps.fonts.tracing.edges import (
    SPACING,
    Edge,
    Indices,
    Points,
    sag,
    straight_runs,
    unit,
)

_TOLERANCE = 0.4  # pixels
_LINE_TOLERANCE = 0.3
_SHORTEST_SPLIT = 4  # points


def fit_contours(edge: Edge, corners: Indices) -> list[list[list[complex]]]:
    """Per contour its segments: a line's end point, or a curve's handles and end point."""
    around = edge.points[edge.around(3)]
    tangents = unit(around[4:].sum(0) - around[:3].sum(0))
    is_corner = np.zeros(len(tangents), bool)
    is_corner[corners] = True

    # Where one line joins two corners, a shorter straight run would only break it up.
    start, steps = _spans_between(edge, corners)
    whole = is_corner[start] & is_corner[edge.step(start, steps)]
    whole &= sag(edge, start, steps) < _LINE_TOLERANCE
    line_start, line_end = straight_runs(edge, corners)
    needed = ~np.isin(edge.step(line_start, 1), edge.spans(start[whole], steps[whole])[0])
    line_start, line_end = line_start[needed], line_end[needed]
    for knot in (line_start, line_end):
        tangents[knot] = unit(edge.points[line_end] - edge.points[line_start])
    start, steps = _spans_between(edge, np.concatenate([corners, line_start, line_end]))

    end = edge.step(start, steps)
    # Elsewhere a line would put a kink in a smooth edge.
    may_be_line = (is_corner[start] & is_corner[end]) | np.isin(start, line_start)
    is_line = may_be_line & (sag(edge, start, steps) < _LINE_TOLERANCE)
    segments = {
        index: [point]
        for index, point in zip(
            start[is_line].tolist(), edge.points[end[is_line]].tolist(), strict=True
        )
    }

    start, steps = start[~is_line], steps[~is_line]
    while len(start):
        curves, error, worst = _fit_cubics(edge, tangents, is_corner, start, steps)
        done = (error < _TOLERANCE) | (steps < _SHORTEST_SPLIT)
        segments.update(zip(start[done].tolist(), curves[done].tolist(), strict=True))
        start, steps = start[~done], steps[~done]
        margin = np.maximum(steps // 3, 2)
        cut = np.clip(worst[~done], margin, steps - margin)
        start = np.concatenate([start, edge.step(start, cut)])
        steps = np.concatenate([cut, steps - cut])

    contours: dict[int, list[list[complex]]] = {}
    for index in sorted(segments):
        contours.setdefault(int(edge.first[index]), []).append(segments[index])
    return list(contours.values())


def _spans_between(edge: Edge, knots: Indices) -> tuple[Indices, Indices]:
    """Start and length of the span after each knot. A contour with too few gets its extremes."""
    firsts = np.unique(edge.first)
    knots = np.unique(knots)
    for first in firsts[np.bincount(edge.first[knots], minlength=firsts[-1] + 1)[firsts] < 2]:
        heights = edge.points[first : first + edge.count[first]].imag
        knots = np.union1d(knots, first + np.array([heights.argmin(), heights.argmax()]))
    contour = edge.first[knots]
    is_last = contour != np.append(contour[1:], -1)
    following = np.where(is_last, knots[np.searchsorted(knots, contour)], np.roll(knots, -1))
    return knots, edge.distance(knots, following)


def _fit_cubics(
    edge: Edge, tangents: Points, is_corner: NDArray[np.bool_], start: Indices, steps: Indices
) -> tuple[Points, NDArray[np.float64], Indices]:
    """Each span's best cubic (handles and end), its largest error and the step where that is.

    The four unknowns are the handles' offsets along and across the end tangents. Distance along
    the edge counts for little, so points slide to their place on the curve in two rounds.
    """
    index, owner, offsets = edge.spans(start, steps)
    end = edge.step(start, steps)
    origin, chord = edge.points[start], edge.points[end] - edge.points[start]
    inward = np.minimum(steps, 3)
    leaving = unit(edge.points[edge.step(start, inward)] - origin)
    returning = unit(edge.points[edge.step(end, -inward)] - edge.points[end])
    leaving = np.where(is_corner[start], leaving, tangents[start])
    returning = np.where(is_corner[end], returning, -tangents[end])

    # A weak pull to handles a third as long as the span keeps short spans well posed. A strong
    # one holds a smooth knot's handle on its tangent.
    length = steps * SPACING
    pull = np.full((len(start), 4), 0.003)
    pull[:, 1] = np.where(is_corner[start], 0.02, 1e6)
    pull[:, 3] = np.where(is_corner[end], 0.02, 1e6)
    usual = length[:, None] * np.array([1 / 3, 0, 1 / 3, 0])

    target, chords = edge.points[index] - origin[owner], chord[owner]
    to_local = tangents[index].conj()
    to_local[offsets], to_local[offsets + steps] = 0, 0
    first_axis, second_axis = leaving[owner] * to_local, returning[owner] * to_local
    position = np.arange(len(index)) - offsets[owner]
    t = position / steps[owner]
    for slide_weight in (0.15, 0.05):
        b1, b2 = 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t)
        first, second = b1 * first_axis, b2 * second_axis
        wanted = (target - (b2 + t * t * t) * chords) * to_local
        rows = np.stack([first, 1j * first, second, 1j * second, wanted])
        along, across = slide_weight * rows.real, np.ascontiguousarray(rows.imag)
        products = along[:4, None] * along + across[:4, None] * across
        sums = np.add.reduceat(products, offsets, axis=2).transpose(2, 0, 1)
        matrix = sums[..., :4] + pull[:, None] * np.eye(4)
        solved = np.linalg.solve(matrix, (sums[..., 4] + pull * usual)[..., None])[..., 0]
        # A handle that points backwards or overshoots would make a loop.
        reach = np.clip(solved[:, ::2], 0.08 * length[:, None], 0.8 * length[:, None])
        handle1 = (reach[:, 0] + 1j * solved[:, 1]) * leaving
        handle2 = (reach[:, 1] + 1j * solved[:, 3]) * returning + chord

        c1, c2 = 3 * handle1[owner], 3 * (handle2 - 2 * handle1)[owner]
        c3 = chords - c1 - c2
        velocity = (3 * c3 * t + 2 * c2) * t + c1
        miss = ((c3 * t + c2) * t + c1) * t - target
        t = np.clip(t - (miss * velocity.conj()).real / (np.abs(velocity) ** 2 + 1e-9), 0, 1)

    errors = np.abs(((c3 * t + c2) * t + c1) * t - target)
    error = np.maximum.reduceat(errors, offsets)
    worst = np.maximum.reduceat(position * (errors == error[owner]), offsets)
    return origin[:, None] + np.stack([handle1, handle2, chord], axis=1), error, worst
