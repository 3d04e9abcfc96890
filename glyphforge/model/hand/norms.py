"""What each letter form usually looks like in some lines, and how a line or a cut differs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from attrs import evolve

from glyphforge.core.frames import Ink
from glyphforge.model.hand.alignment import Alignment, Floats
from glyphforge.model.hand.cutting import CutLetter, CutLine, cut_letters
from glyphforge.text.letters import Form

_FEWEST_EXAMPLES = 3
_RECENTRINGS = 2
_FEWEST_FOR_A_SLOPE = 12


def _body_size(cut: CutLetter) -> Floats:
    return np.array([side.stop - side.start for side in cut.body], float)


def _body_middle(cut: CutLetter) -> Floats:
    return np.array([(side.start + side.stop) / 2 for side in cut.body])


def _medians(
    lines: Iterable[CutLine], measure: Callable[[CutLine, CutLetter], Floats]
) -> dict[Form, Floats]:
    values = defaultdict(list)
    for line in lines:
        for cut in line.found:
            values[cut.letter.form].append(measure(line, cut))
    return {f: np.median(v, axis=0) for f, v in values.items() if len(v) >= _FEWEST_EXAMPLES}


class Norms:
    """Lengths are in pixels of a line of the usual size."""

    def __init__(self, lines: Sequence[CutLine]) -> None:
        self.marks = _medians(lines, lambda _, cut: cut.marks)
        self.sizes = _medians(lines, lambda _, cut: _body_size(cut))
        scales = {line: self.scale(line) for line in lines}
        self.sizes = _medians(lines, lambda line, cut: _body_size(cut) / scales[line])
        middles = {line: np.median([_body_middle(c)[0] for c in line.found]) for line in lines}
        self.drops = _medians(
            lines, lambda line, cut: (_body_middle(cut)[:1] - middles[line]) / scales[line]
        )
        self.usual_size = float(np.median([size.max() for size in self.sizes.values()] or [1.0]))

    def _known(self, line: CutLine) -> list[CutLetter]:
        return [cut for cut in line.found if cut.letter.form in self.sizes]

    def scale(self, line: CutLine) -> float:
        """How large the line's letters are, against the same letters elsewhere."""
        ratios = [
            np.hypot(*_body_size(cut)) / np.hypot(*self.sizes[cut.letter.form])
            for cut in self._known(line)
        ]
        return float(np.median(ratios)) if ratios else 1.0

    def middle_row(self, line: CutLine) -> Callable[[float], float]:
        """By column, the row that the line's letters are written along."""
        scale, known = self.scale(line), self._known(line)
        rows, columns = np.array([_body_middle(cut) for cut in known or line.found]).T
        if known:
            rows -= scale * np.array([self.drops[cut.letter.form][0] for cut in known])
        slope, half = 0.0, len(rows) // 2
        if len(rows) >= _FEWEST_FOR_A_SLOPE:
            run = np.median(columns[half:]) - np.median(columns[:half])
            slope = (np.median(rows[half:]) - np.median(rows[:half])) / max(run, 1)
        start = np.median(rows - slope * columns)
        return lambda column: float(start + slope * column)

    def oddness(self, cut: CutLetter, scale: float) -> float:
        """0 for a letter of the usual size with the usual marks. From 1, it is likely miscut."""
        doubt, form = 1 - cut.certainty, cut.letter.form
        if form not in self.sizes:
            return doubt
        slack = self.usual_size / 4
        ratios = np.abs(np.log((_body_size(cut) / scale + slack) / (self.sizes[form] + slack)))
        marks = np.abs(cut.marks - self.marks[form]) / (1 + 0.6 * self.marks[form])
        return float(doubt + 3 * (ratios - 0.25).clip(min=0).sum() + (marks - 0.4).clip(0, 2).sum())


def recentred(alignment: Alignment, ink: Ink, drifts: Mapping[Form, float]) -> Alignment:
    """The alignment with each letter's place moved to its middle."""
    shifts = np.array([drifts.get(letter.form, 0) for letter in alignment.letters])
    return evolve(alignment, centres=np.sort(alignment.centres + shifts * len(ink) / ink.shape[1]))


def usual_drifts(inks: Sequence[Ink], alignments: Sequence[Alignment]) -> dict[Form, float]:
    """By form, how far its middle lies to the right of its aligned place, in image heights.

    A CTC reader names a letter at some point that it likes, such as its left end.
    """
    drifts: dict[Form, float] = {}
    for _ in range(_RECENTRINGS):
        found = defaultdict(list)
        for ink, alignment in zip(inks, alignments, strict=True):
            for cut in cut_letters(ink, recentred(alignment, ink, drifts), {}).found:
                found[cut.letter.form].append(cut.drift * ink.shape[1] / len(ink))
        drifts = {f: drifts.get(f, 0) + float(np.median([0, *each])) for f, each in found.items()}
    return drifts
