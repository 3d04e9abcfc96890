"""Place ink on the canvas that a model takes. The aspect is always kept."""

import zlib
from collections.abc import Collection, Iterable

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from PIL import Image

from glyphforge.core.frames import Ink
from glyphforge.reading.scans.cleaning import Box, pen_width, without_form_lines, writing_box
from glyphforge.support.console import tracked
from glyphforge.support.errors import UnsupportedText

_GLYPH_FILL = 0.86  # the share of the canvas's side that a full-sized glyph spans
_WORD_MARGIN = 0.04  # of the canvas's shorter side
MAX_ASPECT = 500


def crop_to_ink(ink: Ink) -> Ink:
    """Crop a word or line to its writing, without form lines and stray specks.

    A blank image comes back at its own size.
    """
    ink = without_form_lines(ink)
    box = writing_box(ink)
    return np.zeros_like(ink) if box is None else np.ascontiguousarray(ink[box])


def scale_to_height(ink: Ink, height: int) -> Ink:
    """Crop a word or line, and scale it to `height` rows at its natural width."""
    ink = crop_to_ink(ink)
    if ink.shape[1] > MAX_ASPECT * ink.shape[0]:
        raise UnsupportedText(f"its ink is over {MAX_ASPECT} times as wide as it is high")
    return _scaled(ink, height / ink.shape[0])


def frame_word(ink: Ink, height: int, width: int) -> Ink:
    """Crop a word, scale it to fit a canvas less a small margin, and centre it there."""
    ink = crop_to_ink(ink)
    margins = 2 * round(_WORD_MARGIN * min(height, width))
    scale = min((height - margins) / ink.shape[0], (width - margins) / ink.shape[1])
    return _centred(_scaled(ink, scale), height, width)


def frame_whole(ink: Ink, size: int) -> Ink:
    """Scale an image to fit a square, with its margins."""
    return _centred(_scaled(ink, size / max(ink.shape)), size, size)


@frozen
class _Glyph:
    """A measured scan, packed while it waits for the others: scans can be large, and many."""

    packed: bytes
    shape: tuple[int, ...]
    box: Box
    extent: int
    pen: float

    def ink(self) -> Ink:
        return np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(self.shape)


def _measured(ink: Ink) -> _Glyph | None:
    if (box := writing_box(ink)) is None:
        return None
    crop = ink[box]
    return _Glyph(zlib.compress(ink.tobytes(), 1), ink.shape, box, max(crop.shape), pen_width(crop))


def frame_glyphs(inks: Iterable[Ink], size: int, marks: Collection[int] = ()) -> Ink:
    """Frame single characters as one `(N, size, size)` array, keeping their relative sizes.

    Squares that look framed already are only resized, so each glyph keeps its place in them.
    `marks` are the rows of punctuation and the like, which say nothing of a scan's resolution.
    """
    measured = list(map(_measured, inks))
    framed = np.zeros((len(measured), size, size), np.uint8)
    glyphs = {row: glyph for row, glyph in enumerate(measured) if glyph}
    if not glyphs:
        return framed
    shapes = np.array([glyph.shape for glyph in glyphs.values()])
    sides = shapes.max(axis=1)
    extents = np.array([glyph.extent for glyph in glyphs.values()], dtype=np.float64)
    pens = np.array([glyph.pen for glyph in glyphs.values()])

    # Is a larger image a finer copy of the same frame, or a larger crop? The pen tells: its
    # width is steadiest in the right unit.
    is_tight = np.median(extents / sides) > 0.97
    same_frame = not is_tight and np.log(pens / sides).std() < np.log(pens).std()
    waiting = tracked("Framing", glyphs.items())
    if (same_frame or np.ptp(sides) == 0) and _look_framed(shapes, glyphs.values()):
        for row, glyph in waiting:
            framed[row] = _scaled(glyph.ink(), size / glyph.shape[0])
        return framed

    units = _resolutions(extents, pens, np.array([row not in marks for row in glyphs]))
    scales = _GLYPH_FILL * size / np.quantile(extents / units, 0.9) / units
    for (row, glyph), scale in zip(waiting, np.minimum(scales, size / extents), strict=True):
        framed[row] = _centred(_scaled(glyph.ink()[glyph.box], scale), size, size)
    return framed


def _look_framed(shapes: NDArray[np.int64], glyphs: Iterable[_Glyph]) -> bool:
    """Whether all are squares, the large glyphs fill them, and most glyphs are near the middle."""
    if (shapes[:, 0] != shapes[:, 1]).any():
        return False
    spans = np.array([[(axis.start, axis.stop) for axis in glyph.box] for glyph in glyphs])
    spans = spans / shapes[:, :, None]
    fill = np.ptp(spans, axis=2).max(axis=1)
    off_centre = np.abs(spans.mean(axis=2) - 0.5).max(axis=1)
    return bool(np.quantile(fill, 0.9) >= 0.6 and np.median(off_centre) <= 0.08)


def _resolutions(
    extents: NDArray[np.float64], pens: NDArray[np.float64], telling: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Each glyph's resolution, up to a common factor. All are 1 unless the folder mixes them.

    A finer scan has a larger glyph and a wider pen. A glyph that is just small has the same pen.
    """
    if not telling.any():
        return np.ones_like(pens)
    thin, wide = np.quantile(pens[telling], [0.02, 0.98])
    if (
        wide < 1.5 * thin
        or np.ptp(extents[telling]) == 0
        or np.corrcoef(np.log([extents[telling], pens[telling]]))[0, 1] < 0.5
    ):
        return np.ones_like(pens)
    # Most glyphs are full-sized. For one that is too small for its pen, the pen gives the size.
    full_size_by_pen = pens * np.quantile(extents / pens, 0.7)
    return np.where(extents < 0.75 * full_size_by_pen, full_size_by_pen, extents)


def _scaled(ink: Ink, scale: float) -> Ink:
    height, width = (max(1, round(side * scale)) for side in ink.shape)
    return np.array(Image.fromarray(ink).resize((width, height), Image.Resampling.BICUBIC))


def _centred(ink: Ink, height: int, width: int) -> Ink:
    canvas = np.zeros((height, width), np.uint8)
    top, left = (height - ink.shape[0]) // 2, (width - ink.shape[1]) // 2
    canvas[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
    return canvas
