"""Setting parts beside each other: apart where the source keeps them so, and joined where not."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from attrs import frozen
from scipy.spatial import KDTree

from glyphforge.apps.fonts.parts.junctions import HARMLESS_END, Fragment
from glyphforge.apps.fonts.parts.shape import LINE, Edge, Points, Shape, dot, middle_and_size, unit

_CLEARANCE = 9.0
_NEAR = 17.0
REACH_OF_JOIN = 62.0
_NUDGE = 7.0
_LONGEST_EXTENSION = 42.0
_BURIED = 5.0


def _plane(points: Points) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=1)


@frozen
class Collision:
    parts: tuple[int, int]
    points: Points


def collisions(edges: Sequence[Edge], joins: Sequence[tuple[int, int, complex]]) -> list[Collision]:
    """Where two parts touch or nearly do, away from the places where the source joins them."""
    owners = np.repeat(np.arange(len(edges)), [len(edge) for edge in edges])
    points = np.concatenate([edge.points for edge in edges])
    normals = np.concatenate([edge.normals for edge in edges])
    first, second = KDTree(_plane(points)).query_pairs(_NEAR, output_type="ndarray").T
    gaps = points[second] - points[first]
    apart = np.maximum(dot(gaps, normals[first]), -dot(gaps, normals[second]))
    close = (owners[first] != owners[second]) & (apart < _CLEARANCE)
    first, second = first[close], second[close]
    found = []
    for one, other in combinations(range(len(edges)), 2) if len(first) else ():
        touching = points[first[(owners[first] == one) & (owners[second] == other)]]
        for *pair, place in joins:
            if {*pair} == {one, other}:
                touching = touching[np.abs(touching - place) > REACH_OF_JOIN]
        if len(touching):
            found.append(Collision((one, other), touching))
    return found


def way_apart(collision: Collision, one: Edge, other: Edge) -> tuple[complex, complex]:
    """The place of a collision, and the way from `other` to `one` there, as the source has them."""
    place = np.sort_complex(collision.points)[len(collision.points) // 2]
    here, there = (
        edge.points[np.argsort(np.abs(edge.points - place))[:6]] for edge in (one, other)
    )
    return complex(place), complex(unit(here.mean() - there.mean()))


def drawn_back(edge: Edge, place: complex, way: complex) -> tuple[complex, complex]:
    """A scale and a shift that move a part's ink at `place` a little, and its far side not."""
    middle, size = middle_and_size(edge.points)
    scales, shifts = [], []
    for axis in (np.real, np.imag):
        step = _NUDGE * axis(way)
        far_side = axis(middle) + np.sign(step) * axis(size) / 2
        lever = axis(place) - far_side
        gain = step / lever if abs(lever) > 130 else 0.0
        scales.append(1 + gain)
        shifts.append(-gain * far_side if gain else step / 2)
    return complex(*scales), complex(*shifts)


def joined(fragment: Fragment, others: Shape) -> Shape | None:
    """The fragment with each blunt end run on into the stroke before it. None if one has none."""
    shape = fragment.shape
    curves, (leaving, arriving) = shape.curves.copy(), shape.headings
    for cap in np.flatnonzero(fragment.blunt):
        before, after = shape.previous[cap], shape.following[cap]
        start, end = shape.curves[cap, [0, 3]]
        heading = complex(unit(arriving[before] - leaving[after]))
        if dot(heading, -1j * unit(end - start)) < 0.3:
            heading = complex(-1j * unit(end - start))
        steps = [_step_into(others, corner, heading) for corner in (start, end)]
        if None in steps:
            if abs(end - start) > HARMLESS_END:
                return None
            continue
        sides = ((cap, before, arriving[before]), (after, after, -leaving[after]))
        for (corner, side, own), step in zip(sides, steps, strict=True):
            assert step is not None
            span = abs(shape.curves[side, 3] - shape.curves[side, 0])
            step = max(step, -span * (0.8 if shape.degrees[side] == LINE else 0.25))
            curves[corner, 0] += step * (
                own / dot(own, heading) if dot(own, heading) > 0.8 else heading
            )
    return shape.reshaped(curves)


def _step_into(shape: Shape, point: complex, heading: complex) -> float | None:
    """How far a point must go to lie just inside the ink."""
    distances, _, entering = shape.crossings(point, heading)
    entries = distances[entering & (np.abs(distances) < _LONGEST_EXTENSION)]
    if len(entries):
        return float(entries[np.abs(entries).argmin()]) + _BURIED
    behind = distances < 0
    return 0.0 if entering[behind].sum() > (~entering[behind]).sum() else None
