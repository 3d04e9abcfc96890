"""A critic's loss with its gradient penalty: by double backward, and by our schedule."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.fx.experimental.proxy_tensor import make_fx

from glyphforge import kernels
from glyphforge.apps.bench.case import BenchCase, Builder, Results, Style, replayed
from glyphforge.apps.bench.plain_networks import LigatureCritic

CriticLoss = Callable[[LigatureCritic, Tensor, Tensor, Tensor], Tensor]
_WEIGHT = 10.0


def _plain_penalty(critic: LigatureCritic, real: Tensor, fake: Tensor, mix: Tensor) -> Tensor:
    between = torch.lerp(fake, real, mix).requires_grad_()
    (gradient,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    penalty: Tensor = (gradient.flatten(1).norm(dim=1) - 1).square().mean()
    return penalty


def plain_loss(critic: LigatureCritic, real: Tensor, fake: Tensor, mix: Tensor) -> Tensor:
    on_real, on_fake = critic(torch.cat([real, fake])).chunk(2)
    distance: Tensor = on_fake.mean() - on_real.mean()
    return distance + _WEIGHT * _plain_penalty(critic, real, fake, mix)


def scheduled_loss(critic: LigatureCritic, real: Tensor, fake: Tensor, mix: Tensor) -> Tensor:
    outputs = kernels.critic_with_gradient(critic.trunk, critic.head, real, fake, mix)
    on_real, on_fake = critic.head(outputs.real_features), critic.head(outputs.fake_features)
    distance: Tensor = on_fake.float().mean() - on_real.float().mean()
    return distance + _WEIGHT * kernels.gradient_penalty(outputs.gradient)


def differentiated(
    loss: CriticLoss, critic: LigatureCritic, style: Style, example: Sequence[Tensor]
) -> Callable[..., Sequence[Tensor]]:
    """From `(real, fake, mix)` to the gradient of each of the critic's parameters."""

    def gradients(real: Tensor, fake: Tensor, mix: Tensor) -> Sequence[Tensor]:
        with style.autocast():
            value = loss(critic, real, fake, mix)
        return torch.autograd.grad(value, list(critic.parameters()), materialize_grads=True)

    if not style.compiled:
        return gradients
    # The compiler cannot differentiate twice, but it can compile a trace that already has.
    with kernels.use_reference():
        traced = make_fx(gradients)(*example)
    return torch.no_grad()(style.function(traced))


def penalty_case(batch_and_width: tuple[int, int]) -> BenchCase:
    """The critic's gradients: of the penalty and the distance, which the schedule takes as one."""
    batch, width = batch_and_width

    def build(loss: CriticLoss, style: Style) -> Callable[[], Results]:
        torch.manual_seed(0)
        critic = style.module(LigatureCritic(width))
        real, fake = map(style.images, 2 * torch.rand(2, batch, 1, 64, 64) - 1)
        inputs = real, fake, torch.rand(batch, 1, 1, 1).to(style.device)
        gradients = differentiated(loss, critic, style, inputs)
        return style.repeated(lambda: {"critic": list(gradients(*inputs))})

    schedule: Builder = partial(build, scheduled_loss)
    return BenchCase(
        ours=lambda style: replayed(schedule(style), style.device),
        plain=partial(build, plain_loss),
        schedule=schedule,
    )
