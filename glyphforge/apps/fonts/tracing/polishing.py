"""Take the unsteadiness out of a generated edge, as a designer would.

Rings are closed contours of evenly spaced points, complex numbers in pixels. Lengths here suit
images of about 256 px.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Self

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.apps.fonts.tracing.edges import SPACING, Indices, Points, find_rings, unit
from glyphforge.core.frames import Ink

_SMOOTHING = (3, 7, 16)  # in points, from ripples to slow waves
_WOBBLE = 1.1  # An edge that smoothing would move further than this has a shape there.
_SLANT = np.radians(9)
_STEEPEST_RUN = 0.075
_SHORTEST_RUN = 10  # points
_SAME_LINE = 2.2
_EASING = 24  # points
_FILLET = 7  # points on either side of a join
_JOIN_BEND = np.radians(35)
_DEEPEST_FILLET = 4.5
_LEVEL, _UPRIGHT = 1, 1j


@frozen
class Polish:
    """Smooths edges and sharpens joins. It can square nearly `level` or `upright` edges too."""

    level: bool = False
    upright: bool = False

    @classmethod
    def like(cls, drawn: Iterable[Ink]) -> Self:
        """Square what the designer squares: a brush font is left as it is."""
        rings = [ring for ink in drawn for ring in find_rings(ink, speck_area=1)]
        return cls(*(_squared_share(rings, axis) > 0.6 for axis in (_LEVEL, _UPRIGHT)))

    def __call__(self, rings: list[Points]) -> list[Points]:
        rings = [_smoothed(ring) for ring in rings]
        for axis, wanted in ((_LEVEL, self.level), (_UPRIGHT, self.upright)):
            if wanted:
                rings = [ring * axis for ring in _levelled([ring / axis for ring in rings])]
        return [_with_crisp_joins(ring) for ring in rings]


def _along(values: NDArray[np.generic], sigma: float) -> Points:
    blurred: Points = ndimage.gaussian_filter1d(values, sigma, mode="wrap", truncate=3)
    return blurred


def _smoothed(ring: Points) -> Points:
    """Each part as smooth as it can be without moving far, so tips and corners stay."""
    for sigma in _SMOOTHING:
        detail = ring - _along(ring, sigma)
        # Blurring shrinks curves. What is slow in the difference is their shape, and stays.
        wobble = detail - _along(detail, sigma)
        worst = ndimage.maximum_filter1d(np.abs(wobble), sigma + 1, mode="wrap")
        ring = ring - wobble * _along(np.clip(2 - 2 * worst / _WOBBLE, 0, 1), sigma / 3)
    return ring


def _with_crisp_joins(ring: Points) -> Points:
    """Where two strokes meet, a model leaves a fillet of ink. Run both edges on to a corner."""
    if len(ring) < 5 * _FILLET:
        return ring
    before, after = np.roll(ring, _FILLET), np.roll(ring, -_FILLET)
    arriving = unit(before - np.roll(ring, _FILLET + 3))
    leaving = unit(np.roll(ring, -_FILLET - 3) - after)
    bend = -np.angle((after - ring) * (ring - before).conj())  # positive around paper
    peaks = bend == ndimage.maximum_filter1d(bend, 4 * _FILLET - 3, mode="wrap")
    crisp = ring.copy()
    for at in np.flatnonzero(peaks & (bend > _JOIN_BEND)):
        sine = (leaving[at] * arriving[at].conj()).imag
        if sine > -0.3:
            continue  # The sides of a narrow gap meet far away, if ever.
        reach = ((after[at] - before[at]).conj() * leaving[at]).imag / sine
        tip = before[at] + reach * arriving[at]
        if abs(tip - ring[at]) < _DEEPEST_FILLET:
            sides = (
                np.linspace(before[at], tip, _FILLET + 1),
                np.linspace(tip, after[at], _FILLET + 1)[1:],
            )
            crisp.put(np.arange(at - _FILLET, at + _FILLET + 1), np.concatenate(sides), mode="wrap")
    return crisp


def _level_runs(ring: Points) -> Iterator[Indices]:
    """The stretches that run nearly level."""
    heading = np.roll(ring, -2) - np.roll(ring, 2)
    slant = np.arctan2(np.abs(heading.imag), np.abs(heading.real))
    flat = slant < _SLANT
    order = np.roll(np.arange(len(ring)), -flat.argmin())
    for start, end in np.flatnonzero(np.diff(flat[order], append=False)).reshape(-1, 2):
        run = order[start + 1 : end + 1]
        # Where it bends away into a long curve, a late end would leave a kink.
        flattest = np.flatnonzero(slant[run] < _SLANT / 2)
        beyond = slant.take([run[0] - _SHORTEST_RUN, run[-1] + _SHORTEST_RUN], mode="wrap")
        if len(flattest):
            first, last = np.where(beyond < 2.5 * _SLANT, flattest[[0, -1]], [0, len(run) - 1])
            run = run[first : last + 1]
        rise = abs(ring[run[-1]].imag - ring[run[0]].imag)
        if len(run) >= _SHORTEST_RUN and rise < 0.5 + _STEEPEST_RUN * SPACING * len(run):
            yield run


def _squared_share(rings: list[Points], axis: complex) -> float:
    """How much of the edge that nearly follows an axis does so to within a degree."""
    heights = [(ring[run] / axis).imag for ring in rings for run in _level_runs(ring / axis)]
    exact = sum(len(each) for each in heights if np.ptp(each[3:-3]) < 0.2 + 0.01 * len(each))
    return exact / max(sum(map(len, heights)), 1)


def _shared_heights(heights: list[float], lengths: list[int]) -> list[float]:
    """One height for runs that are nearly in line, such as a stroke's two sides of a crossing."""
    shared = np.array(heights)
    groups = [np.argsort(shared)]
    while groups:
        group = groups.pop()
        if np.ptp(shared[group]) > _SAME_LINE:
            widest_gap = np.diff(shared[group]).argmax() + 1
            groups += [group[:widest_gap], group[widest_gap:]]
        else:
            shared[group] = np.average(shared[group], weights=np.array(lengths)[group])
    return list(shared)


def _levelled(rings: list[Points]) -> list[Points]:
    runs = [(number, run) for number, ring in enumerate(rings) for run in _level_runs(ring)]
    lifts: list[dict[int, float]] = [{} for _ in rings]
    # Upper edges run one way and lower edges the other.
    for rightwards in (True, False):
        side = [
            (n, run)
            for n, run in runs
            if (rings[n][run[-1]].real > rings[n][run[0]].real) == rightwards
        ]
        if not side:
            continue
        heights = [float(np.median(rings[n][run].imag)) for n, run in side]
        shared = _shared_heights(heights, [len(run) for _, run in side])
        for (n, run), height in zip(side, shared, strict=True):
            lifts[n].update(zip(run.tolist(), (height - rings[n][run].imag).tolist(), strict=True))
    return [ring + 1j * _eased(lift, len(ring)) for ring, lift in zip(rings, lifts, strict=True)]


def _eased(lifts: dict[int, float], count: int) -> NDArray[np.float64]:
    """A lift for every point of a ring: those given, fading away between them."""
    if not lifts:
        return np.zeros(count)
    at = sorted(lifts)
    for end, start in pairwise([*at, at[0] + count]):
        if start - end > 2 * _EASING:
            lifts = lifts | {end + _EASING: 0.0, start - _EASING: 0.0}
    return np.interp(np.arange(count), list(lifts), list(lifts.values()), period=count)
