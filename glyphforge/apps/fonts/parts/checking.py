"""The stroke check of a composed glyph, against the network's strokes and the source's."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from glyphforge.apps.fonts.parts.draft import Draft
from glyphforge.apps.fonts.parts.junctions import inner_corners
from glyphforge.apps.fonts.parts.shape import Shape

Fault = Literal["collision", "fused strokes", "broken stroke", "lost stroke", "extra stroke"]
"""What the stroke check can find in a glyph that was built from parts."""
Blame = tuple[Fault, int]
"""A fault, and the part of the source glyph where it is. 0 stands for the network's strokes."""

_ASTRAY = 68.0
_FEWEST_STRAYS = 5  # samples
_SAME_JOIN = 66.0
_SLIVER = 7.0


def faults_of(shape: Shape, draft: Draft, parts: Sequence[int]) -> list[Blame]:
    edge, network, source = shape.sampled()[0], draft.network, draft.laid_out
    to_network = edge.squared_distances(network.drawing.edge, facing=25)

    def part_at(point: complex) -> int:
        piece = int(draft.source.pieces[np.abs(source.points - point).argmin()])
        return next((part for part in parts if part >> piece & 1), 0)

    # A stroke is wrong only if the network and the source both say so.
    extra = edge[to_network.min(axis=1) > _ASTRAY**2]
    extra = extra[extra.squared_distances(source, facing=25).min(axis=1) > _ASTRAY**2]
    lost = network.drawing.edge[to_network.min(axis=0) > _ASTRAY**2]
    lost = lost[lost.squared_distances(source, facing=25).min(axis=1) < _ASTRAY**2 / 4]
    found: list[Blame] = []
    if len(extra) >= _FEWEST_STRAYS:
        found.append(("extra stroke", part_at(extra.points[len(extra) // 2])))
    if len(lost) >= _FEWEST_STRAYS:
        found.append(("lost stroke", part_at(lost.points[len(lost) // 2])))
    for hole in np.flatnonzero((shape.areas < 0) & (-2 * shape.areas < _SLIVER * shape.perimeters)):
        found.append(("fused strokes", part_at(shape.curves[shape.firsts[hole], 0])))
    return found + _loose_joins(shape, draft, parts)


def _loose_joins(shape: Shape, draft: Draft, parts: Sequence[int]) -> list[Blame]:
    """Strokes that meet another in both the source and the network's ink, but not here.

    The right end of a level stroke may stop short, as many designers leave it.
    """
    source, painted = draft.source, draft.network.drawing
    joined = np.array([painted.place(cut) for cut in painted.cuts if cut.is_join])
    corners = shape.curves[inner_corners(shape), 0]
    found: list[Blame] = []
    for cut, (through, ending, place) in zip(source.cuts, draft.joins, strict=True):
        owner, other = (next((p for p in parts if p >> n & 1), 0) for n in (ending, through))
        if owner == other or not cut.is_join:
            continue
        starts_there = source.chord(cut).imag > 1.5 * abs(source.chord(cut).real)
        apart = draft.side_by_side(*(part or source.whole - sum(parts) for part in (owner, other)))
        if source.is_footing(cut) or (starts_there and not apart):
            expected = joined[np.abs(joined - place) < _SAME_JOIN / 2]
            if len(expected) and not (np.abs(corners - expected[0]) < _SAME_JOIN).any():
                found.append(("broken stroke", owner or other))
    return found
