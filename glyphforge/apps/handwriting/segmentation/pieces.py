"""The connected pieces of ink in a line."""

import math

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.core.frames import Ink
from glyphforge.reading.scans.cleaning import connected_pieces


class Disagreement(Exception):
    """The ink does not bear out the transcript. The message says where."""


@frozen(eq=False)
class Piece:
    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    top: int
    bottom: int
    left: int
    right: int
    x: float
    y: float
    has_loop: bool

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def size(self) -> float:
        return math.hypot(self.width, self.height)


def find_pieces(ink: Ink, pen: float) -> list[Piece]:
    """The pieces from right to left, without specks much smaller than the pen's tip."""
    numbers, boxes = connected_pieces(ink)
    pieces = []
    for number, (down, across) in enumerate(boxes, 1):
        mask = numbers[down, across] == number
        rows, columns = np.nonzero(mask)
        rows, columns = rows + down.start, columns + across.start
        if len(rows) >= 0.4 * pen**2:
            edges = down.start, down.stop, across.start, across.stop
            centre = float(columns.mean()), float(rows.mean())
            has_loop = ndimage.binary_fill_holes(mask).sum() - len(rows) > pen**2
            pieces.append(Piece(rows, columns, *edges, *centre, has_loop))
    # By centre, not by edge: a kaf's top stroke or a reh's tail reaches over its neighbours.
    return sorted(pieces, key=lambda piece: -piece.x)
