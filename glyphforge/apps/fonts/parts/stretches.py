"""Stretches of outline between inner corners: round a stroke's end, or along its side."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from glyphforge.apps.fonts.parts.shape import Indices, Points, Shape

FRACTIONS = np.linspace(0, 1, 40)
"""Where a stretch is sampled."""
_MOST_CORNERS = 3  # that one stretch may pass, since a serif's corner may be soft in the network's


@frozen
class Stretch:
    shape: Shape
    first: int
    count: int
    """Of segments. A closed stretch is a whole contour."""
    start: float
    length: float
    closed: bool

    def segments(self) -> Indices:
        contour = self.shape.contours[self.first]
        low, high = self.shape.firsts[contour], self.shape.lasts[contour] + 1
        return np.asarray(low + (self.first - low + np.arange(self.count)) % (high - low))


def stretches_of(
    shape: Shape, corners: Indices, contour: int
) -> Iterator[tuple[int, int, Stretch]]:
    """Each stretch, after the number of its first corner and how many corners further it ends."""
    low, total = shape.firsts[contour], shape.lasts[contour] + 1 - shape.firsts[contour]
    perimeter = shape.perimeters[contour]
    own = corners[shape.contours[corners] == contour].tolist()
    if len(own) <= 2:
        points = shape.flattened[low : low + total].ravel()
        segment, step = divmod(int((points.imag - points.real).argmax()), shape.flattened.shape[1])
        start = np.interp(step, [0, shape.flattened.shape[1] - 1], shape.arcs[low + segment :][:2])
        yield 0, max(len(own), 1), Stretch(shape, low, total, float(start), perimeter, True)
    for at, first in enumerate(own):
        for reach in range(1, min(_MOST_CORNERS, len(own)) + 1):
            last = own[(at + reach) % len(own)]
            length = (shape.arcs[last] - shape.arcs[first]) % perimeter or perimeter
            count = (last - first) % total or total
            yield at, reach, Stretch(shape, first, count, shape.arcs[first], length, False)


def traces_of(shape: Shape, stretches: list[Stretch]) -> Points:
    first, start, length = np.array([(s.first, s.start, s.length) for s in stretches]).T[:, :, None]
    return shape.along(shape.contours[first.astype(int)], start + length * FRACTIONS)
