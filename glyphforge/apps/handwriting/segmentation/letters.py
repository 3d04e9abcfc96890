"""What a ligature's letters call for on paper: a body of some size, and dots and other marks.

The table is model-written, and loose enough for Naskh, Nastaliq and handwriting.
"""

import math
import unicodedata
from functools import lru_cache

from attrs import frozen

from glyphforge.support.errors import UnsupportedText
from glyphforge.text.arabic import INITIAL, MEDIAL, joining_forms

# Letters of one skeleton: width when joined onward, width at a ligature's end, and how far the
# end form rises above and falls below the baseline. Lengths are in alef heights.
_SKELETONS = {
    "اٱ": (0.2, 0.2, 1.0, 0.0),
    "بپتٹث": (0.35, 1.2, 0.45, 0.0),
    "جچحخ": (0.75, 0.85, 0.5, 0.55),
    "دڈذ": (0.55, 0.55, 0.6, 0.0),
    "رڑزژ": (0.55, 0.55, 0.35, 0.3),
    "سش": (0.8, 1.4, 0.45, 0.4),
    "صض": (1.0, 1.6, 0.5, 0.4),
    "طظ": (0.9, 1.0, 1.0, 0.0),
    "عغ": (0.55, 0.8, 0.6, 0.55),
    "ف": (0.5, 1.3, 0.65, 0.0),
    "ق": (0.5, 0.95, 0.55, 0.4),
    "كکگ": (0.65, 1.3, 1.1, 0.0),
    "ل": (0.3, 0.85, 1.0, 0.35),
    "م": (0.5, 0.6, 0.4, 0.6),
    "نں": (0.35, 0.9, 0.45, 0.35),
    "و": (0.55, 0.55, 0.45, 0.25),
    "هةہۃە": (0.5, 0.5, 0.5, 0.0),
    "ھ": (0.7, 0.75, 0.6, 0.0),
    "يیى": (0.35, 0.95, 0.45, 0.4),
    "ے": (0.35, 1.1, 0.4, 0.2),
    "ء": (0.45, 0.45, 0.45, 0.0),
    "۔.،,": (0.25, 0.25, 0.2, 0.0),
    "؟": (0.45, 0.45, 0.7, 0.0),
    "0123456789١٢٣٤٥٦٧٨٩۱۲۳۴۵۶۷۸۹": (0.45, 0.45, 0.8, 0.0),
    "٠۰": (0.2, 0.2, 0.2, 0.0),
}
_SKELETON_OF = {letter: sizes for letters, sizes in _SKELETONS.items() for letter in letters}
_TALL = "اٱطظكکگل"
_DOTS_ABOVE = dict.fromkeys("خذزضظغفن", 1) | dict.fromkeys("تقةۃ", 2) | dict.fromkeys("ثشژ", 3)
_DOTS_BELOW = dict.fromkeys("بج؟", 1) | dict.fromkeys("ي", 2) | dict.fromkeys("پچ", 3)
_HAMZA_ABOVE = "\N{ARABIC HAMZA ABOVE}"
_MARKS_BELOW = "\u064d\u0650\u0655\u0656"  # kasratan, kasra, hamza below, subscript alef
_DOUBLE_MARKS = "\u064b\u064c\u064d"  # tanwin
_STROKE_SIZES = (0.35, 1.75)  # so that a stray dot cannot pass for a gaf's bar


@frozen
class Mark:
    """The ink that one letter has apart from its body, on one side."""

    above: bool
    along: float  # the letter's place in the ligature, from 0 at the right to 1 at the left
    dots: int = 0  # they may be run together into a dash or a caret; 0 for any other sign
    pieces: int = 1  # at most
    sizes: tuple[float, float] = (0.0, 1.0)  # of a piece, least and most, in alef heights
    required: bool = True


@frozen
class Expectation:
    text: str
    width: float
    height: float
    marks: tuple[Mark, ...]
    is_upright: bool  # an alef alone

    @property
    def size(self) -> float:
        return math.hypot(self.width, self.height)


@lru_cache(maxsize=16384)
def expectation(ligature: str) -> Expectation:
    """What to look for, or UnsupportedText for a character that the table does not have."""
    text = unicodedata.normalize("NFD", ligature)  # hamza and madda become marks like any other
    letters: list[tuple[str, int, list[str]]] = []
    for character, form in zip(text, joining_forms(text), strict=True):
        if character in _SKELETON_OF:
            letters.append((character, form, []))
        elif letters and unicodedata.combining(character):
            letters[-1][2].append(character)
        else:
            raise UnsupportedText(
                f"the transcript has {character} (U+{ord(character):04X}), whose shape is not known"
            )

    _, last_width, rise, fall = _SKELETON_OF[letters[-1][0]]
    widths = [_SKELETON_OF[letter][0] for letter, _, _ in letters[:-1]] + [last_width]
    if any(letter in _TALL for letter, _, _ in letters):
        rise = max(rise, 1.0)
    marks = []
    for index, (letter, form, signs) in enumerate(letters):
        along = (sum(widths[:index]) + widths[index] / 2) / sum(widths)
        marks += _marks(letter, form, signs, along)
    is_upright = len(letters) == 1 and letters[0][0] in "اٱ"
    return Expectation(ligature, sum(widths), rise + fall, tuple(marks), is_upright)


def _marks(letter: str, form: int, signs: list[str], along: float) -> list[Mark]:
    marks = [
        Mark(sign not in _MARKS_BELOW, along, pieces=1 + (sign in _DOUBLE_MARKS)) for sign in signs
    ]
    joins_onward = form in (INITIAL, MEDIAL)
    if letter in "يی" and _HAMZA_ABOVE in signs:
        return marks  # the hamza takes the place of the dots
    if letter == "ی" and joins_onward:
        letter = "ي"
    for above, table in ((True, _DOTS_ABOVE), (False, _DOTS_BELOW)):
        if letter in table:
            marks.append(Mark(above, along, dots=table[letter], pieces=table[letter]))
    if letter in "ٹڈڑٱ":
        marks.append(Mark(True, along))
    if letter == "گ":
        marks.append(Mark(True, along, sizes=_STROKE_SIZES))
    # Strokes that some hands and fonts join to the body and others do not.
    if letter in "كکگطظ":
        marks.append(Mark(True, along, sizes=_STROKE_SIZES, required=False))
    if letter in "هہ" and joins_onward:
        marks.append(Mark(False, along, required=letter == "ہ" and form == INITIAL))
    return marks
