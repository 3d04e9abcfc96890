"""The parts of a glyph: sets of its pieces that stand apart from the rest."""

import numpy as np

from glyphforge.apps.fonts.parts.junctions import Dissection
from glyphforge.apps.fonts.parts.shape import Floats, Indices

_SPLITS_KEPT = (7, 4, 2)  # by depth
_CUT_COST = 0.12
_WRAPPING_COST = 0.1


def _boxes(glyph: Dissection) -> Floats:
    """Left, bottom, right and top, each a row with a column for every piece."""
    shape = glyph.shape
    boxes = np.full((4, len(glyph.sizes)), np.inf)
    x, y = shape.flattened.real, shape.flattened.imag
    for row, values in zip(boxes, (x, y, -x, -y), strict=True):
        np.minimum.at(row, glyph.segment_pieces, values.min(axis=1))
    boxes[2:] *= -1
    return boxes


def _best_splits(boxes: Floats, contacts: Floats, pieces: Indices, count: int) -> list[int]:
    """One side of each of the splits that cut fewest joins and whose sides overlap least."""
    boxes = boxes[:, pieces]
    low, high = boxes[:2].min(axis=1, keepdims=True), boxes[2:].max(axis=1, keepdims=True)
    left, bottom, right, top = boxes = ((boxes.reshape(2, 2, -1) - low) / (high - low + 1)).reshape(
        4, -1
    )
    wide, tall = np.maximum(right, 1 - left), np.maximum(top, 1 - bottom)
    # Across, upwards, out from each corner, and out from the middle of each side and of the whole.
    keys = [left + right, bottom + top, left, bottom, right, top]
    keys += [np.maximum(x, y) for x in (right, 1 - left, wide) for y in (top, 1 - bottom, tall)]
    ranks = np.argsort(np.argsort(keys, axis=1), axis=1)
    inside = (ranks[:, None] < np.arange(1, len(pieces))[:, None]).reshape(-1, len(pieces))
    inside ^= ~inside[:, :1]
    sides, first = np.unique(inside @ (1 << pieces), return_index=True)
    inside = inside[first]
    outwards = (boxes * [[-1], [-1], [1], [1]])[:, None]
    one, other = (np.where(side, outwards, -np.inf).max(axis=2) for side in (inside, ~inside))
    shared = np.minimum(one, other)
    overlap = (shared[:2] + shared[2:]).min(axis=0)
    # A part that wraps around another overlaps its box. What counts then is ink inside that box.
    within = [
        (np.clip(reach - 0.04, 0, None).prod(axis=0) * side).sum(axis=1)
        for box, side in ((one, ~inside), (other, inside))
        for common in [np.minimum(box[:, :, None], outwards)]
        for reach in [common[:2] + common[2:]]
    ]
    cost = np.minimum(overlap, _WRAPPING_COST + 1.5 * np.minimum(*within))
    cost += _CUT_COST * ((inside @ contacts[np.ix_(pieces, pieces)]) * ~inside).sum(axis=1)
    best: list[int] = sides[np.argsort(cost, kind="stable")[:count]].tolist()
    return best


def parts_of(glyph: Dissection) -> list[int]:
    """The whole, the sides of its likeliest splits three deep, and each piece alone."""
    count = len(glyph.sizes)
    boxes, contacts = _boxes(glyph), np.zeros((count, count))
    for cut in glyph.cuts:
        one, other = glyph.sides(cut)
        contacts[[one, other], [other, one]] += 1 if cut.is_join else 0.3
    found = dict.fromkeys([glyph.whole, *(1 << piece for piece in range(count))])
    level = [glyph.whole]
    for kept in _SPLITS_KEPT:
        deeper = []
        for part in level:
            if part.bit_count() > 1:
                pieces = np.flatnonzero(part >> np.arange(count) & 1)
                for side in _best_splits(boxes, contacts, pieces, kept):
                    deeper += [side, part ^ side]
        level = [part for part in dict.fromkeys(deeper) if part not in found]
        found |= dict.fromkeys(level)
        level = level[:8]
    return list(found)
