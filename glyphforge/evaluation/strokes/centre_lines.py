"""A glyph as points along its strokes. Lengths are in pixels at the compared size."""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse import csgraph, csr_array

from glyphforge.core.frames import Ink
from glyphforge.evaluation.strokes.faults import COMPARED_SIZE, at_compared_size
from glyphforge.evaluation.strokes.skeleton import Floats, depth_in_ink, ridges

Points = NDArray[np.complex64]
"""Places or steps as x + iy, with y downwards."""
Labels = NDArray[np.int32]

_LEAST_CONTRAST = 128
_SMALLEST_DOT_AREA = 8
_DOT_LENGTH = 6.0
_BLOT_DEPTH = 6.0
_SPACING = 2
_HEADING_BLUR = 1.6
_NEIGHBOURHOOD = 3.0
_WIDEST_CROSSING = 10.0


@frozen(eq=False)
class CentreLines:
    depth: Floats
    """The image's `depth_in_ink`. The other fields have a value for each point."""
    points: Points
    headings: Points
    """At twice the stroke's angle, so that both ways agree. Short in dots and at crossings."""
    lengths: Floats
    """How much centre line the point stands for."""
    runs: Labels
    """Numbers the unbroken lines without a corner: strokes, or the legs of bent ones."""

    def has_stroke_at(self, places: Points) -> NDArray[np.bool_]:
        """Ink, or its very edge. No stroke can be made out deep in a blot."""
        depth = _sampled(self.depth, places)
        return (depth > -0.5) & (depth < _BLOT_DEPTH)


def centre_lines(ink: Ink) -> CentreLines:
    """The centre lines of a square image of any size."""
    (small,) = at_compared_size(ink[None])
    even = _at_full_contrast(small)
    marks, _ = ndimage.label(even > 127, np.ones((3, 3)))
    even[(marks > 0) & (np.bincount(marks.ravel())[marks] < _SMALLEST_DOT_AREA)] = 0
    depth = depth_in_ink(even)

    rows, columns = np.nonzero(ridges(depth) & (depth < _BLOT_DEPTH))
    cells = rows // _SPACING * COMPARED_SIZE + columns // _SPACING
    _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
    sums = np.bincount(cell, columns) + 1j * np.bincount(cell, rows)
    points = (sums / np.bincount(cell)).astype(np.complex64)

    # Points crowd on slants and at crossings, so neighbours share their length.
    apart = abs(points[:, None] - points)
    lengths = _NEIGHBOURHOOD / np.maximum(1 - apart / _NEIGHBOURHOOD, 0).sum(1)
    # A round dot has next to no centre line, yet it is a whole stroke.
    mark = marks[rows[first], columns[first]]
    mark_length = np.bincount(mark, lengths)[mark].astype(np.float32)
    lengths *= np.maximum(_DOT_LENGTH / mark_length, 1)
    in_one_dot = (mark[:, None] == mark) & (mark_length < _DOT_LENGTH)

    headings = _headings(depth, points)
    links = csr_array(in_one_dot | _in_line(depth, points, headings, apart))
    runs = csgraph.connected_components(links, directed=False)[1]
    return CentreLines(depth, points, headings, lengths, runs)


def _at_full_contrast(ink: Ink) -> Floats:
    """Edges go midway between the darkest and the palest nearby.

    Otherwise a hairline or a blurred stroke would be paper, and a blurred gap would be ink.
    """
    darkest = np.maximum(ndimage.maximum_filter(ink, 3), _LEAST_CONTRAST).astype(np.float32)
    palest = np.minimum(ndimage.minimum_filter(ink, 3), darkest - _LEAST_CONTRAST)
    stretched: Floats = 255 * (ink - palest) / (darkest - palest)
    return stretched


def _sampled(image: Floats, places: Points) -> Floats:
    values: Floats = ndimage.map_coordinates(
        image, [places.imag, places.real], order=1, mode="nearest"
    )
    return values


def _headings(depth: Floats, points: Points) -> Points:
    """From the structure tensor: a stroke runs across the slope of its edges."""
    down, across = np.gradient(np.maximum(depth, -0.5))
    cosine, sine, strength = (
        _sampled(ndimage.gaussian_filter(product, _HEADING_BLUR), points)
        for product in (down**2 - across**2, -2 * down * across, down**2 + across**2)
    )
    headings: Points = ((cosine + 1j * sine) / np.maximum(strength, 1e-6)).astype(np.complex64)
    return headings


def _in_line(depth: Floats, points: Points, headings: Points, apart: Floats) -> NDArray[np.bool_]:
    """Which points lie ahead of each other with ink between, as on both sides of a crossing."""
    one, other = np.nonzero(np.triu((apart > 0) & (apart < _WIDEST_CROSSING)))
    step = points[other] - points[one]
    way = np.conj(step / abs(step)) ** 2
    agreement = np.minimum((headings[one] * way).real, (headings[other] * way).real)
    between = points[one] + np.outer([0.25, 0.5, 0.75], step).astype(np.complex64)
    # The step to a neighbour is too short to have an exact direction.
    is_ahead = agreement > np.where(abs(step) < _NEIGHBOURHOOD, 0.3, 0.5)
    linked = np.zeros(apart.shape, bool)
    linked[one, other] = is_ahead & (_sampled(depth, between) > 0).all(0)
    return linked
