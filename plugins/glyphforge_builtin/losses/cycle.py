"""CycleGAN's reconstruction losses."""

from attrs import frozen
from torch import Tensor
from torch.nn.functional import l1_loss

from glyphforge import Loss, Pass


@frozen(kw_only=True)
class Cycle(Loss):
    """StrokeGAN's equation 2."""

    needs = ("source", "reverse")

    def generator_term(self, p: Pass) -> Tensor:
        return l1_loss(p.cycled, p.given)


@frozen(kw_only=True)
class Identity(Loss):
    needs = ("source",)

    def generator_term(self, p: Pass) -> Tensor:
        return l1_loss(p.identity, p.real)
