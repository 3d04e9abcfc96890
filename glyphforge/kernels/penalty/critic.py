# torch leaves Function.apply untyped.
# mypy: disable-error-code="no-untyped-call"
"""A critic's features and its gradient at the interpolate, by the fastest path that is exact."""

import contextlib
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn

from glyphforge.kernels.layout import compute_dtype, sum_dtype
from glyphforge.kernels.penalty.ops import interpolated, norms_and_tangent
from glyphforge.kernels.penalty.schedule import Schedule
from glyphforge.kernels.penalty.trunk import plain_layers
from glyphforge.support.errors import GlyphforgeError


class CriticOutputs(NamedTuple):
    """What `critic_with_gradient` gives."""

    real_features: Tensor
    """The trunk's output for the real images."""
    fake_features: Tensor
    """The trunk's output for the generated images."""
    gradient: Tensor
    """The gradient of each sample's score at the mixed image."""


def penalty_path(trunk: nn.Module, head: nn.Module) -> Literal["explicit", "hybrid", "autograd"]:
    """How `critic_with_gradient` will differentiate this critic."""
    if plain_layers(trunk) is None:
        return "autograd"
    return "explicit" if _is_linear(head) else "hybrid"


def critic_with_gradient(
    trunk: nn.Module, head: nn.Module, real: Tensor, fake: Tensor, mix: Tensor, *head_args: Any
) -> CriticOutputs:
    """Run `trunk` on real and fake, and differentiate the score at `mix*real + (1-mix)*fake`.

    A sample's score is the mean of its part of `head(features, *head_args)`. All three outputs are
    differentiable with respect to trunk, head and `head_args`, but not to the images.
    """
    _check_shapes(real, fake, mix)
    real, fake = real.detach(), fake.detach()
    mix = mix.detach().to(torch.promote_types(sum_dtype(real), fake.dtype))
    layers = plain_layers(trunk)
    if layers is None:
        real_features, fake_features = trunk(real), trunk(fake)
        with torch.enable_grad():
            between = interpolated(real, fake, mix).requires_grad_()
            # The copy lets a trunk begin with an in-place op.
            total = _total_score(head, trunk(between.to(real.dtype, copy=True)), head_args)
        return CriticOutputs(real_features, fake_features, _gradient(total, between))

    schedule = Schedule(layers, len(real), compute_dtype(layers[0].conv.weight))
    parameters = [tensor for layer in layers for tensor in (layer.conv.weight, layer.conv.bias)]
    features, real_features, fake_features, link = _Features.apply(
        schedule, real, fake, mix, *parameters
    )
    # A linear head's seed does not depend on the features, so nothing flows back through them.
    if _is_linear(head) or not features.requires_grad:
        features = features.detach().requires_grad_()
    with torch.enable_grad():
        total = _total_score(head, features.clone(), head_args)
    gradient = _InputGradient.apply(schedule, _gradient(total, features), link)
    return CriticOutputs(real_features, fake_features, gradient.to(mix.dtype))


def gradient_penalty(gradient: Tensor) -> Tensor:
    """mean((norm - 1)^2) over the batch, in float32 or wider. Its gradient is 0 at zero norm."""
    penalty: Tensor = _Penalty.apply(gradient.reshape(len(gradient), -1).contiguous())
    return penalty


def _is_linear(head: nn.Module) -> bool:
    # Not mere truth: many heads have a submodule named `linear`.
    return getattr(head, "linear", False) is True


def _check_shapes(real: Tensor, fake: Tensor, mix: Tensor) -> None:
    if real.ndim != 4 or fake.shape != real.shape or mix.shape != (len(real), 1, 1, 1):
        raise GlyphforgeError(
            "The gradient penalty takes real and fake of one shape (B, C, H, W) and a mix of shape "
            f"(B, 1, 1, 1), not {tuple(real.shape)}, {tuple(fake.shape)} and {tuple(mix.shape)}."
        )


def _total_score(head: nn.Module, features: Tensor, head_args: tuple[Any, ...]) -> Tensor:
    scores: Tensor = head(features, *head_args)
    return scores.reshape(len(scores), -1).mean(1).sum()


def _gradient(total: Tensor, x: Tensor) -> Tensor:
    return torch.autograd.grad(total, x, create_graph=torch.is_grad_enabled())[0]


@contextlib.contextmanager
def _outside_autograd(device: torch.device) -> Iterator[None]:
    """Guard a step that autograd cannot see into and whose types are already chosen."""
    if torch.is_grad_enabled():
        raise GlyphforgeError(
            "The fused gradient penalty can be differentiated once, not with create_graph=True. "
            "For higher orders, write the penalty with torch.autograd.grad."
        )
    with torch.autocast(device.type, enabled=False):
        yield


class _Features(torch.autograd.Function):
    """Steps 1 and 4 of the schedule.

    The fourth output links it to `_InputGradient`: autograd then runs that backward first, and a
    gradient on the link says that the tangents belong to the present backward pass.
    """

    @staticmethod
    def forward(
        ctx: Any,
        schedule: Schedule,
        real: Tensor,
        fake: Tensor,
        mix: Tensor,
        *parameters: Tensor | None,
    ) -> tuple[Tensor, ...]:
        ctx.schedule, ctx.device = schedule, real.device
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*parameters)
        with _outside_autograd(real.device):
            return *schedule.features(real, fake, mix), mix.new_empty(0)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor | None) -> tuple[Tensor | None, ...]:
        _ = ctx.saved_tensors  # Raises if an optimizer has changed the weights since forward.
        *feature_grads, link = grads
        with _outside_autograd(ctx.device):
            parameter_grads = ctx.schedule.parameter_grads(feature_grads, link is not None)
        return None, None, None, None, *parameter_grads


class _InputGradient(torch.autograd.Function):
    """Steps 2 and 3 of the schedule."""

    @staticmethod
    def forward(ctx: Any, schedule: Schedule, seed: Tensor, link: Tensor) -> Tensor:
        ctx.schedule = schedule
        ctx.save_for_backward(link)
        with _outside_autograd(seed.device):
            return schedule.input_gradient(seed)

    @staticmethod
    def backward(ctx: Any, tangent: Tensor) -> tuple[None, Tensor, Tensor]:
        (link,) = ctx.saved_tensors
        with _outside_autograd(tangent.device):
            return None, ctx.schedule.push_tangent(tangent), torch.empty_like(link)


class _Penalty(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, gradient: Tensor) -> Tensor:
        with _outside_autograd(gradient.device):
            norms, tangent = norms_and_tangent(gradient)
            ctx.save_for_backward(tangent)
            return (norms - 1).square().mean()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Tensor:
        tangent: Tensor = ctx.saved_tensors[0]
        with _outside_autograd(upstream.device):
            return tangent * upstream
