"""Set narrow characters on the baseline, each at its own width."""

import string
from collections.abc import Mapping
from statistics import median

import numpy as np

from glyphforge.apps.fonts.scanned.shapes import Bounds, Written, bounds_of, placed
from glyphforge.apps.fonts.tracing.outline import Outline, Spaced

_TALL = string.ascii_uppercase + string.digits + "bdhkl"
_SHORT = "acemnorsuvwxz"
_DESCENDING_IN_SOME_HANDS = "fJz"
_CAP_HEIGHTS = (480, 760)  # those that suit hanzi which fill the em
_PRINTED_CAP_HEIGHT = 735
_OVERSHOOT = 25
_BEARING, _MARK_BEARING = 35, 60


def latin_scale(glyphs: Mapping[str, Written], of_hanzi: float) -> float:
    """The hanzi's scale, which keeps the pen's width, unless the letters then look out of size."""
    heights = [glyph.bounds.height for c, glyph in glyphs.items() if c in _TALL]
    if not heights:
        return of_hanzi
    return float(np.clip(of_hanzi, *np.divide(_CAP_HEIGHTS, median(heights))))


def _stands(printed: Bounds | None) -> bool:
    return printed is not None and abs(printed.bottom) < _OVERSHOOT


def _letter_bottom(
    character: str, height: float, written: float | None, printed: Bounds, x_height: float | None
) -> float:
    """No hand keeps to a line from box to box, so only a descender's depth is taken as written."""
    may_descend = printed.bottom < -_OVERSHOOT or character in _DESCENDING_IN_SOME_HANDS
    if may_descend and written is not None and -0.65 * height < written < -0.2 * height:
        return written
    if _stands(printed):
        return 0
    if character in "gpqy" and x_height:
        return float(np.clip(x_height - height, -0.55 * height, -0.25 * height))
    return height * printed.bottom / printed.height


def _mark_bottom(height: float, printed: Bounds, cap_height: float) -> float:
    """Where print has it."""
    if _stands(printed):
        return 0
    if printed.bottom < 0 < printed.top:
        return height * printed.bottom / printed.height
    return printed.middle[1] * cap_height / _PRINTED_CAP_HEIGHT - height / 2


def set_latin(
    outlines: Mapping[str, Outline], printed: Mapping[str, Bounds], guide: float | None
) -> dict[str, Spaced]:
    """`guide` is where the baseline should be, or None if the outlines' places mean nothing.

    `printed` has the characters' bounds in a typeface.
    """
    bounds = {c: bounds_of(outline) for c, outline in outlines.items()}
    standing = [b.bottom for c, b in bounds.items() if c.isalnum() and _stands(printed.get(c))]
    baseline = median(standing) if standing and guide is not None else guide
    x_height = median([b.height for c, b in bounds.items() if c in _SHORT] or [0])
    cap_height = median([b.height for c, b in bounds.items() if c in _TALL] or [700])
    glyphs = {}
    for character, (left, bottom, right, top) in bounds.items():
        written = None if baseline is None else bottom - baseline
        if character.isalnum() and character in printed:
            wanted = _letter_bottom(character, top - bottom, written, printed[character], x_height)
        elif written is None and character in printed:
            wanted = _mark_bottom(top - bottom, printed[character], cap_height)
        else:
            wanted = written or 0
        bearing = _BEARING if character.isalnum() else _MARK_BEARING
        advance = right - left + 2 * bearing
        glyphs[character] = placed(outlines[character], bearing - left, wanted - bottom, advance)
    return glyphs
