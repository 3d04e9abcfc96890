"""Putting the chosen parts, and the strokes that are left, in their places."""

from collections.abc import Mapping

import numpy as np
from attrs import evolve

from glyphforge.apps.fonts.parts.checking import Blame
from glyphforge.apps.fonts.parts.draft import Draft
from glyphforge.apps.fonts.parts.joining import (
    REACH_OF_JOIN,
    collisions,
    drawn_back,
    joined,
    way_apart,
)
from glyphforge.apps.fonts.parts.junctions import Fragment
from glyphforge.apps.fonts.parts.options import Option
from glyphforge.apps.fonts.parts.placing import Move
from glyphforge.apps.fonts.parts.shape import Edge, Points, Shape, stretched
from glyphforge.apps.fonts.parts.weight import emboldened

_NUDGES = 5


def _owners(parts: list[int]) -> dict[int, int]:
    """For each piece, the number of its part."""
    return {
        n: at for at, part in enumerate(parts) for n in range(part.bit_length()) if part >> n & 1
    }


def _spaced(
    draft: Draft, parts: list[int], edges: list[Edge], moves: list[Move], ends: list[Points]
) -> tuple[list[Move], list[Blame]]:
    """Moves that keep the parts clear of each other, and the collisions that remain.

    A last part without a move stays where it is. `ends` are each part's blunt ends. Parts may touch
    wherever the source's do, but components that stand side by side are moved apart if they can be.
    """
    owner, moves = _owners(parts), list(moves)
    allowed, real = [], []
    for cut, (through, ending, place) in zip(draft.source.cuts, draft.joins, strict=True):
        pair = owner[through], owner[ending]
        allowed.append((*pair, place))
        is_blunt = any((np.abs(ends[at] - place) < REACH_OF_JOIN).any() for at in pair)
        neighbours = draft.side_by_side(parts[pair[0]], parts[pair[1]])
        if is_blunt or draft.source.is_footing(cut) or not neighbours:
            real.append((*pair, place))
    for nudge in range(_NUDGES + 1):
        placed = [
            edge.at(stretched(edge.points, scale) + shift)
            for edge, (scale, shift) in zip(edges, moves, strict=False)
        ]
        found = collisions(placed + edges[len(moves) :], real if nudge < _NUDGES - 1 else allowed)
        if not found or nudge == _NUDGES:
            break
        for each in found:
            place, way = way_apart(each, *(draft.source_edge(parts[at]) for at in each.parts))
            for at, sign in zip(each.parts, (1, -1), strict=True):
                if at < len(moves):
                    scale, shift = drawn_back(placed[at], place, sign * way)
                    moved = stretched(np.array(moves[at]), scale)
                    moves[at] = moved[0], moved[1] + shift
    movable = ([at for at in each.parts if at < len(moves)] for each in found)
    return moves, [
        ("collision", parts[min(pair, key=lambda at: len(edges[at]))]) for pair in movable
    ]


def _placed(option: Option, scale: complex, shift: complex) -> Fragment:
    """The part in its place, with the stem weight that it had before it was scaled."""
    fragment, stems = option.drawn.fragment, option.drawn.stems
    shape = fragment.shape.moved(scale, shift)
    if scale != 1 + 1j:
        shape = emboldened(shape, stems - complex(stretched(stems, scale)))
    return evolve(fragment, shape=shape)


def _met(draft: Draft, parts: list[int]) -> int:
    """A part on which a stroke of the last one ends."""
    met = (one for one, ending, _ in draft.joins if parts[-1] >> ending & 1)
    return next((part for piece in met for part in parts[:-1] if part >> piece & 1), 0)


def assemble(
    draft: Draft, chosen: Mapping[int, Option], rest: Fragment | None
) -> tuple[list[Shape], list[Blame]]:
    """`rest` is the strokes that are in none of the chosen parts."""
    parts, options = list(chosen), list(chosen.values())
    edges = [option.drawn.edge for option in options]
    moves = [(option.fit.scale, option.fit.shift) for option in options]
    ends = [
        stretched(option.drawn.fragment.ends, scale) + shift
        for option, (scale, shift) in zip(options, moves, strict=True)
    ]
    if rest:
        parts.append(draft.source.whole - sum(parts))
        edges.append(rest.shape.sampled()[0])
        ends.append(rest.ends)
    moves, faults = _spaced(draft, parts, edges, moves, ends)
    fragments = [_placed(option, *move) for option, move in zip(options, moves, strict=True)]
    fragments += [rest] if rest else []
    shapes = [fragment.shape for fragment in fragments]
    for at, fragment in enumerate(fragments):
        if fragment.blunt.any() and len(shapes) > 1:
            shape = joined(fragment, Shape.together(shapes[:at] + shapes[at + 1 :]))
            if shape is None:
                faults.append(
                    ("broken stroke", parts[at] if at < len(moves) else _met(draft, parts))
                )
            else:
                shapes[at] = shape
    return shapes, faults
