"""Cut a photographed page into its glyphs."""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from glyphforge.apps.fonts.sheets import layout
from glyphforge.apps.fonts.sheets.flattening import Surface, flattened, paper_of
from glyphforge.apps.fonts.sheets.layout import BOX, Page, Points, box_corner, is_wide
from glyphforge.apps.fonts.sheets.printing import printed_layers
from glyphforge.apps.fonts.sheets.writing import RESOLUTION, Darkness, writing_on
from glyphforge.core.frames import Ink
from glyphforge.reading.scans.cleaning import pen_width
from glyphforge.reading.scans.paper import Grey

REACH = 8.0
"""How far beyond its box a glyph is followed, in millimetres like the sizes below."""
_BEYOND_MARKS = np.array([5.0, 3.0])  # The codes begin at 4 above and below.
_WIDEST_STROKE = 6.0
_LONGEST_INTRUSION = 5.0
_STRAY = 2.5  # A piece outside all boxes is a glyph's if it is this near to the rest of it.
_SMALLEST_HANZI, _SMALLEST_MARK = 2.5, 0.4


@frozen
class Cut:
    """`glyphs` are squares with the box in their middle. An empty cell is in neither field."""

    glyphs: dict[str, Ink]
    hidden: str
    """The characters whose cells the photo does not show."""


def _pixels(millimetres: float) -> int:
    return round(millimetres * RESOLUTION)


def _is_shown(cell: int, start: Points, dark: Darkness, paper: Grey) -> bool:
    """Whether the marks around its box show, and nothing wider than a stroke lies in it."""
    xs, ys = np.rint((layout.marks()[layout.marks_around(cell)] - start) * RESOLUTION).astype(int).T
    x, y = map(_pixels, box_corner(cell) - start)
    box = paper[y : y + _pixels(BOX), x : x + _pixels(BOX)]
    return bool(dark[ys, xs].min() > 0.2 and box.min() > 0.72 * paper[ys, xs].min())


def _parted(piece: NDArray[np.bool_], claimed: NDArray[np.int32]) -> NDArray[np.int32]:
    """Share out the ink of glyphs that touch, by following it from where it is `claimed`."""
    owners = claimed * piece
    while (unowned := piece & (owners == 0)).any():
        owners[unowned] = ndimage.maximum_filter(owners, 3)[unowned]
    return owners


def _owners(ink: Ink, corners: NDArray[np.int64]) -> NDArray[np.int32]:
    """For each pixel of ink, the number from 1 of the box whose glyph it is part of, or 0."""
    side = _pixels(BOX)
    boxes = np.zeros(ink.shape, np.int32)
    for number, (x, y) in enumerate(corners, 1):
        boxes[y : y + side, x : x + side] = number
    pieces, _ = ndimage.label(ink > 127, np.ones((3, 3)))
    intrusion = pen_width(ink[::2, ::2]) * 2 * _pixels(_LONGEST_INTRUSION)
    owners, strays = np.zeros_like(boxes), []
    for number, window in enumerate(ndimage.find_objects(pieces), 1):
        piece = pieces[window] == number
        areas = np.bincount(boxes[window][piece], minlength=2)
        areas[0] = 0
        claims = np.flatnonzero((areas > intrusion) | (areas == areas.max()))
        if not areas.any():
            strays.append((window, piece))
        elif len(claims) == 1:
            owners[window][piece] = claims[0]
        else:
            owners[window] += _parted(piece, boxes[window] * np.isin(boxes[window], claims))
    reach = _pixels(_STRAY)
    for window, piece in strays:
        around = owners[tuple(slice(max(0, at.start - reach), at.stop + reach) for at in window)]
        if around.any():
            owners[window][piece] = np.bincount(around[around > 0]).argmax()
    return owners


def _is_glyph(character: str, strokes: NDArray[np.bool_]) -> bool:
    """A speck in an empty cell is none."""
    extent = max(strokes.any(axis=0).sum(), strokes.any(axis=1).sum())
    is_hanzi = is_wide(character) and character.isalpha()
    smallest = _SMALLEST_HANZI if is_hanzi else _SMALLEST_MARK * (1 + 2 * character.isalnum())
    return bool(extent >= _pixels(smallest))


def cut_page(photo: Image.Image, page: Page, surface: Surface) -> Cut:
    start, stop = layout.marks()[0] - _BEYOND_MARKS, layout.marks()[-1] + _BEYOND_MARKS
    flat = flattened(photo, surface, start, stop, RESOLUTION)
    left, top = map(_pixels, start)
    layers = printed_layers(page, RESOLUTION)[:, top : top + flat.height, left : left + flat.width]
    reach = _pixels(REACH)
    paper = paper_of(flat, _pixels(_WIDEST_STROKE))
    dark = (1 - np.asarray(flat, np.float32) / paper.clip(min=1)).clip(min=0)
    ink = np.pad(writing_on(dark, layers), reach)

    cells = range(len(page.characters))
    corners = np.rint((np.array([box_corner(cell) for cell in cells]) - start) * RESOLUTION)
    owners = _owners(ink, corners.astype(np.int64) + reach)
    glyphs, hidden, side = {}, "", _pixels(BOX) + 2 * reach
    for cell, character, (x, y) in zip(cells, page.characters, corners.astype(int), strict=True):
        window = np.s_[y : y + side, x : x + side]
        strokes = owners[window] == cell + 1
        if not _is_shown(cell, start, dark, paper):
            hidden += character
        elif _is_glyph(character, strokes):
            soft_edge = ndimage.maximum_filter(strokes, 5) & (ink[window] < 128)
            glyphs[character] = ink[window] * (strokes | soft_edge)
    return Cut(glyphs, hidden)
