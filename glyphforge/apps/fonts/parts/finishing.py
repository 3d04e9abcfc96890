"""From placed parts to the outline that goes into the font."""

from collections.abc import Iterator, Sequence

import numpy as np
from fontTools.cu2qu import curve_to_quadratic
from fontTools.misc.bezierTools import solveQuadratic, splitCubicAtTC
from fontTools.pens.basePen import decomposeQuadraticSegment

from glyphforge.apps.fonts.parts.framing import Box, in_font_units
from glyphforge.apps.fonts.parts.shape import CUBIC, LINE, QUADRATIC, SPECK, Shape
from glyphforge.apps.fonts.tracing.outline import Outline, Segment, tidy_contour

_TOLERANCE = 1 / 1000  # of the frame: the error of a changed curve, and a bulge too small to mark
Curve = tuple[complex, ...]
"""Two, three or four points, with both its ends."""


def merged(shapes: Sequence[Shape]) -> Shape:
    """One outline without overlaps, or the specks of paper that an overlap can leave."""
    shape = Shape.drawn_by(Shape.together(shapes).draw)
    return shape.only((np.abs(shape.areas) > SPECK)[shape.contours])


def _as_cubic(start: complex, handle: complex, end: complex) -> Curve:
    return start, (start + 2 * handle) / 3, (end + 2 * handle) / 3, end


def _split_at_extrema(cubic: Curve, least_bulge: float) -> list[Curve]:
    times = []
    for a, b, c, d in ([point.real for point in cubic], [point.imag for point in cubic]):
        if min(a, d) <= min(b, c) and max(b, c) <= max(a, d):
            continue
        for t in solveQuadratic(d - a + 3 * (b - c), 2 * (a - 2 * b + c), b - a):
            at = (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d
            if 0 < t < 1 and min(abs(at - a), abs(at - d)) > least_bulge:
                times.append(t)
    return list(splitCubicAtTC(*cubic, *sorted(times))) if times else [cubic]


def _curves(row: Curve, degree: int, quadratic: bool, tolerance: float) -> Iterator[Curve]:
    """A segment in the font's kind of curve, with a point at each extremum."""
    if degree == LINE:
        yield row[0], row[3]
        return
    for cubic in _split_at_extrema(
        row if degree == CUBIC else _as_cubic(row[0], row[1], row[3]), tolerance
    ):
        if not quadratic:
            yield cubic
        elif degree == QUADRATIC:
            yield cubic[0], (3 * cubic[1] - cubic[0]) / 2, cubic[3]
        else:
            start, *spline = curve_to_quadratic([(p.real, p.imag) for p in cubic], tolerance)
            for handle, end in decomposeQuadraticSegment(spline):
                yield complex(*start), complex(*handle), complex(*end)
                start = end


def _segments(curves: list[Curve]) -> list[Segment]:
    """In whole units. A point halfway between two quadratic handles is left to be implied."""
    implied = [
        len(curve) == len(after) == 3 and abs((curve[1] + after[1]) / 2 - curve[2]) < 0.05
        for curve, after in zip(curves, curves[1:] + curves[:1], strict=True)
    ]
    last = max((at for at, each in enumerate(implied) if not each), default=len(curves) - 1)
    segments: list[Segment] = []
    points: list[complex] = []
    for at in range(last + 1 - len(curves), last + 1):
        points += curves[at][1:]
        if implied[at] and at != last:
            points.pop()
        else:
            segments.append(tuple((round(point.real), round(point.imag)) for point in points))
            points = []
    return segments


def finished(shape: Shape, box: Box, *, quadratic: bool) -> Outline:
    """A merged shape in font units, with points at its extrema."""
    shape = in_font_units(shape, box)
    contours: list[list[Curve]] = [[] for _ in shape.firsts]
    rows = zip(shape.curves.tolist(), shape.degrees.tolist(), shape.contours.tolist(), strict=True)
    for row, degree, contour in rows:
        contours[contour] += _curves(row, degree, quadratic, _TOLERANCE * box[2])
    tidied = (each for curves in contours for each in tidy_contour(_segments(curves)))
    return Outline(tuple(tidied), quadratic=quadratic)
