"""Forced alignment: where each letter of a transcript lies in its line."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from glyphforge.core.frames import Ink
from glyphforge.model.hand.reader import LineReader
from glyphforge.support.errors import UnsupportedText
from glyphforge.text.letters import Letter, letters_of

Floats = NDArray[np.float64]


@frozen(eq=False)
class Alignment:
    letters: Sequence[Letter]
    centres: Floats
    """Each letter's place, as a share of the image's width."""
    certainty: Floats
    """How likely the reader finds each letter there, from 0 to 1."""


def likeliest_path(frames: NDArray[np.float32], label: Sequence[int]) -> NDArray[np.int64]:
    """Viterbi through CTC's lattice. For each frame, the index into `label`, or -1 for a blank."""
    states = np.zeros(2 * len(label) + 1, np.int64)
    states[1::2] = label
    no_skip = np.where(states != np.r_[0, 0, states[:-2]], 0, -np.inf)
    best = np.full(len(states) + 2, -np.inf)  # the first two stand for no state
    best[2] = 0
    moves = np.zeros((len(frames), len(states)), np.int8)
    for move, scores in zip(moves, frames[:, states], strict=True):
        ways = np.stack([best[2:], best[1:-1], best[:-2] + no_skip])
        move[:], best[2:] = ways.argmax(axis=0), ways.max(axis=0) + scores
    state = len(states) - 1 - int(best[-2] > best[-1])
    if not np.isfinite(best[state + 2]):
        raise UnsupportedText("its transcript is too long for the image")
    path = np.zeros(len(frames), np.int64)
    for frame in reversed(range(len(frames))):
        path[frame] = state // 2 if state % 2 else -1
        state -= int(moves[frame, state])
    return path


def align(reader: LineReader, ink: Ink, text: str) -> Alignment:
    """Raises UnsupportedText if the transcript cannot be laid along the image."""
    letters = letters_of(text)
    symbols = "".join(letter.symbols for letter in letters)
    if not symbols or not reader.classes.keys() >= set(symbols):
        raise UnsupportedText("its transcript has no letters that the reader knows")
    label, frames = [reader.classes[each] for each in symbols], reader.frames(ink)
    path = likeliest_path(frames, label)
    centres, certainty, start = [], [], 0
    for letter in letters:
        own = [i for i, each in enumerate(letter.symbols, start) if each != " "]
        where = np.flatnonzero((path >= own[0]) & (path <= own[-1]))
        centres.append((where.mean() + 0.5) / len(frames))
        certainty.append(min(frames[path == i, label[i]].max() for i in own))
        start += len(letter.symbols)
    return Alignment(letters, np.array(centres), np.exp(certainty, dtype=np.float64))
