"""What the source font and the network say about one new glyph."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from attrs import Factory, evolve, frozen

from glyphforge.apps.fonts.parts.catalogue import Analysis
from glyphforge.apps.fonts.parts.junctions import Dissection, Fragment, members
from glyphforge.apps.fonts.parts.likeness import separation
from glyphforge.apps.fonts.parts.registration import Labelled, Layout
from glyphforge.apps.fonts.parts.shape import Edge, Shape
from glyphforge.apps.fonts.parts.squaring import squared
from glyphforge.apps.fonts.parts.weight import emboldened, stem_widths

_SAME_STROKES = 50.0
_COMPONENT = 70  # samples: more than one short stroke has


@frozen(slots=False, eq=False)
class Draft:
    analysis: Analysis
    layout: Layout
    painted: Shape
    """The network's ink, traced."""
    axes: Sequence[complex]
    """Those along which the designer's edges run true."""
    retouched: dict[int, Fragment] = Factory(dict)
    """By part, its undrawn strokes, which several candidates may need."""

    @property
    def source(self) -> Dissection:
        return self.analysis.glyph

    @cached_property
    def laid_out(self) -> Edge:
        return self.source.edge.at(self.layout(self.source.edge.points))

    @cached_property
    def network(self) -> Labelled:
        return Labelled.of(Dissection.of(self.painted), self.source, self.laid_out)

    @cached_property
    def moved_source(self) -> Dissection:
        """The source's own outline, at the network's layout and weight."""
        shape = self.source.shape
        moved = shape.reshaped(squared(self.layout(shape.curves), shape, self.axes))
        gain = stem_widths(self.network.drawing.edge, self.painted.stem)
        gain -= stem_widths(self.laid_out, moved.stem)
        # Strokes that the network has fused measure as wide ones, so its ink sets a limit.
        bold = emboldened(moved, gain)
        surplus = 2 * (bold.areas.sum() - self.painted.areas.sum()) / bold.perimeters.sum()
        if surplus > 0:
            bold = emboldened(moved, gain - surplus * (1 + 1j))
        return evolve(self.source, shape=bold)

    def source_edge(self, part: int) -> Edge:
        return self.laid_out[members(part, self.source.pieces)]

    def side_by_side(self, one: int, other: int) -> bool:
        """Whether two parts are left and right components, which touch only by chance."""
        first, second = (self.source_edge(part).points for part in (one, other))
        if min(len(first), len(second)) <= _COMPONENT:
            return False
        left, right = sorted((first.real, second.real), key=np.mean)
        return bool(left.max() - right.min() < 0.5 * min(np.ptp(left), np.ptp(right)))

    def goal(self, part: int) -> Edge:
        """Where a part belongs: on the network's ink, unless the network lost it."""
        edge, source = self.network.edge_of(part), self.source_edge(part)
        return edge if len(edge) > len(source) / 2 else source

    @cached_property
    def joins(self) -> list[tuple[int, int, complex]]:
        """The pairs of pieces that touch in the source, and where."""
        places = self.layout(
            np.array([self.source.place(cut) for cut in self.source.cuts], complex)
        )
        pairs = map(self.source.sides, self.source.cuts)
        return [(*pair, place) for pair, place in zip(pairs, places.tolist(), strict=True)]

    def painted_strokes(self, part: int) -> Fragment | None:
        """The network's version of a part, unless it has lost, broken or fused strokes."""
        if not (pieces := self.network.counterpart(part)):
            return None
        painted, source = self.network.drawing.take(pieces), self.source.take(part)
        apart = separation(self.network.drawing.edge_of(pieces), self.source_edge(part))
        (islands, holes), (own_islands, own_holes) = painted.shape.topology, source.shape.topology
        is_sound = 0 <= islands - own_islands <= 1 and holes <= own_holes
        is_sound &= len(painted.ends) <= len(source.ends)
        return painted if is_sound and apart < _SAME_STROKES else None
