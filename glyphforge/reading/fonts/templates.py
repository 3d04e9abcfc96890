"""Choose the bundled font that is most like the scans, as the template for their texts.

A sample of the scans' own texts is drawn in two fonts, and the scans are placed between the two.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import regex
from scipy import ndimage

from glyphforge.core.frames import Ink
from glyphforge.core.images import Images
from glyphforge.reading.fonts.drawing import draw_text
from glyphforge.reading.fonts.font import NASKH, Font
from glyphforge.reading.fonts.shaping import shape
from glyphforge.reading.fonts.suitability import NASTALIQ, SANS, font_for_script
from glyphforge.reading.scans.cleaning import connected_pieces
from glyphforge.reading.scans.framing import scale_to_height
from glyphforge.support.errors import UnsupportedText
from glyphforge.text.languages import looks_urdu

BY_SCRIPT = "bundled:by-script"
JOINED_HAND, PRINTED_HAND = "bundled:joined-hand", "bundled:printed-hand"

_LOOKED_AT = 32
_HEIGHT = 36
_ARTICLES = ("ال", "ٱل", "وال", "بال")
# Of the words. In 26 books, Arabic had at least 13%, and Persian, Ottoman and Pashto at most 9%.
_ARABIC_ARTICLE_SHARE = 0.11
# The slope from which scans count as Nastaliq, with Naskh at 0 and Nastaliq at 1.
_URDU_SLOPE, _OTHER_SLOPE = 0.3, 0.85


class Choice(NamedTuple):
    font: str
    reason: str


def _slope(ink: Ink) -> float:
    """How far the strokes that fall to the left, as Nastaliq's do, outweigh those that rise."""
    down, right = (ndimage.gaussian_filter(ink / 255, 1, order=axis) for axis in ((1, 0), (0, 1)))
    return float(2 * (down * right).sum() / (down**2 + right**2).sum())


def _pieces(ink: Ink) -> float:
    """Of letters: dots and accents do not count."""
    return sum(rows.stop - rows.start > _HEIGHT / 6 for rows, _ in connected_pieces(ink)[1])


def _place_between(
    fonts: Sequence[str], measure: Callable[[Ink], float], scans: Images
) -> float | None:
    """0 for scans that measure as the first font does, and 1 for the second."""
    opened, fallback, rows = list(map(Font, fonts)), Font(SANS), []
    sample = range(0, len(scans), -(-len(scans) // _LOOKED_AT))
    for row in sample:
        with suppress(UnsupportedText):
            shaped = (shape(font, scans.texts[row] or "", "", fallback) for font in opened)
            inks = [scans.inks[row], *(draw_text(each, 4 * _HEIGHT, _HEIGHT) for each in shaped)]
            rows.append([measure(np.pad(scale_to_height(ink, _HEIGHT), 4)) for ink in inks])
    if 4 * len(rows) < len(sample):
        return None
    real, first, second = np.mean(rows, axis=0)
    return float((real - first) / (second - first)) if first != second else None


def _for_arabic_script(scans: Images, words: Sequence[str]) -> Choice:
    is_urdu, articles = looks_urdu(words), sum(word.startswith(_ARTICLES) for word in words)
    if not is_urdu and articles >= _ARABIC_ARTICLE_SHARE * len(words):
        # Ruqaa slopes as much as Nastaliq, and is among the relatives of Naskh.
        return Choice(NASKH, "the labels are in Arabic, whose sloping hands are seldom Nastaliq")
    if (slope := _place_between((NASKH, NASTALIQ), _slope, scans)) is None:
        return Choice(font_for_script(words), "too few of the labels can be drawn to compare")
    reason = f"the scans' strokes slope by {slope:.2f}, where Naskh has 0 and Nastaliq has 1"
    least = _URDU_SLOPE if is_urdu else _OTHER_SLOPE
    return Choice(NASTALIQ if slope >= least else NASKH, f"{reason} (the limit is {least})")


def _for_latin_script(scans: Images) -> Choice:
    joins = _place_between((PRINTED_HAND, JOINED_HAND), _pieces, scans)
    if joins is not None and joins > 0.5:
        return Choice(JOINED_HAND, "the scans' letters are mostly joined")
    return Choice(PRINTED_HAND, "the scans' letters mostly stand apart")


def choose_template(scans: Images) -> Choice:
    """For labelled words or lines."""
    words = " ".join(filter(None, scans.texts)).split()
    text = "".join(filter(str.isalpha, "".join(words)))
    arabic, latin = (len(regex.findall(rf"\p{{{name}}}", text)) for name in ("Arabic", "Latin"))
    if arabic > 0.1 * len(text):  # an Arabic template can borrow Latin, but not the reverse
        return _for_arabic_script(scans, words)
    if latin > 0.9 * len(text):
        return _for_latin_script(scans)
    return Choice(font_for_script(words), "it has the labels' characters")
