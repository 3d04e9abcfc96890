"""Cutting an aligned line into letters, each with its own dots and marks."""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.core.frames import Ink
from glyphforge.model.hand.alignment import Alignment, Floats
from glyphforge.model.hand.seams import regions, seams_between
from glyphforge.reading.scans.cleaning import pen_width
from glyphforge.text.letters import Form, Letter

_SOLID = 0.4  # of the darkest ink. Higher than for cropping, so that blur joins fewer strokes
_LARGEST_MARK = 9  # in squares of the pen's width
_MARK_REACH = 0.25  # in heights of the writing
_MARK_DISTANCE_COST = 5.0

Numbers = NDArray[np.int64]
Point = tuple[float, float]


@frozen(eq=False)
class CutLetter:
    """One letter's ink. Rows and columns are those of its line."""

    letter: Letter
    ink: Ink
    top: int
    left: int
    body: tuple[slice, slice]
    """The box around its main stroke."""
    drift: float
    """How far the middle of that stroke lies to the right of the letter's aligned place, as a
    share of the line's width."""
    marks: Floats
    """The ink above and below that stroke, in squares of the pen's width."""
    join: Point | None
    """The row and column at which a stroke comes in from the letter to its left."""
    fault: float
    """How far the cut to its left is from what the spelling asks for: one stroke, or none."""
    certainty: float


@frozen(eq=False)
class CutLine:
    letters: Sequence[CutLetter | None]
    """From left to right. None where no ink was found for a letter."""
    pen: float

    @property
    def found(self) -> list[CutLetter]:
        return [each for each in self.letters if each]


def _settle_marks(
    owners: Numbers,
    areas: Floats,
    centres: Floats,
    bodies: Sequence[tuple[slice, slice] | None],
    usual: Floats,
    height: float,
) -> Floats:
    """Move marks to a neighbour that lacks them. Gives each letter's marks, above and below."""
    marks = np.zeros((len(bodies), 2))

    def place(mark: int, owner: int) -> tuple[int, float]:
        """On which side of the letter the mark lies, and how far from it along the line."""
        if (body := bodies[owner]) is None:
            return 0, np.inf
        (row, column), (rows, columns) = centres[mark], body
        distance = max(columns.start - column, column - columns.stop, 0) / height
        return int(2 * row > rows.start + rows.stop), distance

    def cost(mark: int, owner: int) -> float:
        side, distance = place(mark, owner)
        lacking = usual[owner, side] - marks[owner, side]
        change = 0 if np.isnan(lacking) else abs(lacking - areas[mark]) - abs(lacking)
        return change + _MARK_DISTANCE_COST * distance if distance < _MARK_REACH else np.inf

    for mark, owner in enumerate(owners):
        marks[owner, place(mark, owner)[0]] += areas[mark]
    for mark in [*range(len(owners))] * 2:
        owner = owners[mark]
        marks[owner, place(mark, owner)[0]] -= areas[mark]
        near = [owner, *range(max(owner - 2, 0), min(owner + 3, len(bodies)))]
        if areas[mark] < _LARGEST_MARK:
            owners[mark] = owner = min(near, key=lambda each: cost(mark, each))
        marks[owner, place(mark, owner)[0]] += areas[mark]
    return marks


def _contacts(owner: Numbers, count: int) -> tuple[Floats, Floats, Floats]:
    """By letter, where its ink meets that of the letter to its left: how long the contact is,
    its middle, and how far it is spread over the rows."""
    rows, columns = np.nonzero((owner[:, :-1] >= 0) & (owner[:, 1:] > owner[:, :-1]))
    letter = owner[rows, columns + 1]
    length = np.bincount(letter, minlength=count).astype(float)
    row, column, square = (
        np.bincount(letter, each, count) / length.clip(min=1)
        for each in (rows + 0.5, columns + 1.0, (rows + 0.5) ** 2)
    )
    return length, np.stack([row, column], axis=1), np.sqrt((square - row**2).clip(min=0))


def cut_letters(ink: Ink, alignment: Alignment, usual_marks: Mapping[Form, Floats]) -> CutLine:
    """Seams part the letters. A stroke that is the main one of no letter stays whole."""
    letters, count = alignment.letters, len(alignment.letters)
    solid = ink > _SOLID * ink.max()
    height, pen = float(np.ptp(np.flatnonzero(solid.any(axis=1))) + 1), pen_width(ink)
    places = alignment.centres * ink.shape[1]
    region = regions(seams_between(ink, places, height), ink.shape[1])
    strokes, stroke_count = ndimage.label(solid, np.ones((3, 3)))
    shares = np.bincount(
        (strokes * count + region)[solid], minlength=(stroke_count + 1) * count
    ).reshape(-1, count)
    main = shares.argmax(axis=0)  # 0 for a letter without ink
    first, last = np.full(len(shares), count), np.full(len(shares), -1)
    np.minimum.at(first, main, np.arange(count))
    np.maximum.at(last, main, np.arange(count))
    loose = np.flatnonzero(last[1:] < 0) + 1
    in_body = solid & (last[strokes] >= 0)
    owner = np.where(in_body, region.clip(first[strokes], last[strokes]), -1)
    bodies = ndimage.find_objects(owner + 1, count)
    sums = np.bincount(owner[in_body], np.nonzero(in_body)[1] + 0.5, count)
    middles = sums / np.bincount(owner[in_body], minlength=count).clip(min=1)
    length, joins, spread = _contacts(owner, count)

    first[loose] = owners = shares[loose].argmax(axis=1)
    areas = shares[loose].sum(axis=1)
    centres = np.stack(
        [np.bincount(strokes[solid], each)[loose] / areas for each in np.nonzero(solid)], axis=1
    )
    usual = np.array([usual_marks.get(each.form, (np.nan, np.nan)) for each in letters])
    marks = _settle_marks(owners, areas / pen**2, centres, bodies, usual, height)
    first[loose] = owners
    owner = np.where(solid & ~in_body, first[strokes], owner)
    # Soft edges and faint strokes go with the nearest solid ink.
    distance, nearest = ndimage.distance_transform_edt(~solid, return_indices=True)
    owner = np.where((ink > 0) & (distance <= max(1.5, pen)), owner[tuple(nearest)], -1)

    cut: list[CutLetter | None] = []
    for index, box in enumerate(ndimage.find_objects(owner + 1, count)):
        if box is None or bodies[index] is None:
            cut.append(None)
            continue
        letter, crossed = letters[index], length[index] / pen
        if not letter.form.joins_left:
            fault = min(crossed, 1) + crossed / 4
        elif crossed:
            fault = max(crossed - 1.5, 0) + max(spread[index] / pen - 0.6, 0)
        else:
            fault = 1.0
        cut.append(
            CutLetter(
                letter,
                np.where(owner[box] == index, ink[box], 0).astype(np.uint8),
                box[0].start,
                box[1].start,
                bodies[index],
                float(middles[index] / ink.shape[1] - alignment.centres[index]),
                marks[index],
                (joins[index, 0], joins[index, 1]) if crossed else None,
                float(fault),
                float(alignment.certainty[index]),
            )
        )
    return CutLine(cut, pen)
