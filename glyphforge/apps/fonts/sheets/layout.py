"""Where everything is on a sheet, in millimetres from the top left of an A4 page.

Printed sheets outlive the program. Another layout needs other letters in `codes.PREFIXES`.
"""

import unicodedata

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

Points = NDArray[np.float64]
"""Rows of x and y."""

PAPER = (210.0, 297.0)
# All print lies within what A4 and Letter share, wherever the printer aligns the two.
LEFT, TOP, RIGHT, BOTTOM = 12.0, 22.0, 198.0, 274.0
CODE_SIDE = 29.0
COLUMNS = ROWS = 8
BOX = 18.0
PITCH = np.array([23.0, 23.25])
MARK_RADIUS = 0.7
BASELINE, X_HEIGHT = 0.72, 0.38
"""The guides in a box for a narrow character, as shares of the box from its top."""
_FIRST_MARK = np.array([13.0, 55.0])
_WIDE_IN_CHINESE = "—―…‥"


@frozen
class Page:
    number: int
    characters: str


def is_wide(character: str) -> bool:
    """Whether it is set in a whole em square, and not on the baseline at its own width."""
    return unicodedata.east_asian_width(character) in "WF" or character in _WIDE_IN_CHINESE


def marks() -> Points:
    """The dots between the cells, row by row. They show how the paper is bent."""
    rows, columns = np.divmod(np.arange((ROWS + 1) * (COLUMNS + 1)), COLUMNS + 1)
    points: Points = _FIRST_MARK + np.column_stack([columns, rows]) * PITCH
    return points


def marks_around(cell: int) -> list[int]:
    first = cell + cell // COLUMNS
    return [first, first + 1, first + COLUMNS + 1, first + COLUMNS + 2]


def box_corner(cell: int) -> tuple[float, float]:
    """The top left of the square to write in."""
    left, top = (
        _FIRST_MARK + np.array([cell % COLUMNS, cell // COLUMNS]) * PITCH + (PITCH - BOX) / 2
    )
    return float(left), float(top)


def code_corners(code: int) -> Points:
    """The corners of one of the page's four codes, clockwise from its top left."""
    left, top = (LEFT, RIGHT - CODE_SIDE)[code % 2], (TOP, BOTTOM - CODE_SIDE)[code // 2]
    right, bottom = left + CODE_SIDE, top + CODE_SIDE
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
