"""Glyphs of fonts and traced outlines, as pictures in the frame that a model trained in."""

from collections.abc import Sequence

import numpy as np
from fontTools.pens.recordingPen import RecordingPen
from fontTools.pens.svgPathPen import SVGPathPen
from PIL import Image

from glyphforge.apps.fonts.files.metrics import usual
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.core.frames import Ink, Placement
from glyphforge.reading.fonts.drawing import draw_character
from glyphforge.reading.fonts.font import Font

Box = tuple[float, float, float]
"""Left, top and side of a square, in font units."""


def drawn(
    font: Font, characters: Sequence[str], size: int, placement: Placement | None = None
) -> Ink:
    inks = [draw_character(font, c, size, placement or Placement()) for c in characters]
    return np.array(inks, np.uint8).reshape(-1, size, size)


def resized(inks: Ink, size: int) -> Ink:
    method = Image.Resampling.BOX if size < inks.shape[-1] else Image.Resampling.LANCZOS
    return np.array([Image.fromarray(ink).resize((size, size), method) for ink in inks])


def in_frame_of(font: Font, learned: Font) -> Font:
    """Make `font` draw in the frame of `learned`. Its own frame shifts as glyphs are added."""
    middle, side = learned.em_frame
    scale = font.units_per_em / learned.units_per_em
    font.em_frame = middle * scale, side * scale
    return font


def frame_box(font: Font, characters: Sequence[str]) -> Box:
    """The square that `draw_character` shows of a glyph with these characters' usual advance."""
    glyphs = (font.shaper.get_nominal_glyph(ord(character)) for character in characters)
    advance = usual(map(font.shaper.get_glyph_h_advance, glyphs), font.units_per_em)
    middle, side = font.em_frame
    return (advance - side) / 2, middle + side / 2, side


def svg_path(font: Font, character: str) -> str:
    """A character's outline as SVG path data, with y upwards. Empty if the font lacks it."""
    pen = SVGPathPen(None)
    if not font.lacks(character):
        font.shaper.draw_glyph_with_pen(font.shaper.get_nominal_glyph(ord(character)), pen)
    return str(pen.getCommands())


def outline_of(font: Font, character: str) -> Outline:
    shape = RecordingPen()
    font.shaper.draw_glyph_with_pen(font.shaper.get_nominal_glyph(ord(character)), shape)
    return Outline.joined(shape)
