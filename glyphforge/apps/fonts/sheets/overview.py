"""A picture of every glyph that was cut, to check before training."""

from collections.abc import Mapping, Sequence

import numpy as np

from glyphforge.apps.fonts.sheets.photos import Sheets
from glyphforge.apps.fonts.sheets.printing import label_fonts
from glyphforge.core.frames import Ink, Placement
from glyphforge.reading.fonts.drawing import draw_character
from glyphforge.reading.fonts.font import Font
from glyphforge.reading.scans.framing import frame_whole

_COLUMNS = 16
_TILE, _LABEL = 128, 26


def _tile(character: str, ink: Ink | None, fonts: Sequence[Font]) -> Ink:
    tile = np.zeros((_TILE, _TILE), np.uint8) if ink is None else frame_whole(ink, _TILE)
    tile[-1] = tile[:, -1] = 30
    if font := next((font for font in fonts if not font.lacks(character)), None):
        corner = tile[:_LABEL, :_LABEL]
        np.maximum(corner, draw_character(font, character, _LABEL, Placement()) // 2, out=corner)
    return tile


def cut_glyphs_picture(sheets: Sheets, scans: Mapping[str, Ink]) -> Ink:
    """In the order of the pages, each glyph under its label. An empty box has only its label."""
    pages = sorted(sheets.pages, key=lambda page: page.number)
    characters = dict.fromkeys([*(c for page in pages for c in page.characters), *scans])
    inks, fonts = {**scans, **sheets.glyphs}, label_fonts(characters)
    tiles = [_tile(character, inks.get(character), fonts) for character in characters]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % _COLUMNS)
    return np.block([tiles[start : start + _COLUMNS] for start in range(0, len(tiles), _COLUMNS)])
