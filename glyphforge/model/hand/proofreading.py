"""Finding the badly cut pieces of a hand, by writing trial lines and reading them."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from attrs import evolve

from glyphforge.core.frames import Frame
from glyphforge.model.hand.alignment import align
from glyphforge.model.hand.composing import Composer
from glyphforge.model.hand.hand import Hand
from glyphforge.support.console import tracked
from glyphforge.support.errors import UnsupportedText
from glyphforge.text.letters import letters_of

_TRIALS_A_LINE, _MOST_TRIALS = 8, 1600
_PRIOR_TRIALS = 2
_WEIGHT = 3.0
_LONGEST_TRIAL = 40


def _trial_text(words: Sequence[str], length: int, rng: np.random.Generator) -> str:
    text = ""
    while len(text) < length:
        text += " " + words[int(rng.integers(len(words)))]
    return text.strip()


def proofread(hand: Hand, texts: Sequence[str], frame: Frame) -> Hand:
    """The hand with higher faults for the cuts beside which the reader loses a letter.

    Such a cut has left a dot or a tooth with the wrong piece, which no measure of the seam shows.
    """
    pieces, rng = hand.pieces, np.random.default_rng(0)
    composer = Composer(hand, None, frame)
    words = [word for word in " ".join(texts).split() if not composer.lacks(word)]
    length = min(int(np.median([len(text) for text in texts])), _LONGEST_TRIAL)
    doubts, trials = np.zeros(pieces.faults.shape), np.zeros(pieces.faults.shape)
    count = min(_TRIALS_A_LINE * len(texts), _MOST_TRIALS) if words else 0
    for _ in tracked("Trying the pieces", range(count)):
        text, style = _trial_text(words, length, rng), int(rng.choice(pieces.style))
        with suppress(UnsupportedText):
            ink, rows = composer.write(text, style, rng)
            doubt = 1 - align(hand.reader, ink, text).certainty
            doubt *= [composer.chooser.is_common(letter.form) for letter in letters_of(text)]
            is_cut = np.diff(rows) != 1
            for side, at in enumerate((np.r_[True, is_cut], np.r_[is_cut, True])):
                np.add.at(doubts[:, side], np.array(rows)[at], doubt[at])
                np.add.at(trials[:, side], np.array(rows)[at], 1)
    usual = doubts.sum() / max(trials.sum(), 1)
    mean = (doubts + _PRIOR_TRIALS * usual) / (trials + _PRIOR_TRIALS)
    faults = pieces.faults + _WEIGHT * (mean - usual)
    return evolve(hand, pieces=evolve(pieces, faults=faults.astype(np.float32)))
