"""Writing a new line with the pieces of real ones (StackMix, with joining forms)."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glyphforge.core.frames import Frame, Ink
from glyphforge.core.interfaces import ImageSource
from glyphforge.model.hand.choosing import STAND_IN, Chooser
from glyphforge.model.hand.hand import Hand
from glyphforge.model.hand.pieces import LARGEST_PIECE, Frontier, Piece
from glyphforge.model.hand.stand_ins import VARIANTS, StandIns
from glyphforge.support.errors import GlyphforgeError
from glyphforge.text.letters import Letter, letters_of

_COMMONEST = 24
_FAINT = 40
_WOBBLE = 0.012  # of a run of joined letters about the line, in image heights
_RESIZING = 0.15
_LEAST_GAP = 1.0
_MOST_PIXELS = 2**25


def _paper(height: int, width: int) -> Ink:
    """A model's file says how far apart its pieces lie, and it may come from a stranger."""
    if int(height) * int(width) > _MOST_PIXELS:
        raise GlyphforgeError("The model is damaged: its pieces make a line far too large.")
    return np.zeros((height, width), np.uint8)


def reframed(ink: Ink, frame: Frame) -> Ink:
    """Cropped to its ink and scaled into the frame, as a scan is. Nothing is cleaned away."""
    rows, columns = (np.flatnonzero(ink.max(axis=axis) > _FAINT) for axis in (1, 0))
    if not rows.size:
        return np.zeros((frame.size, frame.size), np.uint8)
    ink = ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    inner = frame.size - 2 * frame.margin
    scale = min(inner / len(ink), 2.0)  # a full stop must not fill the line
    height, width = (max(1, round(side * scale)) for side in ink.shape)
    scaled = Image.fromarray(ink).resize((width, height), Image.Resampling.LANCZOS)
    above = (frame.size - height) // 2
    return np.pad(np.asarray(scaled), ((above, frame.size - height - above), (frame.margin,) * 2))


def _varied(ink: Ink, top: float, rng: np.random.Generator) -> tuple[Ink, float]:
    """At a slightly other width and height, since nobody writes a letter twice alike."""
    down, across = np.exp(rng.uniform(-_RESIZING, _RESIZING, 2))
    size = max(1, round(ink.shape[1] * across)), max(1, round(len(ink) * down))
    return np.asarray(Image.fromarray(ink).resize(size, Image.Resampling.LANCZOS)), top * down


class Composer:
    """Without a `source`, it writes only the forms that the hand has."""

    def __init__(self, hand: Hand, source: ImageSource | None, frame: Frame) -> None:
        self.pieces, self.frame = hand.pieces, frame
        pieces = hand.pieces
        self._starts = np.r_[0, pieces.shapes.prod(axis=1, dtype=np.int64).cumsum()]
        self.chooser = Chooser(hand, lambda form: self.stand_ins.has(form))
        self.rows = self.chooser.rows
        boxes = np.c_[pieces.corners[:, 0], pieces.shapes]
        commonest = sorted(self.rows, key=lambda form: -len(self.rows[form]))[:_COMMONEST]
        usual = {form: tuple(np.median(boxes[self.rows[form]], axis=0)) for form in commonest}
        darkness = float(np.median(np.maximum.reduceat(pieces.pixels, self._starts[:-1])))
        self.stand_ins = StandIns(source, frame, usual, darkness)
        joined = np.array([form.joins_left for form in hand.forms])[pieces.form]
        self._apart = pieces.follows & ~joined
        self._habits = lru_cache(maxsize=256)(self._habits_of)

    def lacks(self, text: str) -> list[str]:
        """The letters that neither the writers nor the template can give."""
        forms = dict.fromkeys(letter.form for letter in letters_of(text))
        return [f.text for f in forms if f not in self.rows and not self.stand_ins.has(f)]

    def _habits_of(self, style: int) -> tuple[NDArray[np.float32], list[NDArray[np.float32]]]:
        """A writer's pens, and the gaps that they leave without a space and with one."""
        pieces = self.pieces
        own = pieces.style == style
        own |= not own.any()
        apart = own & self._apart
        return pieces.pens[own], [pieces.gaps[apart & (pieces.after_space == s)] for s in (0, 1)]

    def _piece(self, row: int) -> Piece:
        pieces = self.pieces
        ink = pieces.pixels[self._starts[row] : self._starts[row + 1]].reshape(pieces.shapes[row])
        joins = pieces.joins[row].tolist()
        return Piece(ink, float(pieces.corners[row, 0]), tuple(joins[:2]), tuple(joins[2:]))

    def _goes_on(self, before: int, row: int, letter: Letter) -> bool:
        is_next = before != STAND_IN and row == before + 1 and self.pieces.follows[row]
        return bool(is_next and self.pieces.after_space[row] == letter.after_space)

    def _joined(
        self, pieces: Sequence[Piece], rows: Sequence[int], letters: Sequence[Letter]
    ) -> tuple[Ink, float]:
        """Letters that are joined or were neighbours, as one image, and its top."""
        corners = [(0, 0)]
        for index in range(1, len(pieces)):
            if self._goes_on(rows[index - 1], row := rows[index], letters[index]):
                step = np.array([self.pieces.rises[row], self.pieces.corners[row, 1]])
            else:  # half a pixel of overlap, so that the stroke shows no crack
                step = np.subtract(pieces[index - 1].right_join, pieces[index].left_join) - (0, 0.5)
            limit = LARGEST_PIECE * self.frame.size  # however the joins climb
            top = min(max(corners[-1][0] + round(step[0]), -limit), limit)
            corners.append((top, corners[-1][1] + round(step[1])))
        starts = np.array(corners) - np.min(corners, axis=0)
        stops = starts + [piece.ink.shape for piece in pieces]
        ink = _paper(*stops.max(axis=0))
        for piece, (top, left), (bottom, right) in zip(pieces, starts, stops, strict=True):
            np.maximum(ink[top:bottom, left:right], piece.ink, out=ink[top:bottom, left:right])
        return ink, float(np.mean([piece.top for piece in pieces] - starts[:, 0]))

    def write(self, text: str, style: int, rng: np.random.Generator) -> tuple[Ink, list[int]]:
        """An image of a text that it `lacks` nothing for, mostly from one writer's pieces, and
        the rows of those pieces."""
        letters, size, (pens, gaps) = letters_of(text), self.frame.size, self._habits(style)
        pen, variant = float(pens[rng.integers(len(pens))]), int(rng.integers(VARIANTS))
        rows = self.chooser.choose(letters, style, pen, rng)
        pieces = [
            self.stand_ins.piece(letter.form, variant, round(2 * pen) / 2)
            if row == STAND_IN
            else self._piece(row)
            for row, letter in zip(rows, letters, strict=True)
        ]
        breaks = [
            index
            for index, letter in enumerate(letters)
            if not index
            or not (letter.form.joins_left or self._goes_on(rows[index - 1], rows[index], letter))
        ]
        runs = [
            _varied(*self._joined(pieces[a:b], rows[a:b], letters[a:b]), rng)
            for a, b in pairwise([*breaks, len(letters)])
        ]
        tops = np.round([top for _, top in runs] + rng.normal(0, _WOBBLE * size, len(runs)))
        tops = (tops - tops.min()).astype(int)
        height = max(top + len(ink) for top, (ink, _) in zip(tops, runs, strict=True))
        frontier, lefts = Frontier(max(height, 3 * size)), []
        for start, top, (ink, _) in zip(breaks, tops, runs, strict=True):
            usual = gaps[spaced := letters[start].after_space]
            gap = usual[rng.integers(len(usual))] if usual.size else size / (6 if spaced else 24)
            touching = frontier.touching(ink, top)
            lefts.append(round(touching + max(gap, _LEAST_GAP)) if np.isfinite(touching) else 0)
            frontier.add(ink, top, lefts[-1])
        placed = list(zip(tops, np.subtract(lefts, min(lefts)), runs, strict=True))
        line = _paper(height, max(left + ink.shape[1] for _, left, (ink, _) in placed))
        for top, left, (ink, _) in placed:
            window = line[top : top + len(ink), left : left + ink.shape[1]]
            np.maximum(window, ink, out=window)
        return reframed(line, self.frame), rows
