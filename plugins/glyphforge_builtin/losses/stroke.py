"""StrokeGAN's stroke-encoding reconstruction loss."""

import torch
from attrs import field, frozen, validators
from einops import rearrange
from torch import Tensor

from glyphforge import GlyphforgeError, HeadName, Loss, Pass, Rows


def code_distance(predicted: Tensor, code: Tensor, known: Tensor) -> Tensor:
    """Equation 3: the mean L2 norm of the error, to which rows without a code add nothing."""
    error = rearrange(predicted - code, "n ... -> n (...)")
    norms: Tensor = torch.linalg.vector_norm(error, dim=1)
    return (norms * known).mean()


@frozen(kw_only=True)
class StrokeL2(Loss):
    """The head learns on real glyphs. The generator must make it find the source's code."""

    needs = ("text",)
    reads = "code"

    weight: float = field(default=0.18, validator=validators.ge(0))
    head: HeadName = HeadName("strokes")
    """A `code` head, whose encoder gives the true code."""

    def _distance(self, p: Pass, predicted: Tensor, rows: Rows) -> Tensor:
        encoder = getattr(p.head_options(self.head), "encoder", None)
        if encoder is None:
            raise GlyphforgeError(f"A stroke-l2 loss needs a code head, which {self.head} is not.")
        return code_distance(predicted, rows.code(encoder).detach(), rows.known(encoder))

    def generator_term(self, p: Pass) -> Tensor:
        return self._distance(p, p.on_fake(self.head), p.wanted)

    def discriminator_term(self, p: Pass) -> Tensor:
        return self._distance(p, p.on_real(self.head), p.target)
