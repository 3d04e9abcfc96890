"""Detail distance: do corners and stroke ends look like those of the real images?"""

import torch
from attrs import field, frozen
from torch import Tensor

from glyphforge import Evidence, Images, Metric, NotJudged, Score, between, outline_windows

_LEAST_HEIGHT = 128
_AT_ONCE = 256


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
        if len(images.inks[0]) < _LEAST_HEIGHT:
            raise NotJudged(f"images under {_LEAST_HEIGHT} px high show no detail")
        known = evidence.shared.cached(
            (self, "known"),
            lambda: outline_windows(evidence.other_real.inks, self.known_windows, evidence.seed),
        )

        def distance(row: Images) -> float:
            windows = outline_windows(row.inks, self.windows, evidence.seed)
            if not (len(windows) and len(known)):
                raise NotJudged("the images are blank")
            return _mean_nearest(windows, known)

        real = evidence.shared.cached((self, "real"), lambda: distance(evidence.real))
        if real < 1e-4:
            raise NotJudged("the held-out images have no detail that the learned ones lack")
        ours = real if images is evidence.real else distance(images)
        return Score(ours / real, windows=self.windows, known_windows=len(known))
