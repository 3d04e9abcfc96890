"""Give each dot and sign to the letter that calls for it."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from glyphforge.apps.handwriting.segmentation.letters import Expectation, Mark
from glyphforge.apps.handwriting.segmentation.pieces import Disagreement, Piece

# Costs are distances in alef heights.
_FARTHEST = 1.3
_CLEAR_LEAD = 0.2  # by which a mark's ligature must beat any other
_REQUIRED = 1e3  # the reward for finding a mark that must be there
_IMPOSSIBLE = 1e6


def attach_marks(
    loose: list[Piece], bodies: list[Piece], expected: list[Expectation], unit: float, pen: float
) -> list[list[Piece]]:
    """The marks of each body. Every piece must be called for, and every required mark found."""
    wanted = [(owner, mark) for owner, ligature in enumerate(expected) for mark in ligature.marks]
    # One slot for each piece that a mark may come in.
    slots = np.repeat(np.arange(len(wanted)), [mark.pieces for _, mark in wanted])
    if len(loose) > len(slots):
        raise Disagreement("there are more pieces of ink than the transcript calls for")
    costs = np.array(
        [[_cost(piece, mark, bodies[owner], unit) for owner, mark in wanted] for piece in loose]
    ).reshape(len(loose), len(wanted))[:, slots]
    is_first = np.diff(slots, prepend=-1) > 0
    costs -= _REQUIRED * is_first * [wanted[slot][1].required for slot in slots]
    total, chosen = _assign(costs)
    if total > _IMPOSSIBLE / 2:
        raise Disagreement("there is a piece of ink that no letter near it calls for")

    found = defaultdict(list)
    for piece, slot in zip(loose, slots[chosen], strict=True):
        found[slot].append(piece)
    attached: list[list[Piece]] = [[] for _ in bodies]
    for index, (owner, mark) in enumerate(wanted):
        if not _is_complete(mark, found[index], pen):
            raise Disagreement(f"a dot or mark of {expected[owner].text} is missing")
        attached[owner] += found[index]

    owners = np.array([wanted[slot][0] for slot in slots])
    for index, owner in enumerate(owners[chosen]):
        elsewhere = costs.copy()
        elsewhere[index, owners == owner] = _IMPOSSIBLE
        is_close_call = _assign(elsewhere)[0] - total < _CLEAR_LEAD
        if is_close_call or _has_strayed(loose[index], bodies[owner], bodies, unit):
            raise Disagreement(f"a mark of {expected[owner].text} could be its neighbour's")
    return attached


def _assign(costs: NDArray[np.float64]) -> tuple[float, NDArray[np.intp]]:
    pieces, slots = linear_sum_assignment(costs)
    return float(costs[pieces, slots].sum()), slots


def _has_strayed(piece: Piece, owner: Piece, bodies: list[Piece], unit: float) -> bool:
    """Whether a mark lies wholly beside its body, and over or under a clearly nearer one."""
    if piece.left < owner.right and owner.left < piece.right:
        return False
    return any(
        body.left <= piece.x < body.right
        and _gap(piece, body) < _gap(piece, owner) - _CLEAR_LEAD * unit
        for body in bodies
    )


def _gap(piece: Piece, body: Piece) -> float:
    """The distance in pixels, with height counting half, as marks float above and below."""
    return float(np.hypot(body.columns - piece.x, (body.rows - piece.y) / 2).min())


def _is_complete(mark: Mark, pieces: list[Piece], pen: float) -> bool:
    if not pieces:
        return not mark.required
    return len(pieces) >= mark.dots or not all(_is_one_dot(piece, pen) for piece in pieces)


def _is_one_dot(piece: Piece, pen: float) -> bool:
    """Several dots run together are a dash or a caret: long, or much larger than the pen."""
    narrow, wide = np.linalg.eigvalsh(np.cov(piece.rows, piece.columns, bias=True))
    is_round = wide < 2 * narrow
    return piece.size < (4 if is_round else 2.4) * pen


def _is_another_letter(piece: Piece, mark: Mark, body: Piece) -> bool:
    """A letter that a lifted pen left loose must not pass for a mark that was left out."""
    if mark.above and piece.y > body.y and not body.left <= piece.x < body.right:
        return True
    area = len(piece.rows)
    is_stroke = area < 0.25 * piece.size**2  # a broad nib's dots are heavy too, but solid
    is_level = body.top < piece.y < body.bottom or piece.top < body.y < piece.bottom
    is_heavy = area > (0.5 if is_level else 1.2) * len(body.rows)
    return mark.dots > 0 and (piece.has_loop or (is_stroke and is_heavy))


def _cost(piece: Piece, mark: Mark, body: Piece, unit: float) -> float:
    """How far the piece is from where the mark belongs: near its letter, on the right side."""
    # A letter's place is known only roughly, the more so in a long ligature.
    letter_x = body.right - mark.along * body.width
    sideways = max(0, abs(piece.x - letter_x) - 0.15 * body.width) / unit
    if sideways > _FARTHEST or not mark.sizes[0] < piece.size / unit < mark.sizes[1]:
        return _IMPOSSIBLE
    if _is_another_letter(piece, mark, body):
        return _IMPOSSIBLE
    across, down = np.abs(body.columns - piece.x), body.rows - piece.y
    # In a bowl or under a kaf's stroke there is body on both sides, and either side will do.
    nearby = down[across <= across.min() + 0.25 * unit]
    if not (nearby.max() > 0 if mark.above else nearby.min() < 0):
        return _IMPOSSIBLE
    cost = sideways + _gap(piece, body) / unit + (0 if mark.required else 0.3)
    return cost if cost <= _FARTHEST else _IMPOSSIBLE
