"""Spoil a glyph on purpose, to measure how well faults are found."""

from typing import Literal

import numpy as np
from scipy import ndimage

from glyphforge.core.frames import Ink
from glyphforge.evaluation.strokes.skeleton import Floats, Mask, depth_in_ink, ridges, stroke_width
from glyphforge.support.errors import GlyphforgeError

_DOT_SHARE = 0.3
_ATTEMPTS = 100
# Across, down, and the two falling strokes, with y downwards.
_STROKE_DIRECTIONS = np.exp(1j * np.radians([0, 90, 45, 135]))


def plant_fault(ink: Ink, rng: np.random.Generator, kind: Literal["erase", "add"]) -> Ink:
    """A copy of a glyph image with one stroke erased or added.

    An erased stroke is a straight run of ink from end to end (one leg of a bent stroke), less the
    strokes that cross it. An added one has the glyph's stroke width and lies mostly on paper
    inside the glyph's bounds. Three times in ten it is a dot instead; to erase one takes a glyph
    that has a free-standing dot.
    """
    if kind not in ("erase", "add"):
        raise GlyphforgeError(f"Unknown kind of fault {kind!r}: use 'erase' or 'add'.")
    if not (ink > 127).any():
        raise GlyphforgeError("Cannot plant a fault in a blank image: pass a glyph with ink.")
    width, as_dot = float(stroke_width(ink)), rng.random() < _DOT_SHARE
    if kind == "add":
        return np.maximum(ink, (255 * _new_stroke(ink, rng, width, as_dot)).astype(np.uint8))
    dots = _dots(ink > 127) if as_dot else []
    stroke = dots[rng.integers(len(dots))] if dots else _straight_stroke(ink, rng, width)
    return np.where(stroke, np.uint8(0), ink)


def _distance_to(shape: tuple[int, ...], start: complex, end: complex) -> Floats:
    """Each pixel's distance from a line segment, whose ends are x + iy."""
    rows, columns = np.indices(shape)
    offset, line = columns + 1j * rows - start, end - start
    along = np.clip((offset * np.conj(line)).real / max(abs(line) ** 2, 1e-9), 0, 1)
    distance: Floats = np.abs(offset - along * line).astype(np.float32)
    return distance


def _new_stroke(ink: Ink, rng: np.random.Generator, width: float, as_dot: bool) -> Floats:
    """Coverage of a new stroke: the first try with 80% of it on paper, or else the best."""
    solid = ink > 127
    rows, columns = np.nonzero(solid)
    length = len(ink) * (rng.uniform(0.05, 0.1) if as_dot else rng.uniform(0.15, 0.45))
    tries = []
    for _ in range(_ATTEMPTS):
        x, y = rng.uniform(columns.min(), columns.max()), rng.uniform(rows.min(), rows.max())
        half = rng.choice(_STROKE_DIRECTIONS) * np.exp(1j * rng.normal(0, 0.1)) * length / 2
        distance = _distance_to(ink.shape, complex(x, y) - half, complex(x, y) + half)
        cover = np.clip(width / 2 + 0.5 - distance, 0, 1)
        tries.append((cover[solid].sum() / cover.sum(), cover))
        if tries[-1][0] < 0.2:
            break
    best: Floats = min(tries, key=lambda attempt: attempt[0])[1]
    return best


def _dots(solid: Mask) -> list[Mask]:
    """Small free-standing pieces of ink, with their grey fringe."""
    labels, _ = ndimage.label(solid, np.ones((3, 3)))
    dots = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        piece = labels == label
        is_small = 0.05 < max(piece[box].shape) / len(solid) < 0.22
        # A small 口 is several strokes.
        if is_small and (ndimage.binary_fill_holes(piece[box]) == piece[box]).all():
            dots.append(ndimage.binary_dilation(piece, np.ones((3, 3))))
    return dots


def _straight_stroke(ink: Ink, rng: np.random.Generator, width: float) -> Mask:
    """The longest straight run of ink through a random point of a centre line."""
    depth = depth_in_ink(ink)
    centres = np.argwhere(ridges(depth) | (depth == depth.max()))
    y, x = centres[rng.integers(len(centres))]
    rays = complex(x, y) + np.outer(np.exp(2j * np.pi * np.arange(72) / 72), np.arange(len(ink)))
    depths = ndimage.map_coordinates(depth, [rays.imag, rays.real], order=1, cval=-1)
    reach = (depths >= min(depth[y, x], width / 2) / 2).cumprod(1).sum(1) - 1
    way = (reach[:36] + reach[36:]).argmax()
    start, end = rays[way, reach[way]], rays[way + 36, reach[way + 36]]
    band = _distance_to(ink.shape, start, end) < 0.75 * width + 1

    # Other strokes keep their ink: bridge the band where they go on at both sides of it.
    rest = (ink > 127) & ~band
    across = 1j * (rays[way, 1] - rays[way, 0]) * (1.5 * width + 2)
    sides = [ndimage.shift(rest, (s * across.imag, s * across.real), order=0) for s in (1, -1)]
    stroke: Mask = band & ~(sides[0] & sides[1])
    return stroke
