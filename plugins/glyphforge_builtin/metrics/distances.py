"""FID and KID: distances between the Inception features of two sets of images."""

from abc import abstractmethod
from typing import Literal

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from glyphforge import Evidence, FilePath, Images, Metric, Score, between
from glyphforge_builtin.metrics.features import Extractor
from glyphforge_builtin.metrics.sampling import row_and_reference

Points = NDArray[np.float64]

_FEWEST = 16


def _covariance_factor(points: Points) -> Points:
    """A matrix F with covariance F.T @ F, and no more rows than columns."""
    factor: Points = (points - points.mean(axis=0)) / np.sqrt(len(points) - 1)
    return np.asarray(np.linalg.qr(factor, "r")) if len(factor) > factor.shape[1] else factor


def frechet_distance(x: Points, y: Points) -> float:
    """Squared, between Gaussians fitted to the rows. Exact also with fewer rows than columns."""
    a, b = _covariance_factor(x), _covariance_factor(y)
    # The root of the covariances' product has the singular values of a @ b.T as eigenvalues.
    shared = np.linalg.svdvals(a @ b.T).sum()
    shift = np.square(x.mean(axis=0) - y.mean(axis=0)).sum()
    return max(float(shift + np.square(a).sum() + np.square(b).sum() - 2 * shared), 0.0)


def kernel_distance(x: Points, y: Points) -> float:
    """The unbiased estimate of squared MMD under the cubic kernel, over all pairs."""

    def kernel(a: Points, b: Points) -> Points:
        return np.asarray((a @ b.T / a.shape[1] + 1) ** 3)

    def within(a: Points) -> float:
        pairs = kernel(a, a)
        return float(pairs.sum() - pairs.trace()) / (len(a) * (len(a) - 1))

    return within(x) + within(y) - 2 * float(kernel(x, y).mean())


@frozen(kw_only=True)
class _InceptionDistance(Metric):
    samples: int = field(default=2000, validator=between(_FEWEST, 10**5))
    """The most images to take from each side."""
    weights: FilePath | None = None
    """Inception v3 as a safetensors file. By default, timm/inception_v3.tv_in1k is downloaded."""
    precision: Literal["auto", "float32", "bf16"] = "auto"
    """The network's. `auto` is bf16 on a CPU that has instructions for it, else float32."""

    @abstractmethod
    def distance(self, x: Points, y: Points) -> float:
        """Between two sets of features."""

    def score(self, images: Images, evidence: Evidence) -> float:
        row, reference = row_and_reference(images, evidence, _FEWEST, self.samples)
        extractor = evidence.shared.cached(
            ("inception", self.weights, self.precision),
            lambda: Extractor(self.weights, evidence.device, self.precision),
        )
        x, y = (extractor.features(inks).astype(np.float64) for inks in (row, reference))
        return Score(self.distance(x, y), samples=len(x), real_samples=len(y), **extractor.facts)


@frozen(kw_only=True)
class Fid(_InceptionDistance):
    """Heusel et al. 2017. It rises as samples get fewer, so read it beside the real row."""

    def distance(self, x: Points, y: Points) -> float:
        return frechet_distance(x, y)


@frozen(kw_only=True)
class Kid(_InceptionDistance):
    """Bińkowski et al. 2018. It is unbiased, so like sets score about 0, on either side of it."""

    def distance(self, x: Points, y: Points) -> float:
        return kernel_distance(x, y)
