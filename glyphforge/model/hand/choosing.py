"""Choosing a real piece for each letter of a new line."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from glyphforge.model.hand.alignment import Floats
from glyphforge.model.hand.hand import Hand
from glyphforge.text.letters import Form, Letter

STAND_IN = -1
"""In place of a piece's row: the letter comes from the template."""

# The costs of a choice. One that costs 1 more is made e times less often.
_NEW_PIECE = 0.5
_CUT_JOIN = 1.0
_OTHER_NEIGHBOUR = 1.0
_FAULT = 2.0
_ODDNESS = 2.0
_OTHER_WRITER = 1.5
_OTHER_PEN = 2.0
_STAND_IN = 3.5
_STAND_IN_FOR_RARE = 1.0  # their few pieces cannot be checked against each other
_FEWEST_TO_KNOW = 8

Rows = NDArray[np.int64]


@frozen(eq=False)
class _Candidates:
    """The pieces of one form, with the parts of their costs that the text does not change."""

    rows: Rows
    own: Floats
    entry: Floats
    exit: Floats
    log_pens: Floats
    forms_beside: tuple[NDArray[np.int32], NDArray[np.int32]]
    follows: tuple[NDArray[np.bool_], NDArray[np.bool_]]
    """Whether each stood next to the piece before it: without a space, and with one."""
    crowd: float
    """Noise favours the best of many new pieces over going on with a run. This makes up for it."""


class Chooser:
    def __init__(self, hand: Hand, has_stand_in: Callable[[Form], bool]) -> None:
        self.pieces, self.has_stand_in = hand.pieces, has_stand_in
        order = np.argsort(self.pieces.form, kind="stable")
        groups = np.split(order, np.bincount(self.pieces.form).cumsum()[:-1])
        self.rows: dict[Form, Rows] = dict(zip(hand.forms, groups, strict=True))
        self._numbers = {form: number for number, form in enumerate(hand.forms)}
        self._candidates = lru_cache(maxsize=2048)(self._listed)

    def is_common(self, form: Form) -> bool:
        """Whether the real lines have it often enough for their reader to know it."""
        return len(self.rows.get(form, ())) >= _FEWEST_TO_KNOW

    def _listed(self, form: Form, style: int) -> _Candidates:
        pieces, rows = self.pieces, self.rows.get(form, np.zeros(0, np.int64))
        strange = (pieces.style[rows] != style) & (pieces.style == style).any()
        follows, spaced = pieces.follows[rows], pieces.after_space[rows]
        own, faults = _ODDNESS * pieces.oddness[rows], _FAULT * pieces.faults[rows].astype(float)
        return _Candidates(
            rows,
            own.astype(float),
            own + faults[:, 0] + _OTHER_WRITER * strange,
            faults[:, 1],
            np.log(pieces.pens[rows], dtype=float),
            (pieces.form[rows - 1], pieces.form[(rows + 1) % len(pieces.form)]),
            (follows & ~spaced, follows & spaced),
            float(np.log1p(np.exp(-_OTHER_WRITER * strange).sum())),
        )

    def choose(
        self, letters: Sequence[Letter], style: int, pen: float, rng: np.random.Generator
    ) -> list[int]:
        """The cheapest row for each letter, by Viterbi with noise. Real neighbours need no cut."""
        numbers = [self._numbers.get(letter.form, -1) for letter in letters] + [-1]
        trail: list[tuple[Rows, Rows, int]] = []
        before, totals, best, cheapest = np.zeros(0, np.int64), np.zeros(0), STAND_IN, 0.0
        for index, letter in enumerate(letters):
            form, each = letter.form, self._candidates(letter.form, style)
            start = cheapest + _NEW_PIECE + _CUT_JOIN * form.joins_left + each.crowd
            noise = rng.gumbel(size=len(each.rows) + 1)
            costs = (
                start + each.entry - noise[1:] + _OTHER_PEN * np.abs(each.log_pens - np.log(pen))
            )
            if form.joins_left:  # a cut between the same two forms errs in the same way
                costs += _OTHER_NEIGHBOUR * (each.forms_beside[0] != numbers[index - 1])
            came_from = np.full(len(costs), best)
            if before.size:
                at = np.minimum(before.searchsorted(each.rows - 1), len(before) - 1)
                going_on = totals[at] + each.own
                goes_on = (before[at] == each.rows - 1) & each.follows[letter.after_space]
                goes_on &= going_on < costs
                costs[goes_on], came_from[goes_on] = going_on[goes_on], at[goes_on]
            leaving = costs + each.exit
            if form.joins_right:
                leaving += _OTHER_NEIGHBOUR * (each.forms_beside[1] != numbers[index + 1])
            trail.append((each.rows, came_from, best))
            before, totals, best = each.rows, costs, STAND_IN
            cheapest = np.inf
            if self.has_stand_in(form):
                joins = form.joins_left + form.joins_right
                cost = _STAND_IN if self.is_common(form) else _STAND_IN_FOR_RARE
                cheapest = start + cost + _OTHER_NEIGHBOUR * joins - noise[0]
            if leaving.size and leaving.min() < cheapest:
                best, cheapest = int(leaving.argmin()), leaving.min()
        chosen = []
        for rows, came_from, before_stand_in in reversed(trail):
            chosen.append(STAND_IN if best == STAND_IN else int(rows[best]))
            best = before_stand_in if best == STAND_IN else came_from[best]
        return chosen[::-1]
