"""Measures that compare pixels."""

from itertools import pairwise

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge import Evidence, Images, Ink, Metric, NotJudged, canvas, shape_distance


def _unit_range(images: Images, evidence: Evidence) -> list[NDArray[np.float32]]:
    return [np.divide(inks, 255, dtype=np.float32) for inks in evidence.with_truth(images)]


@frozen(kw_only=True)
class ShapeError(Metric):
    def score(self, images: Images, evidence: Evidence) -> float:
        if not evidence.control:
            raise NotJudged("it is relative to a control, which needs source images")
        control = shape_distance(*evidence.with_truth(evidence.control))
        if not control:
            raise NotJudged("the source and the target are the same")
        return shape_distance(*evidence.with_truth(images)) / control


@frozen(kw_only=True)
class L1(Metric):
    def score(self, images: Images, evidence: Evidence) -> float:
        ours, truth = _unit_range(images, evidence)
        return float(np.abs(ours - truth).mean())


@frozen(kw_only=True)
class Ssim(Metric):
    """Wang et al. 2004, with their 11-pixel Gaussian window, on dark ink over white."""

    def score(self, images: Images, evidence: Evidence) -> float:
        x, y = (1 - side for side in _unit_range(images, evidence))

        def local_mean(values: NDArray[np.float32]) -> NDArray[np.float32]:
            blurred = ndimage.gaussian_filter(values, 1.5, radius=5, axes=(1, 2))
            return np.asarray(blurred[:, 5:-5, 5:-5])

        mean_x, mean_y = local_mean(x), local_mean(y)
        variances = local_mean(x * x + y * y) - mean_x**2 - mean_y**2
        covariance = local_mean(x * y) - mean_x * mean_y
        luminance = (2 * mean_x * mean_y + 0.01**2) / (mean_x**2 + mean_y**2 + 0.01**2)
        return float((luminance * (2 * covariance + 0.03**2) / (variances + 0.03**2)).mean())


def has_speck(ink: Ink) -> bool:
    """Whether some visible mark stands apart with less ink than 2 full pixels at 64 px."""
    marks, count = ndimage.label(ink > 32, np.ones((3, 3)))
    amounts = np.bincount(marks.ravel(), ink.ravel() / 255, count + 1)[1:]
    return bool((amounts < 2 * (len(ink) / 64) ** 2).any())


@frozen(kw_only=True)
class Specks(Metric):
    def score(self, images: Images, evidence: Evidence) -> float:
        return float(np.mean([has_speck(ink) for ink in images.inks]))


@frozen(kw_only=True)
class Sharpness(Metric):
    """The mean step between neighbouring pixels, weighted by its size. Hard edges give 1."""

    def score(self, images: Images, evidence: Evidence) -> float:
        steps = np.concatenate(
            [
                np.abs(np.diff(ink / 255, axis=axis)).ravel()
                for ink in images.inks
                for axis in (0, 1)
            ]
        )
        return float(np.square(steps).sum() / max(steps.sum(), 1e-9))


@frozen(kw_only=True)
class Diversity(Metric):
    """The share of their ink that two images of one text do not have in common."""

    def score(self, images: Images, evidence: Evidence) -> float:
        differences = []
        for rows in images.rows_by_text().values():
            inks = images.select(rows).inks
            stack = canvas(inks, max(ink.shape[1] for ink in inks)) / 255
            differences += [np.abs(a - b).sum() / max((a + b).sum(), 1) for a, b in pairwise(stack)]
        if not differences:
            raise NotJudged("there is one image of each text")
        return float(np.mean(differences))
