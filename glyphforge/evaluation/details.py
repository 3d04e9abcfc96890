"""A glyph's details, as small windows on its outline, and how far they are from known ones."""

from collections.abc import Sequence

import numpy as np
import torch
from einops import rearrange, reduce
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage
from torch import Tensor

from glyphforge.core.frames import Ink

DETAIL_SIZE = 256
_COMPARED = DETAIL_SIZE // 2
_WINDOW, _SIGMA = 15, 4.0
_CLUSTER_SIZE, _CLUSTERS_SEARCHED = 500, 3


def outline_windows(inks: Sequence[Ink] | Ink, count: int, seed: int) -> Tensor:
    """About `count` windows centred on the outline, as many from each image, weighted by a bell."""
    random, half = np.random.default_rng(seed), _WINDOW // 2
    windows = []
    for ink in inks:
        width = 2 * round(ink.shape[1] * _COMPARED / len(ink))
        large = np.asarray(Image.fromarray(ink).resize((width, DETAIL_SIZE))) > 127
        small = reduce(large.astype(np.float32), "(h 2) (w 2) -> h w", "mean")
        solid = small >= 0.5
        outline = np.argwhere(solid & ~ndimage.binary_erosion(solid))
        rows, columns = random.permutation(outline)[: -(-count // len(inks))].T
        windows.append(sliding_window_view(np.pad(small, half), (_WINDOW, _WINDOW))[rows, columns])
    bell = np.exp(-((np.arange(_WINDOW) - half) ** 2) / (4 * _SIGMA**2), dtype=np.float32)
    weighted = np.concatenate(windows) * bell * bell[:, None]
    return torch.from_numpy(rearrange(weighted, "n h w -> n (h w)"))


def squared_distances(windows: Tensor, others: Tensor) -> Tensor:
    products = torch.addmm(others.square().sum(1), windows, others.T, alpha=-2)
    return products.add_(windows.square().sum(1, keepdim=True))


class KnownDetails:
    """Windows in clusters, so that a search for the nearest reads only a few of them."""

    def __init__(self, windows: Tensor) -> None:
        self._centres = windows[::_CLUSTER_SIZE].unique(dim=0)
        nearest = self._nearest_clusters(windows, 1)[:, 0]
        used = nearest.unique()
        self._clusters = [windows[nearest == cluster] for cluster in used]
        self._centres = torch.stack([cluster.mean(0) for cluster in self._clusters])

    def _nearest_clusters(self, windows: Tensor, count: int) -> Tensor:
        distances = (squared_distances(some, self._centres) for some in windows.split(4096))
        count = min(count, len(self._centres))
        return torch.cat([each.topk(count, largest=False).indices for each in distances])

    def distances(self, windows: Tensor) -> Tensor:
        """The squared distance from each window to the nearest known one that is found."""
        searched = self._nearest_clusters(windows, _CLUSTERS_SEARCHED)
        least = torch.full((len(windows),), torch.inf)
        for number, cluster in enumerate(self._clusters):
            rows = (searched == number).any(1).nonzero()[:, 0]
            least[rows] = least[rows].minimum(squared_distances(windows[rows], cluster).amin(1))
        return least.clamp(min=0)
