"""Laying a source glyph over another drawing of its character, to see which ink is which."""

import numpy as np
from attrs import Factory, frozen
from scipy import ndimage

from glyphforge.apps.fonts.parts.framing import SIDE
from glyphforge.apps.fonts.parts.junctions import Dissection, members
from glyphforge.apps.fonts.parts.shape import Edge, Indices, Points, stretched
from glyphforge.core.frames import Placement

_KNOTS = np.linspace(-SIDE / 2, SIDE / 2, 7)
_STIFFNESS = 0.6
_SEARCH = (50, 35, 24, 16)  # how far a sample looks for its partner, round by round
_ORPHANED = 55.0


@frozen(eq=False)
class Layout:
    """Where the model puts the points of one source glyph."""

    placement: Placement = Factory(Placement)
    flow: Points | None = None
    """A square grid, top row first: how far away each place takes its ink from."""

    def __call__(self, points: Points) -> Points:
        to = self.placement
        placed = stretched(points, complex(to.scale_x, to.scale_y))
        moved = placed = placed + SIDE * complex(to.shift_x, -to.shift_y)
        if self.flow is not None:
            for _ in range(3):  # The flow runs backwards, so it is inverted by iteration.
                cells = (np.stack([-moved.imag, moved.real]) / SIDE + 0.5) * len(self.flow) - 0.5
                moved = placed - ndimage.map_coordinates(self.flow, cells, order=1, mode="nearest")
        return moved


def bent_onto(moving: Edge, fixed: Edge, search: tuple[float, ...] = _SEARCH) -> Edge:
    """`moving`, smoothly bent to lie on `fixed`."""
    across, up = (
        np.exp(-0.5 * ((axis[:, None] - _KNOTS) / np.diff(_KNOTS)[0]) ** 2)
        for axis in (moving.points.real, moving.points.imag)
    )
    basis = (across[:, :, None] * up[:, None]).reshape(len(moving), -1)
    few, goal, rows = moving[::2], fixed[::2], basis[::2]
    weights = np.zeros(basis.shape[1], complex)
    for reach in search:
        here = few.points + rows @ weights
        pull = few.at(here).squared_distances(goal, 1.5 * reach) * np.float32(-0.5 / reach**2)
        pull = np.exp(np.maximum(pull, -30))
        pull /= pull.sum(axis=0) + np.float32(0.05)  # A stroke is claimed only once.
        total = pull.sum(axis=1)
        aims = (pull @ goal.points.real + 1j * (pull @ goal.points.imag)) / total
        trusted = rows.T * (total / (total + 0.2))
        stiffness = _STIFFNESS * np.eye(len(weights))
        weights = np.linalg.solve(trusted @ rows + stiffness, trusted @ (aims - few.points))
    return moving.at(moving.points + basis @ weights)


@frozen(eq=False)
class Labelled:
    """A drawing of a character, whose ink is labelled with the source glyph's pieces."""

    drawing: Dissection
    labels: Indices
    """For each sample of the drawing, the source's piece."""
    orphans: Indices
    """The piece of each of the source's samples that has no ink near it."""
    source: Dissection

    @classmethod
    def of(cls, drawing: Dissection, source: Dissection, laid_over: Edge) -> "Labelled":
        squares = drawing.edge.squared_distances(laid_over, facing=28)
        orphans = source.pieces[squares.min(axis=0) > _ORPHANED**2]
        return cls(drawing, source.pieces[squares.argmin(axis=1)], orphans, source)

    def edge_of(self, part: int) -> Edge:
        return self.drawing.edge[members(part, self.labels)]

    def counterpart(self, part: int) -> int:
        """The drawing's pieces for a part of the source, or 0 if it does not come apart there."""
        sizes = self.drawing.sizes
        inside = np.bincount(self.drawing.pieces, members(part, self.labels), len(sizes))
        taken = inside > sizes / 2
        strays = np.where(taken, sizes - inside, inside)
        if (strays > np.clip(0.3 * sizes, 3, 9)).any():
            return 0
        own = members(part, np.arange(len(self.source.sizes)))
        # Each piece of the source must be found, and on the right side.
        found = np.bincount(self.labels, taken[self.drawing.pieces], len(own))
        elsewhere = np.bincount(self.labels, minlength=len(own)) - found
        astray = np.where(own, elsewhere > found, found > elsewhere)
        lost = own & (np.bincount(self.orphans, minlength=len(own)) > 0.6 * self.source.sizes)
        if ((astray | lost) & (self.source.sizes > 4)).any():
            return 0
        return int((1 << np.flatnonzero(taken)).sum())
