"""Detail distance: do corners and stroke ends look like those of the real images?"""

from collections.abc import Sequence

import numpy as np
import torch
from attrs import field, frozen
from einops import rearrange, reduce
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage
from torch import Tensor

from glyphforge import Evidence, Images, Ink, Metric, NotJudged, Score, between

_THRESHOLDED, _COMPARED = 256, 128
_WINDOW, _SIGMA = 15, 4.0
_AT_ONCE = 256


def _windows(inks: Sequence[Ink], count: int, seed: int) -> Tensor:
    """About `count` windows centred on the outline, as many from each image, weighted by a bell."""
    random, half = np.random.default_rng(seed), _WINDOW // 2
    windows = []
    for ink in inks:
        width = 2 * round(ink.shape[1] * _COMPARED / len(ink))
        large = np.asarray(Image.fromarray(ink).resize((width, _THRESHOLDED))) > 127
        small = reduce(large.astype(np.float32), "(h 2) (w 2) -> h w", "mean")
        solid = small >= 0.5
        outline = np.argwhere(solid & ~ndimage.binary_erosion(solid))
        rows, columns = random.permutation(outline)[: -(-count // len(inks))].T
        windows.append(sliding_window_view(np.pad(small, half), (_WINDOW, _WINDOW))[rows, columns])
    bell = np.exp(-((np.arange(_WINDOW) - half) ** 2) / (4 * _SIGMA**2), dtype=np.float32)
    weighted = np.concatenate(windows) * bell * bell[:, None]
    return torch.from_numpy(rearrange(weighted, "n h w -> n (h w)"))


def _mean_nearest(windows: Tensor, known: Tensor) -> float:
    """The mean squared distance from a window to the nearest known one."""
    lengths = known.square().sum(1)
    nearest = [
        torch.addmm(lengths, some, known.T, alpha=-2).amin(1) + some.square().sum(1)
        for some in windows.split(_AT_ONCE)
    ]
    return float(torch.cat(nearest).mean())


@frozen(kw_only=True)
class DetailDistance(Metric):
    """Real images score 1, and soft corners more. It needs a `data.size` of 128, or better 256."""

    known_windows: int = field(default=150_000, validator=between(100, 10**6))
    """How many windows to take from the real images that the model learned from."""
    windows: int = field(default=6000, validator=between(10, 10**6))
    """How many windows to take from the scored images."""

    def score(self, images: Images, evidence: Evidence) -> float:
        if not (evidence.real and evidence.other_real):
            raise NotJudged("it needs real images, both learned and held out")
        if len(images.inks[0]) < _COMPARED:
            raise NotJudged(f"images under {_COMPARED} px high show no detail")
        known = evidence.shared.cached(
            (self, "known"),
            lambda: _windows(evidence.other_real.inks, self.known_windows, evidence.seed),
        )

        def distance(row: Images) -> float:
            windows = _windows(row.inks, self.windows, evidence.seed)
            if not (len(windows) and len(known)):
                raise NotJudged("the images are blank")
            return _mean_nearest(windows, known)

        real = evidence.shared.cached((self, "real"), lambda: distance(evidence.real))
        if real < 1e-4:
            raise NotJudged("the held-out images have no detail that the learned ones lack")
        ours = real if images is evidence.real else distance(images)
        return Score(ours / real, windows=self.windows, known_windows=len(known))
