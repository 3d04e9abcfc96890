"""Choose the piece of ink that is each ligature's body."""

import math

import numpy as np
from numpy.typing import NDArray

from glyphforge.apps.handwriting.segmentation.letters import Expectation
from glyphforge.apps.handwriting.segmentation.pieces import Disagreement, Piece

# Costs are squared deviations, in units of what fonts and hands usually deviate by.
_WORST_BODY = 9.0
_CLEAR_LEAD = 2.0  # by which the chosen bodies must beat any other choice


def alef_height(pieces: list[Piece], expected: list[Expectation]) -> float:
    """The line's scale in pixels, from pairing the largest pieces with the largest ligatures."""
    wanted = np.sort([ligature.size for ligature in expected])
    found = np.sort([piece.size for piece in pieces])[-len(wanted) :]
    return float(np.exp(np.log(found / wanted).mean()))


def choose_bodies(pieces: list[Piece], expected: list[Expectation], unit: float) -> list[Piece]:
    """One piece per ligature, in order, such that all the others could be marks."""
    off_line = _distances_from_baseline(pieces, len(expected), unit)
    misfit = np.array([[_misfit(piece, want, unit) for piece in pieces] for want in expected])
    misfit += (off_line / 0.15) ** 2
    as_mark = np.array([_cost_as_mark(piece, pieces, unit) for piece in pieces])
    costs = misfit - as_mark

    # The cheapest alignment through each pairing of a ligature with a piece.
    through = _cheapest_up_to(costs) + _cheapest_up_to(costs[::-1, ::-1])[::-1, ::-1] - costs
    chosen = through.argmin(axis=1)
    for index, ligature in enumerate(expected):
        if misfit[index, chosen[index]] > _WORST_BODY:
            raise Disagreement(f"no piece has the size and shape of {ligature.text}")
        best, *others = np.sort(through[index])
        if others and others[0] - best < _CLEAR_LEAD:
            raise Disagreement(f"two pieces could be the body of {ligature.text}, or it is broken")
    return [pieces[index] for index in chosen]


def _cheapest_up_to(costs: NDArray[np.float64]) -> NDArray[np.float64]:
    """At [i, j], the least cost of the first i + 1 ligatures, in order, ending on piece j."""
    total = costs.copy()
    for row in range(1, len(costs)):
        total[row, 0] = np.inf
        total[row, 1:] += np.minimum.accumulate(total[row - 1])[:-1]
    return total


def _misfit(piece: Piece, ligature: Expectation, unit: float) -> float:
    size = math.log(piece.size / unit / ligature.size)
    slant = math.atan2(piece.height, piece.width) - math.atan2(ligature.height, ligature.width)
    return (size / 0.22) ** 2 + (slant / (0.2 if ligature.is_upright else 0.25)) ** 2


def _cost_as_mark(piece: Piece, pieces: list[Piece], unit: float) -> float:
    """Marks are small, and lie over or under something larger."""
    is_covered = any(
        other.left <= piece.x < other.right and other.size > piece.size for other in pieces
    )
    return min(piece.size / unit / 0.5, 3) ** 2 + (0 if is_covered else 3)


def _distances_from_baseline(pieces: list[Piece], count: int, unit: float) -> NDArray[np.float64]:
    """How far each piece is from the row that the most large pieces around it cross.

    Even in Nastaliq every ligature comes down to that row. It is local because lines drift.
    """
    tops, bottoms, xs, sizes = np.array([(p.top, p.bottom, p.x, p.size) for p in pieces]).T
    rows = np.arange(bottoms.max())
    distances = np.maximum(tops[:, None] - rows, rows - bottoms[:, None]).clip(min=0) / unit
    large = np.argsort(sizes)[-count:]
    weights = np.exp(-np.abs(xs[:, None] - xs[large]) / (4 * unit)) * np.minimum(sizes[large], unit)
    votes = weights @ distances[large]
    is_baseline = votes <= votes.min(axis=1, keepdims=True) + 1e-9
    return np.asarray(np.where(is_baseline, distances, np.inf).min(axis=1))
