"""Whether two fonts hold the same drawings, whatever their names, formats and em sizes."""

from collections.abc import Collection

import numpy as np
import uharfbuzz as hb
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.apps.fonts.completion.choosing import is_full_width
from glyphforge.reading.fonts.font import Font

_SIZE = 128
_SAMPLE = 100
# Of a glyph's ink, the share that may differ. A change of format moves up to 4% of a light one.
_CONVERTED, _RETRACED = 0.05, 0.12
# Two photos of one page differ in how thick the strokes are, and hardly in where they run.
_STROKE_SLACK, _REPHOTOGRAPHED = 7, 0.03
_LEAST_SHARE = 0.25  # Unrelated fonts agree only on glyphs as plain as 一.


def _ink(font: Font, character: str, box: tuple[float, float, float, float]) -> NDArray[np.int32]:
    """The part of a glyph in `box`: left, top, width and height in ems."""
    left, top, width, height = (side * font.units_per_em for side in box)
    raster = hb.RasterDraw()
    raster.extents = hb.RasterExtents(0, 0, _SIZE, _SIZE, 0)
    across, down = _SIZE / width, _SIZE / height
    raster.transform = (across, 0, 0, down, -left * across, -top * down)
    raster.draw_glyph(font.shaper, font.shaper.get_nominal_glyph(ord(character)))
    return np.frombuffer(raster.render().buffer, np.uint8).astype(np.int32)


def _box(font: Font, character: str) -> tuple[float, float, float, float]:
    extents = font.shaper.get_glyph_extents(font.shaper.get_nominal_glyph(ord(character)))
    left, top, width, height = (value / font.units_per_em for value in extents)
    return left, top, width, height


def _difference(one: NDArray[np.int32], other: NDArray[np.int32]) -> float:
    return float(np.abs(one - other).sum() / max(np.maximum(one, other).sum(), 1))


def _stray_share(one: NDArray[np.int32], other: NDArray[np.int32]) -> float:
    """The share of their ink that has none of the other's near it."""
    inks = np.reshape([one, other], (2, _SIZE, _SIZE)) > 127
    near = ndimage.maximum_filter(inks, (1, _STROKE_SLACK, _STROKE_SLACK))
    return float((inks & ~near[::-1]).sum() / max(inks.sum(), 1))


def is_same_glyph(one: Font, other: Font, character: str) -> bool:
    """Whether both draw a character alike and in the same place, but for a change of format."""
    if one.lacks(character) or other.lacks(character):
        return False
    box = _box(one, character)
    return _difference(_ink(one, character, box), _ink(other, character, box)) < _CONVERTED


def likeness(
    one: Font, other: Font, characters: Collection[str], from_paper: bool = False
) -> float:
    """Of the `characters` that both have, the share that they draw alike, at any size and place."""
    shared = sorted(c for c in characters if not (one.lacks(c) or other.lacks(c)))
    shared = list(filter(is_full_width, shared)) or shared
    sample = shared[:: len(shared) // _SAMPLE + 1]
    measure, limit = (_stray_share, _REPHOTOGRAPHED) if from_paper else (_difference, _RETRACED)
    alike = [measure(*(_ink(f, c, _box(f, c)) for f in (one, other))) < limit for c in sample]
    return sum(alike) / max(len(alike), 1)


def is_same_font(
    one: Font, other: Font, characters: Collection[str], from_paper: bool = False
) -> bool:
    """Whether one could be the other with glyphs added, removed, edited or converted."""
    return likeness(one, other, characters, from_paper) >= _LEAST_SHARE
