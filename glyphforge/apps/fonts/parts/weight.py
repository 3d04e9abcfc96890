"""Stem weight: measuring it, and changing it without moving a level edge out of level."""

import numpy as np

from glyphforge.apps.fonts.parts.shape import QUADRATIC, Edge, Points, Shape, dot, stretched, unit


def stem_widths(edge: Edge, usual: float) -> complex:
    """The width of its upright strokes, and as the imaginary part that of its level ones."""
    few = edge[:: len(edge) // 60 + 1]
    seen = (few.points[:, None] - edge.points) / (few.normals[:, None] + 1e-9)
    opposite = dot(few.normals[:, None], edge.normals) < -0.85
    behind = opposite & (seen.real > 0) & (np.abs(seen.imag) < 10)
    widths = np.where(behind, seen.real, np.inf).min(axis=1)
    sides = [
        widths[(np.abs(across) > 0.8) & (widths < 3 * usual)]
        for across in (few.normals.real, few.normals.imag)
    ]
    return complex(*(np.median(side) if len(side) > 2 else usual for side in sides))


def _mitre(arriving: Points, leaving: Points) -> Points:
    """Where a point goes when the edges on both its sides move outwards by 1."""
    return -1j * (arriving + leaving) / np.maximum(1 + dot(arriving, leaving), 0.35)


def emboldened(shape: Shape, gain: complex) -> Shape:
    """Upright strokes wider by the real part of `gain`, and level ones by its imaginary part."""
    leaving, arriving = shape.headings
    at_start = _mitre(arriving[shape.previous], leaving)
    at_end = at_start[shape.following]
    offsets = np.stack([at_start, at_start, at_end, at_end], axis=1)
    quadratic = shape.degrees == QUADRATIC
    start, handle, _, end = shape.curves[quadratic].T
    offsets[quadratic, 1:3] = _mitre(unit(handle - start), unit(end - handle))[:, None]
    return shape.reshaped(shape.curves + stretched(offsets, gain / 2))
