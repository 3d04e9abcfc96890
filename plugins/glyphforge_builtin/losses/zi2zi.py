"""The two losses that zi2zi adds to pix2pix."""

from attrs import frozen
from torch import Tensor
from torch.nn import functional

from glyphforge import HeadName, Loss, Pass, call_aside


@frozen(kw_only=True)
class Constancy(Loss):
    """A generator that gives `encoded` must keep the module that makes it as `encoder`."""

    needs = ("source",)
    reads_extras = ("encoded",)

    def generator_term(self, p: Pass) -> Tensor:
        again = call_aside(p.generator.get_submodule("encoder"), p.fake)
        return functional.mse_loss(again.float(), p.output.extras["encoded"].float())


@frozen(kw_only=True)
class StyleCategory(Loss):
    """Both players want the head to name each image's style. With one style it is zero."""

    reads = "category"

    head: HeadName = HeadName("category")
    """A `category` head."""

    def generator_term(self, p: Pass) -> Tensor:
        return functional.cross_entropy(p.on_fake(self.head), p.wanted.style)

    def discriminator_term(self, p: Pass) -> Tensor:
        on_real = functional.cross_entropy(p.on_real(self.head), p.target.style)
        return (on_real + self.generator_term(p)) / 2
