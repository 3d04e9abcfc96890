"""Trace a written glyph at a given size, and measure and move outlines."""

from typing import NamedTuple

import numpy as np
from attrs import frozen
from fontTools.pens.boundsPen import BoundsPen
from PIL import Image

from glyphforge.apps.fonts.files.ufo_files import NEW_FONT_EM
from glyphforge.apps.fonts.tracing.outline import Outline, Spaced
from glyphforge.apps.fonts.tracing.trace import trace
from glyphforge.core.frames import Ink
from glyphforge.reading.fonts.font import Font

EM = NEW_FONT_EM[2]
MIDDLE = EM // 2, NEW_FONT_EM[1] - EM // 2
_UNITS_A_PIXEL = EM / 256  # what the tracer's tolerances are made for
_SPECK = 12  # font units


class Bounds(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def extent(self) -> float:
        return max(self.width, self.height)

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2


def bounds_of(outline: Outline) -> Bounds:
    outline.draw(pen := BoundsPen(None))
    return Bounds(*pen.bounds or (0, 0, 0, 0))


def bounds_in(font: Font, character: str) -> Bounds:
    """In the units of a new font. A font's own extents may take in the handles of its curves."""
    pen = BoundsPen(None)
    font.shaper.draw_glyph_with_pen(font.shaper.get_nominal_glyph(ord(character)), pen)
    return Bounds(*(value * EM / font.units_per_em for value in pen.bounds))


def placed(outline: Outline, right: float, up: float, advance: float = EM) -> Spaced:
    across, rise = round(right), round(up)
    contours = tuple(
        tuple(tuple((x + across, y + rise) for x, y in segment) for segment in contour)
        for contour in outline.contours
    )
    return Spaced(contours, advance=round(advance))


@frozen
class Written:
    """One glyph's ink, cropped from a square."""

    ink: Ink
    bounds: Bounds
    """In pixels from the middle of the square, with y upwards."""
    square: int

    @classmethod
    def within(cls, square: Ink) -> "Written":
        solid = square > square.max() // 2
        rows, columns = (np.flatnonzero(solid.any(axis=axis)).tolist() for axis in (1, 0))
        top, bottom, left, right = rows[0], rows[-1] + 1, columns[0], columns[-1] + 1
        half, side = len(square) / 2, max(bottom - top, right - left) + 8
        ink = np.pad(square, (4, side))[top : top + side, left : left + side].copy()
        return cls(ink, Bounds(left - half, half - bottom, right - half, half - top), len(square))

    def traced(self, scale: float) -> Outline:
        """At `scale` font units a pixel, with the middle of its square in the middle of the em."""
        side = len(self.ink) * scale
        size = max(8, round(side / _UNITS_A_PIXEL))
        ink = np.array(Image.fromarray(self.ink).resize((size, size), Image.Resampling.BICUBIC))
        left = MIDDLE[0] + (self.bounds.left - 4) * scale
        top = MIDDLE[1] + (self.bounds.top + 4) * scale
        return trace(ink, (left, top, side), _SPECK / side)
