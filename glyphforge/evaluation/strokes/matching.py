"""Bend one glyph's centre lines smoothly onto another's, and see what finds no partner.

This is robust point matching: pair the points softly, fit a smooth bend to the pairs, and repeat
with a shorter reach. Pairing is one to one, so that a stroke cannot stand in for its neighbour.
"""

import numpy as np
from attrs import frozen

from glyphforge.evaluation.strokes.centre_lines import CentreLines, Points
from glyphforge.evaluation.strokes.skeleton import Floats

_REACHES: list[float] = np.geomspace(5, 1.3, 10).tolist()
_HEADING_TOLERANCE = 0.45
# How far points are expected to move, by the distance over which they move together.
_BENDS = {20.0: 3.0, 7.0: 0.6}
_EASE_OF_STAYING_UNPAIRED = 0.1
_BALANCING_STEPS = 5


@frozen(eq=False)
class Matched:
    """One side of a match, with a value for each point of `lines`."""

    lines: CentreLines
    places: Points
    """Where the point falls in the other glyph."""
    unpaired: Floats
    """The share of its length that has no partner."""


def match(reference: CentreLines, image: CentreLines) -> tuple[Matched, Matched]:
    """The reference's side and the image's. Each must have at least one point."""
    alike = _bell(abs(reference.headings[:, None] - image.headings), _HEADING_TOLERANCE)
    apart = abs(reference.points[:, None] - reference.points)
    together = np.sum([move**2 * _bell(apart, span) for span, move in _BENDS.items()], axis=0)

    def paired(places: Points, reach: float) -> Floats:
        affinity = alike * _bell(abs(places[:, None] - image.points), reach)
        slack = _EASE_OF_STAYING_UNPAIRED * reach
        return _one_to_one(affinity, reference.lengths, image.lengths, slack)

    places = reference.points
    for reach in _REACHES:
        pairs = paired(places, reach)
        weights = pairs.sum(1)
        pulls = pairs @ image.points - weights * reference.points
        # Gaussian-process regression of the moves, each trusted as far as its point is paired.
        system = weights[:, None] * together + reach**2 * np.eye(len(places), dtype=np.float32)
        across, down = (together @ np.linalg.solve(system, np.c_[pulls.real, pulls.imag])).T
        places = reference.points + (across + 1j * down)

    pairs = paired(places, _REACHES[-1])
    nearest = abs(places[:, None] - image.points).argmin(0)
    unbent = image.points - (places - reference.points)[nearest]
    return (
        Matched(reference, places, 1 - pairs.sum(1) / reference.lengths),
        Matched(image, unbent, 1 - pairs.sum(0) / image.lengths),
    )


def _bell(distance: Floats, spread: float) -> Floats:
    # The floor keeps products clear of subnormal numbers, which are very slow.
    height: Floats = np.exp(np.maximum(-0.5 * (distance / spread) ** 2, -30))
    return height


def _one_to_one(affinity: Floats, supply: Floats, demand: Floats, slack: float) -> Floats:
    """Sinkhorn's scaling: rows sum to at most `supply`, and columns to about `demand` at most."""
    columns = np.sqrt(demand) / 2
    for _ in range(_BALANCING_STEPS):
        rows = supply / (affinity @ columns + slack)
        columns = demand / (rows @ affinity + slack)
    rows = supply / (affinity @ columns + slack)
    return np.asarray(rows[:, None] * affinity * columns, np.float32)
