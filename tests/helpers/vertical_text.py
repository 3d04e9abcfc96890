"""Text as HarfBuzz sets it, across or down."""

from typing import NamedTuple

import uharfbuzz as hb


class Placed(NamedTuple):
    glyph: int
    box: tuple
    advance: int
    origin: int


def set_in(font, text, direction, features=None):
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    buffer.direction = direction
    hb.shape(font.shaper, buffer, features)
    placed = []
    for info, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
        left, top, width, height = font.shaper.get_glyph_extents(info.codepoint)
        box = left, top + height, left + width, top
        placed.append(
            Placed(info.codepoint, box, place.x_advance - place.y_advance, -place.y_offset)
        )
    return placed
