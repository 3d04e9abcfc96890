"""Scaling and shifting a drawn part onto the place that the network gave it."""

import numpy as np
from attrs import frozen

from glyphforge.apps.fonts.parts.likeness import MARGIN, ratio
from glyphforge.apps.fonts.parts.shape import Edge, middle_and_size, stretched

_ROUNDS = 3
_TRUST = 22.0  # A sample further than this from its partner counts for less.
_PULL_TO_BOX = 0.1
Move = tuple[complex, complex]
"""A scale on each axis, and then a shift."""
_UNSCALED = 0.015


@frozen
class Fit:
    scale: complex
    shift: complex
    mean_miss: float
    worst_miss: float


def _axis_fit(own: np.ndarray, aims: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Scale and shift. Where the samples say little about the scale, it stays near 1."""
    weights = weights / weights.sum()
    middle, aim = weights @ own, weights @ aims
    spread = weights * (own - middle)
    scale = (spread @ aims + 25.0**2) / (spread @ own + 25.0**2)
    if abs(scale - 1) < _UNSCALED:
        scale = 1.0
    return scale, aim - scale * middle


def fit(part: Edge, goal: Edge) -> Fit:
    """Start from the goal's box, and move so that each edge lies on its nearest in the other."""
    (middle, size), (goal_middle, goal_size) = map(middle_and_size, (part.points, goal.points))
    scale = ratio(goal_size + MARGIN, size + MARGIN)
    shift = goal_middle - complex(stretched(middle, scale))
    boxed = stretched(part.points, scale) + shift
    for _ in range(_ROUNDS):
        here = stretched(part.points, scale) + shift
        squares = part.at(here).squared_distances(goal, facing=25)
        own = np.append(np.arange(len(part)), squares.argmin(axis=0))
        other = np.append(squares.argmin(axis=1), np.arange(len(goal)))
        trust = 1 / (1 + squares[own, other] / _TRUST**2)
        fits = []
        for axis in (np.real, np.imag):
            # An edge says where it belongs across itself, and nothing along itself.
            weights = trust * axis(goal.normals[other]) ** 2
            aims = weights * axis(goal.points[other]) + _PULL_TO_BOX * axis(boxed[own])
            weights += _PULL_TO_BOX
            fits.append(_axis_fit(axis(part.points[own]), aims / weights, weights))
        scale, shift = (complex(*pair) for pair in zip(*fits, strict=True))
    squares = part.at(stretched(part.points, scale) + shift).squared_distances(goal, facing=25)
    misses = np.sqrt(np.sort(np.abs(np.append(squares.min(axis=0), squares.min(axis=1)))))
    return Fit(scale, shift, float(misses.mean()), float(misses[-4:][0]))
