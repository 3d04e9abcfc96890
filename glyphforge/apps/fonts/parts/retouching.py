"""Redrawing strokes that no drawn glyph has, with the designer's own ends and sides.

Each stretch of their outline gives way to the most alike stretch of the drawn glyphs, bent to fit.
Inner corners stay where they are, so no stroke can be lost or gained.
"""

from collections.abc import Iterable

import numpy as np
from attrs import frozen

from glyphforge.apps.fonts.parts.junctions import Fragment, inner_corners
from glyphforge.apps.fonts.parts.shape import Flags, Floats, Indices, Points, Shape, unit
from glyphforge.apps.fonts.parts.squaring import squared_run
from glyphforge.apps.fonts.parts.stretches import FRACTIONS, Stretch, stretches_of, traces_of

_SHORTLIST = 12
_TURNING_COST = 6.0
_WORST_MISS = 32.0
_MEAN_MISSES = (8.0, 5.0)
_KEEPING_COST, _SPLICE_COST = 9.0, 120.0
_BENDING = np.array([0, 1, 1, 6, 6, 6]) * 1.2
_WAVES = np.cos(np.pi * FRACTIONS[:, None] * np.arange(1, 9))


@frozen
class _Choice:
    """A stretch from one corner to another, and the drawn one that could replace it."""

    corner: int
    reach: int
    stretch: Stretch
    entry: int
    weights: Points
    cost: float


def _keys(traces: np.ndarray, stretches: list[Stretch]) -> np.ndarray:
    waves = (traces - traces.mean(axis=1, keepdims=True)) @ _WAVES
    closed = 1e4 * np.array([[stretch.closed] for stretch in stretches])
    return np.hstack([waves.real, waves.imag, closed]).astype(np.float32)


def _basis(points: Points) -> Floats:
    """Smooth over the plane, so that both sides of a stroke move together and keep its width."""
    x, y = points.real / 100, points.imag / 100
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)


class Retoucher:
    def __init__(self, drawn: Iterable[Shape]) -> None:
        self._stretches: list[Stretch] = []
        traces = []
        for shape in drawn:
            corners = inner_corners(shape)
            contours = range(len(shape.firsts))
            own = [
                each for contour in contours for *_, each in stretches_of(shape, corners, contour)
            ]
            self._stretches += own
            traces.append(traces_of(shape, own).astype(np.complex64))
        self._traces = np.concatenate(traces)
        keys = _keys(self._traces, self._stretches)
        self._keys = np.vstack([-2 * keys.T, (keys**2).sum(axis=1)])

    def _best(self, shape: Shape, wanted: list[Stretch]) -> tuple[Indices, Points, Floats]:
        """For each stretch: the best drawn one, the weights that bend it, and their cost."""
        goals = traces_of(shape, wanted)
        keys = np.pad(_keys(goals, wanted), [(0, 0), (0, 1)], constant_values=1)
        # The nearest in each of a few blocks is quicker to find than the few nearest of all.
        blocks = min(_SHORTLIST, len(self._traces))
        width = len(self._traces) // blocks
        distances = (keys @ self._keys[:, : blocks * width]).reshape(len(keys), blocks, width)
        found = distances.argmin(axis=2) + width * np.arange(blocks)
        own = self._traces[found].astype(complex)
        own -= own.mean(axis=2, keepdims=True)
        basis = _basis(own)
        across = basis.swapaxes(2, 3)
        gaps = goals[:, None] - own
        weights = np.linalg.solve(across @ basis + np.diag(_BENDING), across @ gaps[..., None])
        bends = (basis @ weights)[..., 0]
        misses = (gaps - bends) * unit(np.gradient(goals, axis=1)).conj()[:, None]
        sizes = np.hypot(0.3 * misses.real, misses.imag)
        is_open = np.array([[not stretch.closed] for stretch in wanted])
        at_corners = np.abs(misses[..., [0, -1]]).max(axis=2) * is_open
        costs = np.sqrt((sizes**2).mean(axis=2)) + 0.2 * at_corners + 0.08 * bends.std(axis=2)
        # A stroke that leaves its junction in another direction would look pinched there.
        own_ways, ways = (
            each[..., [2, -1]] - each[..., [0, -3]] for each in (own + bends, goals[:, None])
        )
        costs += _TURNING_COST * is_open * np.abs(np.angle(own_ways * ways.conj())).max(axis=2)
        same_kind = np.array([[self._stretches[n].closed for n in row] for row in found]) != is_open
        costs[(sizes.max(axis=2) > _WORST_MISS) | ~same_kind] = np.inf
        best = np.arange(len(wanted)), costs.argmin(axis=1)
        return found[best], weights[best][..., 0], costs[best]

    def _bent(self, entry: int, weights: Points, goal: Stretch) -> tuple[Points, Indices]:
        stretch = self._stretches[entry]
        segments = stretch.segments()
        drawn, degrees = stretch.shape.curves[segments], stretch.shape.degrees[segments]
        curves = drawn - self._traces[entry].mean()
        curves = curves + _basis(curves) @ weights
        if not goal.closed:
            first, last = goal.segments()[[0, -1]]
            steps = np.abs(np.diff(curves.ravel(), prepend=curves[0, 0]))
            along = (steps.cumsum() / steps.sum()).reshape(-1, 4)
            start = goal.shape.curves[first, 0] - curves[0, 0]
            end = goal.shape.curves[last, 3] - curves[-1, 3]
            curves += start + (end - start) * along
        return squared_run(curves, drawn, pinned=not goal.closed), degrees

    def _choices(self, fragment: Fragment) -> list[list[_Choice]]:
        """By contour."""
        shape, caps = fragment.shape, np.flatnonzero(fragment.blunt)
        corners = np.unique(np.concatenate([inner_corners(shape), caps, shape.following[caps]]))
        spans = [list(stretches_of(shape, corners, n)) for n in range(len(shape.firsts))]
        best = zip(*self._best(shape, [each for own in spans for *_, each in own]), strict=True)
        return [[_Choice(*span, *next(best)) for span in own] for own in spans]

    def _redrawn(self, fragment: Fragment, choices: list[list[_Choice]], limit: float) -> Fragment:
        shape, rows = fragment.shape, []
        for contour, own in enumerate(choices):
            for choice, is_replaced in _cheapest_route(own, fragment.blunt, limit)[1]:
                kept = choice.stretch.segments()
                curves, degrees, blunt = (
                    shape.curves[kept],
                    shape.degrees[kept],
                    fragment.blunt[kept],
                )
                if is_replaced:
                    curves, degrees = self._bent(choice.entry, choice.weights, choice.stretch)
                    blunt = np.zeros(len(curves), bool)
                rows.append((curves, degrees, np.full(len(curves), contour), blunt))
        curves, degrees, contours, blunt = map(np.concatenate, zip(*rows, strict=True))
        return Fragment(Shape(curves, degrees, contours).reshaped(curves), blunt)

    def unlikeness(self, fragment: Fragment) -> float:
        """How far its outline is, on average, from the most alike stretches of the drawn glyphs."""
        routes = (
            _cheapest_route(own, fragment.blunt, _MEAN_MISSES[0]) for own in self._choices(fragment)
        )
        return float(sum(cost for cost, _ in routes) / fragment.shape.perimeters.sum())

    def __call__(self, fragment: Fragment) -> Fragment:
        choices = self._choices(fragment)
        for limit in _MEAN_MISSES:
            redrawn = self._redrawn(fragment, choices, limit)
            # Bent stretches that run into each other would fuse two strokes.
            if Shape.drawn_by(redrawn.shape.draw).topology == fragment.shape.topology:
                return redrawn
        return fragment


def _cheapest_route(
    choices: list[_Choice], blunt: Flags, limit: float
) -> tuple[float, list[tuple[_Choice, bool]]]:
    """The cost of going once round a contour, and each stretch with whether it is replaced."""
    routes: dict[int, tuple[float, list[tuple[_Choice, bool]]]] = {0: (0, [])}
    for choice in choices:
        is_replaced = choice.cost < limit and not blunt[choice.stretch.segments()].any()
        cost, route = routes[choice.corner]
        cost += (choice.cost if is_replaced else _KEEPING_COST) * choice.stretch.length
        end = choice.corner + choice.reach
        if cost + _SPLICE_COST < routes.get(end, (np.inf,))[0]:
            routes[end] = cost + _SPLICE_COST, [*route, (choice, is_replaced)]
    return routes[choices[-1].corner + 1]
