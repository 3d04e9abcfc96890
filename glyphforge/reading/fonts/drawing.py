"""Rasterising characters and shaped text. No ink is ever cut off."""

import math
from collections.abc import Sequence

import numpy as np
import uharfbuzz as hb

from glyphforge.core.frames import Ink, Placement
from glyphforge.reading.fonts.font import Font
from glyphforge.reading.fonts.glyph_runs import PlacedGlyph
from glyphforge.support.errors import UnsupportedText


def ink_bounds(glyphs: Sequence[PlacedGlyph]) -> tuple[float, float, float, float]:
    """Left, bottom, right and top of the ink, in ems."""
    boxes = []
    for font, glyph, x, y in glyphs:
        left, top, width, height = (
            value / font.units_per_em for value in font.shaper.get_glyph_extents(glyph)
        )
        if width and height:
            boxes.append((x + left, y + top + height, x + left + width, y + top))
    if not boxes:
        raise UnsupportedText("it has no ink")
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def _rasterize(
    glyphs: Sequence[PlacedGlyph],
    shape: tuple[int, int],
    centre: tuple[float, float],
    scale: tuple[float, float],
) -> Ink:
    """Draw with the point `centre` (ems) in the middle, at `scale` pixels an em."""
    height, width = shape
    raster = hb.RasterDraw()
    raster.extents = hb.RasterExtents(0, 0, width, height, 0)
    for font, glyph, x, y in glyphs:
        raster.transform = (
            scale[0] / font.units_per_em,
            0,
            0,
            scale[1] / font.units_per_em,
            (x - centre[0]) * scale[0] + width / 2,
            (y - centre[1]) * scale[1] + height / 2,
        )
        raster.draw_glyph(font.shaper, glyph)
    rows_bottom_up = np.frombuffer(raster.render().buffer, np.uint8).reshape(height, -1)
    return rows_bottom_up[::-1, :width].copy()


def draw_character(font: Font, character: str, size: int, placement: Placement) -> Ink:
    """A character at its own size and place in the em square, moved by `placement`."""
    if len(character) != 1:
        raise UnsupportedText("it is not a single character")
    if reason := font.lacks(character):
        raise UnsupportedText(f"it is {reason} {font}")
    glyph = font.shaper.get_nominal_glyph(ord(character))
    middle, side = (value / font.units_per_em for value in font.em_frame)
    scale_x, scale_y = placement.scale_x * size / side, placement.scale_y * size / side
    x = font.shaper.get_glyph_h_advance(glyph) / font.units_per_em / 2
    x -= placement.shift_x * size / scale_x
    y = middle + placement.shift_y * size / scale_y
    glyphs = [PlacedGlyph(font, glyph, 0, 0)]
    left, bottom, right, top = ink_bounds(glyphs)
    reach = max((x - left) * scale_x, (right - x) * scale_x)
    reach = max(reach, (y - bottom) * scale_y, (top - y) * scale_y)
    fit = min(1.0, size / 2 / reach)
    return _rasterize(glyphs, (size, size), (x, y), (scale_x * fit, scale_y * fit))


def draw_text(
    glyphs: Sequence[PlacedGlyph],
    height: int,
    em: float,
    *,
    margin: int = 0,
    width: int | None = None,
    stretch: float = 1.0,
) -> Ink:
    """Shaped text, centred, at `em` pixels an em or as much less as it takes to fit.

    Without `width`, the image is as wide as the text and its margins.
    """
    left, bottom, right, top = ink_bounds(glyphs)
    em = min(em, (height - 2 * margin) / (top - bottom))
    if width is None:
        width = math.ceil((right - left) * em * stretch) + 2 * margin
    else:
        em = min(em, (width - 2 * margin) / (right - left) / stretch)
    centre = (left + right) / 2, (bottom + top) / 2
    return _rasterize(glyphs, (height, width), centre, (em * stretch, em))
