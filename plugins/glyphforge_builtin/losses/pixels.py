"""Losses on an output's pixels."""

import numpy as np
import torch
from attrs import evolve, field, frozen
from scipy.ndimage import gaussian_filter
from torch import Tensor
from torch.nn import functional

from glyphforge import Context, Images, Ink, Loss, Pass, between, canvas, coverage, to_image
from glyphforge_builtin.imageops import dilated

_CANDIDATES = 200


@frozen(kw_only=True)
class Pixel(Loss):
    needs = ("pairs",)

    def generator_term(self, p: Pass) -> Tensor:
        return functional.l1_loss(p.fake[: p.paired], p.real[: p.paired])


@frozen(kw_only=True)
class PixelCrossEntropy(Loss):
    needs = ("pairs",)
    reads_extras = ("logits",)

    def generator_term(self, p: Pass) -> Tensor:
        logits, wanted = p.output.extras["logits"][: p.paired], coverage(p.real[: p.paired])
        return functional.binary_cross_entropy_with_logits(logits, wanted)


@frozen(kw_only=True)
class Haze(Loss):
    """A critic hardly sees faint specks, and a cycle loss likes to hide information in them.

    A generator that starts from grey noise would escape this loss by going blank.
    """

    darkness: float = field(default=0.4, validator=between(0, 1))
    """Ink counts as haze unless it is, or touches, a pixel this dark."""

    def generator_term(self, p: Pass) -> Tensor:
        ink = coverage(p.fake)
        return (ink * (dilated(ink.detach(), 1) < self.darkness)).mean()


def most_typical(inks: Ink) -> Ink:
    """The image nearest to the mean of all, after a blur. The mean itself would be a smudge."""
    soft = gaussian_filter(inks.astype(np.float32), inks.shape[1] / 32, axes=(1, 2))
    # By shape alone, or the faintest image would be the nearest.
    soft /= np.linalg.norm(soft, axis=(1, 2), keepdims=True) + 1e-6
    nearest: Ink = inks[np.square(soft - soft.mean(axis=0)).sum(axis=(1, 2)).argmin()]
    return nearest


@frozen(kw_only=True)
class Exemplar(Loss):
    """Pixel guidance that stays sharp: a text's draft must match its most typical real image."""

    needs = ("pairs", "text")
    reads_extras = ("draft_logits",)

    _exemplars: Tensor | None = field(default=None, eq=False)

    def build(self, context: Context, training: Images, device: torch.device) -> Loss:
        exemplars = [
            most_typical(canvas(training.select(rows[:_CANDIDATES]).inks, context.width))
            for rows in training.rows_by_text().values()
        ]
        return evolve(self, exemplars=torch.from_numpy(np.stack(exemplars)).to(device))

    def generator_term(self, p: Pass) -> Tensor:
        assert self._exemplars is not None
        wanted = coverage(to_image(self._exemplars[p.target.text[: p.paired]]))
        logits = p.output.extras["draft_logits"][: p.paired]
        return functional.binary_cross_entropy_with_logits(logits, wanted)
