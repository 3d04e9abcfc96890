"""Give written glyphs their size, place and width in a font."""

import math
from collections.abc import Mapping
from statistics import median

import numpy as np
from attrs import frozen

from glyphforge.apps.fonts.scanned.latin import latin_scale, set_latin
from glyphforge.apps.fonts.scanned.reading import Paper
from glyphforge.apps.fonts.scanned.shapes import (
    EM,
    MIDDLE,
    Bounds,
    Written,
    bounds_in,
    bounds_of,
    placed,
)
from glyphforge.apps.fonts.sheets import layout
from glyphforge.apps.fonts.sheets.layout import is_wide
from glyphforge.apps.fonts.sheets.printing import label_fonts
from glyphforge.apps.fonts.sheets.writing import RESOLUTION
from glyphforge.apps.fonts.tracing.outline import Outline, Spaced
from glyphforge.core.frames import Ink
from glyphforge.reading.fonts.font import Font
from glyphforge.support.console import tracked
from glyphforge.text.charsets import is_hanzi

# The longer side of a usual hanzi, of a large one, and of the largest.
_USUAL, _LARGE, _LARGEST = 0.88 * EM, 0.99 * EM, 1.04 * EM
# How far hanzi usually are from their common middle.
_PLACED_WITH_CARE, _CROPPED_ANYHOW = 0.035 * EM, 0.16 * EM
_SPACE = Spaced(advance=320)
_SCALE_STEP = math.log(1.02)
_SAMPLE = 25
_BOX = layout.BOX * RESOLUTION


@frozen
class _Fit:
    scale: float
    """Font units a pixel."""
    shift: tuple[float, float]


def _stepped(scale: float) -> float:
    """Scales come in steps, so that every rebuild arrives at the very same one."""
    return math.exp(round(math.log(scale) / _SCALE_STEP) * _SCALE_STEP)


def _fit(hanzi: Mapping[str, Written], learned: Font | None) -> _Fit:
    """Fill the em. Once a run has `learned` some of the hanzi, they keep the size that it saw."""
    known = {c: bounds_in(learned, c) for c in sorted(hanzi) if learned and not learned.lacks(c)}
    if not known:
        usual, large = np.quantile([each.bounds.extent for each in hanzi.values()], [0.5, 0.9])
        scale = _stepped(min(_USUAL / usual, _LARGE / large))
        right, up = np.median([each.bounds.middle for each in hanzi.values()], axis=0) * -scale
        return _Fit(scale, (right, up))
    sample = list(known)[:: len(known) // _SAMPLE + 1]
    scale = median(known[c].extent / hanzi[c].bounds.extent for c in sample)
    # Outlines measure more finely than pixels.
    ratios = (bounds_of(hanzi[c].traced(scale)).extent / known[c].extent for c in sample)
    scale = _stepped(scale / (median(ratios) or 1))
    middles = [bounds_of(hanzi[c].traced(scale)).middle for c in sample]
    right, up = np.median(np.subtract([known[c].middle for c in sample], middles), axis=0)
    return _Fit(scale, (right, up))


def _centred_on(outline: Outline, x: float, y: float) -> Spaced:
    right, up = np.subtract((x, y), bounds_of(outline).middle)
    return placed(outline, right, up)


def _within_em(outline: Outline, right: float, up: float) -> Spaced:
    """Shifted, but by no more than leaves it in its em square."""
    bounds = bounds_of(outline)
    room = (EM - np.array([bounds.width, bounds.height])).clip(min=0) / 2
    offset = np.add(bounds.middle, (right, up)) - MIDDLE
    return _centred_on(outline, *(MIDDLE + offset.clip(-room, room)))


def _are_centred(glyphs: Mapping[str, Written]) -> bool:
    """Whether they were cropped or centred, so that their places say nothing."""
    return all(max(map(abs, each.bounds.middle)) < 0.02 * each.square for each in glyphs.values())


def _scatter(hanzi: Mapping[str, Written]) -> float:
    middles = np.array([each.bounds.middle for each in hanzi.values()] or [(0, 0)])
    return float(np.median(np.hypot(*(middles - np.median(middles, axis=0)).T)))


def _set(squares: Mapping[str, Ink], learned: Font | None, from_sheets: bool) -> dict[str, Spaced]:
    glyphs = {c: Written.within(square) for c, square in squares.items()}
    letters = {c: each for c, each in glyphs.items() if is_wide(c) and c.isalpha()}
    hanzi = {c: each for c, each in letters.items() if is_hanzi(c)} or letters
    narrow = {c: each for c, each in glyphs.items() if not is_wide(c)}
    frame = _BOX if from_sheets else next(iter(glyphs.values())).square
    fit = _fit(hanzi, learned) if hanzi else _Fit(EM / frame, (0, 0))
    of_latin = latin_scale(narrow, fit.scale)
    outlines = {
        c: each.traced(of_latin if c in narrow else min(fit.scale, _LARGEST / each.bounds.extent))
        for c, each in tracked("Tracing", glyphs.items())
    }
    outlines = {c: outline for c, outline in outlines.items() if outline.contours}

    others = {c: each for c, each in glyphs.items() if c not in hanzi}
    scatter = _scatter(hanzi) * fit.scale
    has_places = from_sheets or (scatter < _CROPPED_ANYHOW and not _are_centred(others))
    fonts = label_fonts(hanzi)
    printed: dict[str, Bounds] = {
        c: bounds_in(font, c) for font in reversed(fonts) for c in others if not font.lacks(c)
    }
    guide = MIDDLE[1] - (layout.BASELINE - 0.5) * _BOX * of_latin if from_sheets else -fit.shift[1]
    latin = {c: outline for c, outline in outlines.items() if c in narrow}
    done = set_latin(latin, printed, guide if has_places else None)
    for character in outlines.keys() - done.keys():
        outline = outlines[character]
        if character in hanzi and (from_sheets or scatter > _PLACED_WITH_CARE):
            done[character] = _centred_on(outline, *MIDDLE)
        elif not has_places and character in printed:
            done[character] = _centred_on(outline, *printed[character].middle)
        else:
            done[character] = _within_em(outline, *((0, 0) if from_sheets else fit.shift))
    return done


def set_glyphs(paper: Paper, learned: Font | None) -> dict[str, Spaced]:
    """Outlines for a new font, with a space. `learned` has the glyphs that its run trained on."""
    glyphs = dict.fromkeys(" \N{NO-BREAK SPACE}", _SPACE)
    for squares, from_sheets in ((paper.scans, False), (paper.sheets.glyphs, True)):
        glyphs |= _set(squares, learned, from_sheets) if squares else {}
    return dict(sorted(glyphs.items()))
