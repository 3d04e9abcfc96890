"""Glyphs as shapes in the frame that the model sees, with its middle at 0."""

from collections.abc import Callable
from functools import partial
from typing import Any

from glyphforge.apps.fonts.parts.shape import Shape
from glyphforge.reading.fonts.font import Font

SIDE = 1000.0
Box = tuple[float, float, float]


def _middle(box: Box) -> complex:
    left, top, side = box
    return complex(left + side / 2, top - side / 2)


def in_frame(draw: Callable[[Any], object], box: Box) -> Shape:
    """What `draw` draws with a pen, in font units, inside `box`."""
    scale = SIDE / box[2]
    return Shape.drawn_by(draw).moved(scale * (1 + 1j), -scale * _middle(box))


def in_font_units(shape: Shape, box: Box) -> Shape:
    return shape.moved(box[2] / SIDE * (1 + 1j), _middle(box))


def bounds(shape: Shape, box: Box) -> tuple[int, int, int, int]:
    """Left, bottom, right and top, in font units."""
    points = in_font_units(shape, box).flattened
    x, y = points.real, points.imag
    return round(x.min()), round(y.min()), round(x.max()), round(y.max())


def framed(font: Font, character: str) -> Shape:
    glyph = font.shaper.get_nominal_glyph(ord(character))
    middle, side = font.em_frame
    box = (font.shaper.get_glyph_h_advance(glyph) - side) / 2, middle + side / 2, side
    return in_frame(partial(font.shaper.draw_glyph_with_pen, glyph), box)
