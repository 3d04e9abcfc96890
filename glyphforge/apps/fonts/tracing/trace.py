"""Turn a glyph image into an outline."""

import numpy as np

from glyphforge.apps.fonts.tracing.curves import fit_contours
from glyphforge.apps.fonts.tracing.edges import find_rings, join_rings, sharpen_corners
from glyphforge.apps.fonts.tracing.outline import Contour, Outline, Segment, tidy_contour
from glyphforge.apps.fonts.tracing.polishing import Polish
from glyphforge.core.frames import Ink
from glyphforge.support.errors import GlyphforgeError


def trace(
    ink: Ink, box: tuple[float, float, float], speck: float = 0.014, polish: Polish | None = None
) -> Outline:
    """Trace a square image (0 paper, 255 ink, row 0 on top) into smooth curves, lines and corners.

    `box` is (left, top, side): the square that the image covers, in font units with y upwards.
    Grey edge pixels place the outline between pixels, so do not threshold the image first.
    Blots and pinholes with less area than a square of `speck` times the side are left out.
    A blank image gives an outline without contours. Generated images need a `polish`.
    """
    left, top, side = box
    if ink.ndim != 2 or ink.shape[0] != ink.shape[1] or ink.dtype != np.uint8:
        raise GlyphforgeError(
            f"Cannot trace a {ink.dtype} array of shape {ink.shape}: pass one square uint8 image."
        )
    if not side > 0:
        raise GlyphforgeError(f"Cannot trace into a box of side {side}: pass (left, top, side).")
    rings = find_rings(ink, speck_area=(speck * len(ink)) ** 2)
    if not rings:
        return Outline()
    edge = join_rings(polish(rings) if polish else rings)
    scale, bottom = side / len(ink), top - side

    def in_font_units(segment: list[complex]) -> Segment:
        return tuple(
            (round(left + p.real * scale), round(bottom + p.imag * scale)) for p in segment
        )

    contours: list[Contour] = []
    for segments in fit_contours(*sharpen_corners(edge)):
        contours.extend(tidy_contour([in_font_units(segment) for segment in segments]))
    return Outline(tuple(contours)).without_overlaps()
