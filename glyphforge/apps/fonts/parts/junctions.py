"""Taking a glyph apart where one stroke ends on another, or two just touch.

Strokes that cross, and strokes that turn a corner together, stay one piece.
"""

from functools import cached_property

import numpy as np
from attrs import frozen
from scipy.cluster.hierarchy import DisjointSet

from glyphforge.apps.fonts.parts.shape import LINE, Edge, Flags, Indices, Points, Shape, dot, unit

_LEAST_TURN = np.radians(32)
_IN_LINE = np.cos(np.radians(27))
_RUNS_ON = 42.0
_WIDEST_JOIN = 2.6  # stems
_DEEPEST_JOIN = 2.8
_WIDEST_NECK = 0.9
HARMLESS_END = 17.0
"""A cut shorter than this looks like the tip of a stroke."""
MOST_PIECES = 62
"""Sets of pieces are the bits of one integer."""


def _headings(shape: Shape, segments: Indices, reach: float) -> tuple[Points, Points]:
    """How the outline arrives at these segments' starts and leaves them, seen over `reach`."""
    here = shape.curves[segments, 0]
    arcs = shape.arcs[segments] + np.array([[-reach], [reach]])
    before, after = shape.along(shape.contours[segments], arcs)
    return unit(here - before), unit(after - here)


def inner_corners(shape: Shape) -> Indices:
    """The segments that start at a corner which points into the ink."""
    arriving, leaving = _headings(shape, np.arange(len(shape)), 8)
    turns = -np.angle(leaving / (arriving + 1e-12))
    corners = np.flatnonzero(turns > _LEAST_TURN)
    # A slightly rounded corner has several points. The sharpest stands for it.
    near = np.abs(shape.arcs[corners, None] - shape.arcs[corners]) < 9
    near &= shape.contours[corners, None] == shape.contours[corners]
    rank = np.argsort(np.argsort(turns[corners]))
    return corners[~(near & (rank > rank[:, None])).any(axis=1)]


@frozen
class Cut:
    """A line through the ink from one inner corner to another, each given as a segment."""

    start: int
    end: int
    is_join: bool
    """The side of a stroke runs on from `start` to `end`, and another stroke ends on it."""


def _runs_through(shape: Shape, cut: Cut, heading: complex) -> bool:
    """Whether the stroke that seems to end at a cut comes out on the other side."""
    start, end = shape.curves[[cut.start, cut.end], 0]
    if dot(heading, 1j * unit(end - start)) < 0.6:
        return False
    distances, _, _ = shape.crossings((start + end) / 2, heading)
    return not ((distances > 0) & (distances < _DEEPEST_JOIN * shape.stem)).any()


def _cuts(shape: Shape) -> list[Cut]:
    corners = inner_corners(shape)
    arriving, leaving = _headings(shape, corners, 16)
    chords = shape.curves[corners, 0] - shape.curves[corners, :1]
    lengths, across = np.abs(chords), unit(chords)
    joins = (dot(arriving[:, None], across) > _IN_LINE) & (dot(leaving, across) > _IN_LINE)
    joins &= lengths < _WIDEST_JOIN * shape.stem
    # At a crossing, both sides of every corner run on.
    crossing = joins.any(axis=0) & joins.any(axis=1)
    joins &= ~(crossing[:, None] & crossing)
    # At the shoulder of a Song stroke that turns, the side runs on only into a serif.
    far_before, far_after = _headings(shape, corners, _RUNS_ON)
    joins &= np.minimum(dot(far_before[:, None], across), dot(far_after, across)) > _IN_LINE
    inwards = dot(unit(arriving - leaving)[:, None], across) > 0.55
    inwards &= ((dot(arriving, leaving) < 0.6) & ~crossing)[:, None]
    necks = np.triu(inwards & inwards.T & (lengths < _WIDEST_NECK * shape.stem))
    starts, ends = np.nonzero(joins | (necks & ~joins.T))
    cuts, used = [], set[int]()
    for index in np.argsort(lengths[starts, ends]):
        start, end = starts[index], ends[index]
        cut = Cut(int(corners[start]), int(corners[end]), bool(joins[start, end]))
        onwards = complex(unit(arriving[end] - leaving[start]))
        if used.isdisjoint((start, end)) and not (
            cut.is_join and _runs_through(shape, cut, onwards)
        ):
            used |= {start, end}
            cuts.append(cut)
    return cuts


def _cut_open(shape: Shape, cuts: list[Cut]) -> tuple[Shape, Indices, Flags]:
    """The shape with both sides of each cut closed by a line.

    Also gives each segment's number in `shape`, where a new line counts as the segment before it,
    and which segments are the blunt ends of strokes.
    """
    count = len(shape)
    if not cuts:
        return shape, np.arange(count), np.zeros(count, bool)
    starts = np.array([corner for cut in cuts for corner in (cut.start, cut.end)])
    ends = starts.reshape(-1, 2)[:, ::-1].ravel()
    successors = np.concatenate([shape.following, ends])
    successors[shape.previous[starts]] = count + np.arange(len(starts))
    following, order, contours = successors.tolist(), [], []
    for contour, segment in enumerate(range(count)):
        while following[segment] >= 0:
            order.append(segment)
            contours.append(contour)
            following[segment], segment = -1, following[segment]
    lines = shape.curves[np.stack([starts, starts, ends, ends], axis=1), 0]
    blunt = [False] * count + [side for cut in cuts for side in (not cut.is_join, True)]
    opened = Shape(
        np.concatenate([shape.curves, lines])[order],
        np.append(shape.degrees, [LINE] * len(starts))[order],
        np.unique(contours, return_inverse=True)[1],
    )
    return (
        opened,
        np.append(np.arange(count), shape.previous[starts])[order],
        np.array(blunt)[order],
    )


def _pieces(shape: Shape, cuts: list[Cut]) -> Indices:
    """The piece of each segment. A hole belongs to the piece around it."""
    opened, origins, _ = _cut_open(shape, cuts)
    groups = DisjointSet(range(len(opened.firsts)))
    for hole in np.flatnonzero(opened.areas < 0):
        points = opened.flattened[opened.contours == hole].ravel()
        leftmost = points[points.real.argmin()]
        distances, segments, entering = opened.crossings(leftmost + 0.01j, -1)
        beyond = (distances > 0) & ~entering & (opened.contours[segments] != hole)
        if beyond.any():
            groups.merge(hole, opened.contours[segments[beyond][distances[beyond].argmin()]])
    roots = np.array([groups[contour] for contour in range(len(opened.firsts))])
    pieces = np.zeros(len(shape), np.intp)
    pieces[origins] = np.unique(roots, return_inverse=True)[1][opened.contours]
    return np.minimum(pieces, MOST_PIECES - 1)


def members(part: int, pieces: Indices) -> Flags:
    """Which of these pieces are in a part, whose bits are its pieces."""
    return ((part >> pieces) & 1).astype(bool)


@frozen
class Fragment:
    """Some pieces of a glyph."""

    shape: Shape
    blunt: Flags
    """The segments where a stroke was cut off. In a new glyph, they must end inside a stroke."""

    @property
    def ends(self) -> Points:
        """The middles of the blunt ends that would show."""
        start, *_, end = self.shape.curves[self.blunt].T
        return np.asarray((start + end)[np.abs(end - start) > HARMLESS_END] / 2)


@frozen(slots=False, eq=False)
class Dissection:
    """A glyph in pieces, each of one or a few strokes."""

    shape: Shape
    cuts: list[Cut]
    segment_pieces: Indices
    edge: Edge
    pieces: Indices
    """The piece of each sample of the edge."""

    @classmethod
    def of(cls, shape: Shape) -> "Dissection":
        cuts = _cuts(shape)
        pieces = _pieces(shape, cuts)
        edge, segments = shape.sampled()
        cuts = [cut for cut in cuts if pieces[cut.start] != pieces[cut.end]]
        return cls(shape, cuts, pieces, edge, pieces[segments])

    @cached_property
    def sizes(self) -> Indices:
        """The number of samples of each piece."""
        return np.bincount(self.pieces, minlength=self.segment_pieces.max() + 1)

    @property
    def whole(self) -> int:
        return (1 << len(self.sizes)) - 1

    def sides(self, cut: Cut) -> tuple[int, int]:
        """The piece that runs on past a cut, and the one that ends at it."""
        return int(self.segment_pieces[cut.end]), int(self.segment_pieces[cut.start])

    def chord(self, cut: Cut) -> complex:
        return complex(self.shape.curves[cut.end, 0] - self.shape.curves[cut.start, 0])

    def is_footing(self, cut: Cut) -> bool:
        """Whether an upright stroke ends on a level one there. Designers leave no gap in those."""
        chord = self.chord(cut)
        return cut.is_join and abs(chord.real) > 1.5 * abs(chord.imag)

    def place(self, cut: Cut) -> complex:
        return complex(self.shape.curves[cut.start, 0]) + self.chord(cut) / 2

    def cuts_around(self, part: int) -> list[Cut]:
        sides = map(self.sides, self.cuts)
        return [
            cut
            for cut, (one, other) in zip(self.cuts, sides, strict=True)
            if (part >> one ^ part >> other) & 1
        ]

    def edge_of(self, part: int) -> Edge:
        return self.edge[members(part, self.pieces)]

    def take(self, part: int) -> Fragment:
        """A part's outline. Only the cuts around it are made, so its other points stay."""
        opened, origins, blunt = _cut_open(self.shape, self.cuts_around(part))
        kept = members(part, self.segment_pieces[origins])
        return Fragment(opened.only(kept), blunt[kept])
