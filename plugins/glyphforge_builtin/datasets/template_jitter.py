"""Giving print the uneven pace, size and baseline of a hand."""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge import Ink

Columns = NDArray[np.float64]

# Lengths are in image heights.
_JOIN_REACH = 0.09  # from the baseline
_LARGEST_MARK = 0.25
_WAVELENGTH = 0.55
_MOST_ENLARGED = 1.3


@frozen
class Template:
    """A word drawn large, and measured once for all the copies that are made of it."""

    ink: Ink
    baseline: int
    top: Columns
    bottom: Columns
    slack: Columns
    """1 for gaps and for bare joins, which may grow. A dot must not: it would become a dash."""

    @classmethod
    def measured(cls, ink: Ink, gaps_may_grow: bool) -> "Template":
        columns = np.flatnonzero(ink.any(axis=0))
        ink = ink[:, columns[0] : columns[-1] + 1]
        height, solid = len(ink), ink > 64
        baseline = int(ink.sum(axis=1).argmax())
        far = np.abs(np.arange(height) - baseline) > _JOIN_REACH * height
        slack = np.asarray(~solid[far].any(axis=0) & (solid.any(axis=0) | gaps_may_grow))
        for rows, across in ndimage.find_objects(ndimage.label(solid, np.ones((3, 3)))[0]):
            if max(rows.stop - rows.start, across.stop - across.start) < _LARGEST_MARK * height:
                slack[across] = False
        slack = ndimage.minimum_filter1d(slack, 3, mode="constant")
        inked = ink > 0
        inked[baseline] = True
        top, bottom = inked.argmax(axis=0), height - inked[::-1].argmax(axis=0)
        return cls(ink, baseline, top - float(baseline), bottom - float(baseline), 1.0 * slack)

    def loosened(self, height: int, margin: int, amount: float, rng: np.random.Generator) -> Ink:
        """One copy, which fills `height` less its margins, as a framed scan does."""
        size, width = self.ink.shape
        columns = np.arange(width)

        def wave() -> Columns:
            """Wanders between -1 and 1 along the line."""
            step = _WAVELENGTH * size
            knots = rng.uniform(-1, 1, int(width / step) + 3)
            values: Columns = np.interp(columns / step + rng.random(), range(len(knots)), knots)
            return amount * values

        pace = np.exp(0.2 * amount * rng.uniform(-1, 1) + 0.25 * wave())
        pace *= 1 + self.slack * amount * rng.uniform(0, 3) * np.maximum(wave() + 0.4, 0)
        pace /= (1 + 0.6 * amount * self.slack.mean()) ** 0.5
        tallness, drop = np.exp(0.25 * wave()), 0.06 * size * wave()
        top, bottom = (self.top * tallness + drop).min(), (self.bottom * tallness + drop).max()
        scale = min((height - 2 * margin) / (bottom - top), _MOST_ENLARGED * height / size)
        # For each pixel of the copy, where it lies in the template.
        ends = pace.cumsum()
        along = (np.arange(round(ends[-1] * scale) or 1) + 0.5) / scale
        x = np.interp(along, ends - pace / 2, columns)
        down = (np.arange(height)[:, None] + 0.5 - height / 2) / scale + (top + bottom) / 2
        y = (down - np.interp(x, columns, drop)) / np.interp(x, columns, tallness)
        where = np.broadcast_arrays(y + self.baseline - 0.5, x)
        return np.pad(ndimage.map_coordinates(self.ink, where, order=1), ((0, 0), (margin, margin)))
