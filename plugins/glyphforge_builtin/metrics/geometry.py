"""Geometry Score: do two sets of images, as clouds of points, have as many holes?"""

import importlib.util
import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from attrs import field, frozen, validators
from numpy.typing import NDArray

from glyphforge import (
    NEEDS_EVAL_EXTRA,
    Evidence,
    Images,
    Ink,
    Metric,
    NotJudged,
    Score,
    between,
    canvas,
)
from glyphforge_builtin.metrics.sampling import row_and_reference

Array = NDArray[np.float64]

_PIXELS_AT_ONCE = 4096


def _pairwise_distances(points: NDArray[np.uint8]) -> Array:
    """Exact in float64, as pixels are integers. In slices, as words have many pixels."""
    products = np.zeros((len(points), len(points)))
    for start in range(0, points.shape[1], _PIXELS_AT_ONCE):
        part = points[:, start : start + _PIXELS_AT_ONCE].astype(np.float64)
        products += part @ part.T
    lengths = products.diagonal()
    return np.sqrt(lengths[:, None] + lengths - 2 * products)


def hole_lifetimes(to_landmarks: Array, limit: float) -> Array:
    """Each hole's birth and death in the witness complex, given a row of distances a witness."""
    import gudhi

    order = to_landmarks.argsort(axis=1)
    nearest = np.take_along_axis(to_landmarks, order, axis=1)
    # No triangle reaches further than `limit` past the third landmark, and gudhi reads slowly.
    in_reach = nearest <= nearest[:, 2:3] + limit
    pairs = list(zip(order[in_reach].tolist(), nearest[in_reach].tolist(), strict=True))
    ends = in_reach.sum(axis=1).cumsum().tolist()
    table = [pairs[start:end] for start, end in pairwise([0, *ends])]
    # The distances are not squared, whatever gudhi calls them, as in the authors' code.
    tree = gudhi.WitnessComplex(table).create_simplex_tree(limit, limit_dimension=2)
    # Without any triangle, gudhi would otherwise leave the holes out.
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=tree.dimension() < 2)
    lifetimes: Array = tree.persistence_intervals_in_dimension(1).reshape(-1, 2)
    return lifetimes.clip(max=limit)


def relative_living_times(lifetimes: Array, limit: float, length: int) -> Array:
    """The share of 0 to `limit` in which there are exactly 0, 1, 2, ... holes."""
    times = lifetimes.ravel()
    order = times.argsort(kind="stable")
    alive = np.tile([1, -1], len(lifetimes))[order].cumsum()
    spans = np.diff([0, *times[order], limit])
    return np.bincount([0, *alive], spans, length) / limit


def mean_living_times(
    inks: Sequence[Ink], *, landmarks: int, gamma: float, repeats: int, seed: int
) -> Array:
    """The relative living times, averaged over random choices of landmarks."""
    points = canvas(inks, max(ink.shape[1] for ink in inks)).reshape(len(inks), -1)
    distances = _pairwise_distances(points)
    # Copies of an image change no hole, but a collapsed model's would multiply the triangles.
    originals = distances.argmin(axis=1)
    distances = distances[np.unique(originals)]
    random = np.random.default_rng(seed)
    total = np.zeros(math.comb(landmarks, 2))  # there are fewer holes than edges
    for _ in range(repeats):
        chosen = np.unique(random.choice(originals, landmarks, replace=False))
        if len(chosen) < 3:
            total[0] += 1
            continue
        to_landmarks = distances[:, chosen]
        limit = gamma * to_landmarks.max()
        total += relative_living_times(hole_lifetimes(to_landmarks, limit), limit, len(total))
    return total / repeats


@frozen(kw_only=True)
class GeometryScore(Metric):
    """Khrulkov and Oseledets 2018, on pixels. From 0 to 2, and blind to the images' quality."""

    samples: int = field(default=2000, validator=between(16, 20_000))
    """The most images to take from each side."""
    repeats: int = field(default=1000, validator=between(1, 10**6))
    """How many random choices of landmarks to average over."""
    landmarks: int = field(default=64, validator=between(4, 256))
    """The images that each complex is built on. Each side needs twice as many."""
    hole_limit: int | None = field(default=None, validator=validators.optional(between(2, 10**6)))
    """Ignore counts of holes from this one up. The paper's 100 is too few for hanzi."""

    def score(self, images: Images, evidence: Evidence) -> float:
        if not importlib.util.find_spec("gudhi"):
            raise NotJudged(NEEDS_EVAL_EXTRA)
        if self.samples < (fewest := 2 * self.landmarks):
            raise NotJudged(f"its {self.landmarks} landmarks need `samples` of {fewest} or more")
        row, reference = row_and_reference(images, evidence, fewest, self.samples)
        gamma = len(row) / (128 * 5000)

        def living_times(inks: Sequence[Ink]) -> Array:
            return mean_living_times(
                inks,
                landmarks=self.landmarks,
                gamma=gamma,
                repeats=self.repeats,
                seed=evidence.seed,
            )

        real = evidence.shared.cached((self, len(reference)), lambda: living_times(reference))
        ours, counts = living_times(row), np.arange(len(real))
        return Score(
            np.square(ours - real)[: self.hole_limit].sum(),
            samples=len(row),
            real_samples=len(reference),
            landmarks=self.landmarks,
            gamma=gamma,
            repeats=self.repeats,
            hole_limit=self.hole_limit or "none",
            mean_holes=round(float(ours @ counts), 2),
            real_mean_holes=round(float(real @ counts), 2),
        )
