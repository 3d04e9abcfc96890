"""Where a glyph image's strokes run and how wide they are."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.core.frames import Ink

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]


def depth_in_ink(ink: Ink | Floats) -> Floats:
    """Pixels from the edge of the ink: positive inside, negative on the paper."""
    solid = ink > 127
    if not solid.any() or solid.all():
        return np.full(ink.shape, len(ink) if solid.any() else -len(ink), np.float32)
    inside, outside = ndimage.distance_transform_edt(solid), ndimage.distance_transform_edt(~solid)
    # Next to the edge, a pixel's grey says how far in it is.
    depth: Floats = np.maximum(inside - 1, 0) - np.maximum(outside - 1, 0) + ink / 255 - 0.5
    return depth.astype(np.float32)


def ridges(height: Floats) -> Mask:
    """The crests of `height` above zero, over the last two axes: centre lines, for a depth."""
    padded = np.pad(height, [(0, 0)] * (height.ndim - 2) + [(1, 1), (1, 1)], mode="edge")
    rows, columns = height.shape[-2:]
    crest = np.zeros(height.shape, bool)
    for y, x in ((0, 1), (1, 0)):
        one = padded[..., y : y + rows, x : x + columns]
        other = padded[..., 2 - y : 2 - y + rows, 2 - x : 2 - x + columns]
        crest |= (height > one) & (height >= other) & (2 * height - one - other > 0.7)
    return crest & (height > 0)


def stroke_width(ink: Ink | Floats) -> Floats:
    """Mean stroke width in pixels over the last two axes: twice the area over the perimeter."""
    cover = ink.astype(np.float32) / 255
    slope = np.hypot(*np.gradient(cover, axis=(-2, -1)))
    width: Floats = 2 * cover.sum((-2, -1)) / np.maximum(slope.sum((-2, -1)), 1)
    return width
