"""Cut lines into ligatures by aligning them with a reader that trains on the same lines."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise

import numpy as np
import torch
from PIL import Image

from glyphforge.apps.handwriting.segmentation.line import Cut
from glyphforge.apps.handwriting.segmentation.pieces import Disagreement
from glyphforge.core.frames import Ink
from glyphforge.core.images import Images
from glyphforge.model.hand.alignment import Alignment, align
from glyphforge.model.hand.cutting import CutLetter, CutLine, cut_letters
from glyphforge.model.hand.norms import Norms, recentred, usual_drifts
from glyphforge.reading.scans.framing import MAX_ASPECT, crop_to_ink
from glyphforge.support.devices import reusing_memory
from glyphforge.support.errors import UnsupportedText
from glyphforge.training.hand import LEAST_CERTAINTY, train_aligner

_READ_AT = 48
_MOST_MEASURED = 400
_MOST_ODDNESS = 0.8


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """Sums depend on the number of threads, and a continued command must cut the same."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _padded(ink: Ink) -> Ink:
    """The writing with the margins that a frame has, at the scan's resolution."""
    ink = crop_to_ink(ink)
    if not ink.any():
        raise UnsupportedText("the image is blank")
    if ink.shape[1] > MAX_ASPECT * len(ink):
        raise UnsupportedText(f"its ink is over {MAX_ASPECT} times as wide as it is high")
    return np.pad(ink, max(1, len(ink) // 6))


def _reduced(ink: Ink) -> Ink:
    size = max(1, round(ink.shape[1] * _READ_AT / len(ink))), _READ_AT
    return np.asarray(Image.fromarray(ink).resize(size, Image.Resampling.BICUBIC))


def _as_one(letters: Sequence[CutLetter]) -> Cut:
    top, left = min(each.top for each in letters), min(each.left for each in letters)
    bottom, right = np.max([np.add((e.top, e.left), e.ink.shape) for e in letters], axis=0)
    ink = np.zeros((bottom - top, right - left), np.uint8)
    for each in letters:
        ink[each.top - top :, each.left - left :][: len(each.ink), : each.ink.shape[1]] += each.ink
    in_order = sorted((each.letter for each in letters), key=lambda letter: letter.start)
    return Cut("".join(letter.form.text for letter in in_order), ink, top, left)


class AlignedCutter:
    """It learns from `lines`, which are scans with their transcripts, read one at a time."""

    def __init__(self, lines: Iterator[tuple[Ink, str]], steps: int) -> None:
        reduced, whole, cpu = Images(), list[Ink](), torch.device("cpu")
        for ink, text in lines:
            with suppress(UnsupportedText):
                reduced.add(_reduced(ink := _padded(ink)), text)
                whole += [ink] if len(whole) < _MOST_MEASURED else []
        with _on_one_thread(), reusing_memory(cpu):
            self.reader = train_aligner(reduced, steps, 0, cpu)
        aligned = {}
        for row in range(len(whole)):
            with suppress(UnsupportedText):
                aligned[row] = self._aligned(reduced.inks[row], reduced.texts[row] or "")
        self.drifts = usual_drifts([reduced.inks[row] for row in aligned], list(aligned.values()))
        self.norms = Norms([])
        for _ in range(2):  # the second cuts know which marks each letter should have
            self.norms = Norms([self._letters(whole[row], each) for row, each in aligned.items()])

    def _aligned(self, reduced: Ink, text: str) -> Alignment:
        with _on_one_thread():
            alignment = align(self.reader, reduced, text)
        if alignment.certainty.mean() < LEAST_CERTAINTY:
            raise UnsupportedText("the reader cannot find its transcript in it")
        return alignment

    def _letters(self, ink: Ink, alignment: Alignment) -> CutLine:
        return cut_letters(ink, recentred(alignment, ink, self.drifts), self.norms.marks)

    def cut(self, ink: Ink, text: str) -> list[Cut]:
        """The ligatures that stand clear of their neighbours and look as their letters do
        elsewhere, in reading order."""
        ink = _padded(ink)
        alignment = self._aligned(_reduced(ink), text)
        line, letters = self._letters(ink, alignment), alignment.letters
        scale, cuts = self.norms.scale(line), {}
        starts = [index for index, letter in enumerate(letters) if not letter.form.joins_left]
        for start, stop in pairwise([*starts, len(letters)]):
            # A letter without ink has left it with one of its neighbours.
            if not all(line.letters[max(start - 1, 0) : stop + 1]):
                continue
            own = [each for each in line.letters[start:stop] if each]
            touches = any(each and each.fault for each in line.letters[start : stop + 1 : len(own)])
            is_whole = all(each.join for each in own[1:])
            is_usual = all(self.norms.oddness(each, scale) < _MOST_ODDNESS for each in own)
            if is_whole and is_usual and not touches and (cut := _as_one(own)).text[0].isalpha():
                cuts[own[0].letter.start] = cut
        if not cuts:
            raise Disagreement("none of its ligatures can be cut with certainty")
        return [cuts[start] for start in sorted(cuts)]
