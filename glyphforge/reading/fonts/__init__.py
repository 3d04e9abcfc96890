"""Opening fonts, and shaping and drawing text with them."""

from glyphforge.reading.fonts.drawing import draw_character, draw_text
from glyphforge.reading.fonts.font import Font, font_file
from glyphforge.reading.fonts.shaping import shape

__all__ = ["Font", "draw_character", "draw_text", "font_file", "shape"]
