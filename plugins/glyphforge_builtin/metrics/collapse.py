"""Mode collapse: different texts that give the same image."""

import numpy as np
from attrs import frozen
from einops import rearrange
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from glyphforge import Evidence, Images, Metric, NotJudged, Score, canvas

_MOST_TEXTS = 2000
# Of the usual distance from a real image to the nearest real image of another text.
_SAME_WITHIN = 0.5


def _distances(images: Images) -> NDArray[np.float32]:
    """Between every two images, by shape alone. An image is infinitely far from itself."""
    stack = canvas(images.inks, max(ink.shape[1] for ink in images.inks)).astype(np.float32)
    soft = gaussian_filter(stack, stack.shape[1] / 64, axes=(1, 2))
    shapes = rearrange(soft, "n h w -> n (h w)")
    shapes -= shapes.mean(axis=1, keepdims=True)  # or grey paper would make all images alike
    shapes /= np.maximum(np.linalg.norm(shapes, axis=1, keepdims=True), 1.0)
    products = shapes @ shapes.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    np.fill_diagonal(squares, np.inf)
    distances: NDArray[np.float32] = np.sqrt(np.maximum(squares, 0))
    return distances


def _one_a_text(images: Images) -> Images:
    return images.first_of(list(images.rows_by_text())[:_MOST_TEXTS])


@frozen(kw_only=True)
class Collapse(Metric):
    """The share of texts whose image is the same as another text's.

    Two images are the same when they are under half as far apart as a real image usually is from
    its nearest neighbour. So a few look-alikes count even in a real font.
    """

    def score(self, images: Images, evidence: Evidence) -> float:
        ours, real = _one_a_text(images), _one_a_text(evidence.real)
        if min(len(ours), len(real)) < 2:
            raise NotJudged("it needs generated and real images of two or more texts")
        usual = np.median(_distances(real).min(axis=1))
        same = _distances(ours) <= _SAME_WITHIN * usual
        largest = int(same.sum(axis=1).max()) + 1
        return Score(same.any(axis=1).mean(), samples=len(ours), most_texts_alike=largest)
