"""Adversarial losses, and the penalties that keep a discriminator smooth."""

from typing import Literal

import torch
from attrs import field, frozen, validators
from einops import reduce
from torch import Tensor
from torch.nn.functional import relu, softplus

from glyphforge import HeadName, Loss, Pass
from glyphforge.kernels import gradient_penalty


@frozen(kw_only=True)
class Adversarial(Loss):
    reads = "score"

    head: HeadName = HeadName("score")
    """The head that scores real against fake."""
    form: Literal["logistic", "least-squares", "hinge", "wasserstein"] = "least-squares"
    """Which adversarial objective to use. `logistic` is the non-saturating one."""

    def generator_term(self, p: Pass) -> Tensor:
        fake = p.on_fake(self.head)
        match self.form:
            case "logistic":
                return softplus(-fake).mean()
            case "least-squares":
                return (fake - 1).square().mean()
            case "hinge" | "wasserstein":
                return -fake.mean()

    def discriminator_term(self, p: Pass) -> Tensor:
        real, fake = p.on_real(self.head), p.on_fake(self.head)
        match self.form:
            case "logistic":
                return softplus(-real).mean() + softplus(fake).mean()
            case "least-squares":
                return ((real - 1).square().mean() + fake.square().mean()) / 2
            case "hinge":
                return relu(1 - real).mean() + relu(1 + fake).mean()
            case "wasserstein":
                return fake.mean() - real.mean()


@frozen(kw_only=True)
class GradientPenalty(Loss):
    reads = "score"

    weight: float = field(default=10.0, validator=validators.ge(0))
    head: HeadName = HeadName("score")
    """The head whose score is penalised."""

    def penalised_head(self) -> str:
        return self.head

    def discriminator_term(self, p: Pass) -> Tensor:
        return gradient_penalty(p.critic_gradient(self.head))


@frozen(kw_only=True)
class R1(Loss):
    """Mescheder et al. 2018, equation 9: half the squared gradient of the score at real images.

    `weight` is the paper's gamma. As in StyleGAN2, it is lazy: it runs on one step in `every`.
    """

    reads = "score"

    every: int = field(default=16, validator=validators.ge(1))
    head: HeadName = HeadName("score")
    """The head whose score is penalised."""

    def discriminator_term(self, p: Pass) -> Tensor:
        real = p.real.detach().requires_grad_()
        scores = reduce(p.judge(self.head, real), "n ... -> n", "mean")
        (gradient,) = torch.autograd.grad(scores.sum(), real, create_graph=True)
        return reduce(gradient.square(), "n c h w -> n", "sum").mean() / 2


@frozen(kw_only=True)
class WeightClipping(Loss):
    head: HeadName = HeadName("score")
    """It clips the discriminator that carries this head."""
    limit: float = field(default=0.01, validator=validators.gt(0))
    """Every weight is kept between this and its negative."""

    @torch.no_grad()
    def after_discriminator_step(self, p: Pass) -> None:
        weights: list[Tensor] = list(p.critic(self.head).parameters())
        torch._foreach_clamp_min_(weights, -self.limit)
        torch._foreach_clamp_max_(weights, self.limit)
