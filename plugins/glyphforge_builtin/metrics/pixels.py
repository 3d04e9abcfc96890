"""Measures that compare pixels."""

from itertools import pairwise

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge import Evidence, Images, Ink, Metric, NotJudged, canvas, shape_distance

_LEAST_INK = 0.25  # of the true glyph's


def is_blank(ink: Ink) -> bool:
    return bool(ink.max() <= 127)


def _compared(
    images: Images, evidence: Evidence
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.bool_]]:
    """The images and their truths from 0 to 1, and which images are blank or nearly so.

    A glyph is mostly paper, so pixel by pixel, paper alone comes closer than a fair attempt.
    """
    inks, truths = evidence.with_truth(images)
    blank = [
        ink.sum() < _LEAST_INK * truth.sum() or (is_blank(ink) and not is_blank(truth))
        for ink, truth in zip(inks, truths, strict=True)
    ]
    ours, theirs = (np.divide(each, 255, dtype=np.float32) for each in (inks, truths))
    return ours, theirs, np.array(blank)


@frozen(kw_only=True)
class ShapeError(Metric):
    def score(self, images: Images, evidence: Evidence) -> float:
        if not evidence.control:
            raise NotJudged("it is relative to a control, which needs source images")
        control = shape_distance(*evidence.with_truth(evidence.control))
        if not control:
            raise NotJudged("the source and the target are the same")
        inks, truths = evidence.with_truth(images)
        blank = _compared(images, evidence)[2]
        # As bad as a glyph can be: all its ink is misplaced, and all the true ink is lacking.
        lost = sum(
            2 * truth.mean() / 255 for truth, each in zip(truths, blank, strict=True) if each
        )
        kept = np.flatnonzero(~blank)
        if len(kept):
            lost += len(kept) * shape_distance([inks[i] for i in kept], [truths[i] for i in kept])
        return float(lost / len(inks) / control)


@frozen(kw_only=True)
class L1(Metric):
    def score(self, images: Images, evidence: Evidence) -> float:
        ours, truth, blank = _compared(images, evidence)
        return float(np.where(blank, 1, np.abs(ours - truth).mean(axis=(1, 2))).mean())


@frozen(kw_only=True)
class Ssim(Metric):
    """Wang et al. 2004, with their 11-pixel Gaussian window, on dark ink over white."""

    def score(self, images: Images, evidence: Evidence) -> float:
        ours, truth, blank = _compared(images, evidence)
        x, y = 1 - ours, 1 - truth

        def local_mean(values: NDArray[np.float32]) -> NDArray[np.float32]:
            blurred = ndimage.gaussian_filter(values, 1.5, radius=5, axes=(1, 2))
            return np.asarray(blurred[:, 5:-5, 5:-5])

        mean_x, mean_y = local_mean(x), local_mean(y)
        variances = local_mean(x * x + y * y) - mean_x**2 - mean_y**2
        covariance = local_mean(x * y) - mean_x * mean_y
        luminance = (2 * mean_x * mean_y + 0.01**2) / (mean_x**2 + mean_y**2 + 0.01**2)
        similarity = luminance * (2 * covariance + 0.03**2) / (variances + 0.03**2)
        return float(np.where(blank, 0, similarity.mean(axis=(1, 2))).mean())


def has_speck(ink: Ink) -> bool:
    """Whether some visible mark stands apart with less ink than 2 full pixels at 64 px."""
    marks, count = ndimage.label(ink > 32, np.ones((3, 3)))
    amounts = np.bincount(marks.ravel(), ink.ravel() / 255, count + 1)[1:]
    return bool((amounts < 2 * (len(ink) / 64) ** 2).any())


@frozen(kw_only=True)
class Specks(Metric):
    def score(self, images: Images, evidence: Evidence) -> float:
        return float(np.mean([has_speck(ink) or is_blank(ink) for ink in images.inks]))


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
