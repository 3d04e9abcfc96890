"""The pointwise steps of the gradient-penalty schedule, in PyTorch.

All maps are dense and channels-last. `out` is a run of rows in one of the schedule's buffers.
"""

import torch
from torch import Tensor

from glyphforge.kernels.dispatch import reference_forced, with_triton_twin
from glyphforge.kernels.layout import sum_dtype

aten = torch.ops.aten


def interpolated(real: Tensor, fake: Tensor, mix: Tensor) -> Tensor:
    return torch.lerp(fake.to(mix.dtype), real.to(mix.dtype), mix)


@with_triton_twin("penalty")
def stack_inputs(real: Tensor, fake: Tensor, mix: Tensor, out: Tensor) -> None:
    """Write the batch `[interpolate, real, fake]`."""
    for rows, images in zip(out.chunk(3), (interpolated(real, fake, mix), real, fake), strict=True):
        rows.copy_(images)


@with_triton_twin("penalty")
def bias_leaky_relu(x: Tensor, bias: Tensor | None, slope: float, out: Tensor) -> None:
    biased = x if bias is None else x + bias[:, None, None]
    if reference_forced():  # torch.compile refuses a channels-last `out=`, and fuses the copy away
        out.copy_(aten.leaky_relu(biased, slope))
    else:
        aten.leaky_relu.out(biased, slope, out=out)


@with_triton_twin("penalty")
def mask(x: Tensor, activation: Tensor, slope: float, out: Tensor) -> None:
    """Multiply by LeakyReLU's derivative, which the sign of its output gives."""
    _mask(x, activation, slope, out)


@with_triton_twin("penalty")
def mask_with_bias_grad(x: Tensor, activation: Tensor, slope: float, out: Tensor) -> Tensor:
    """`mask`, also returning the sum of `out` per channel."""
    _mask(x, activation, slope, out)
    return out.sum((0, 2, 3))


@with_triton_twin("penalty")
def norms_and_tangent(gradient: Tensor) -> tuple[Tensor, Tensor]:
    """For a (B, n) gradient: each row's norm, and t0, the derivative of mean((norm - 1)^2)."""
    norms = torch.linalg.vector_norm(gradient, dim=1, keepdim=True, dtype=sum_dtype(gradient))
    # The norm has no derivative at zero; like autograd, take 0 there.
    direction = gradient / norms.where(norms != 0, 1)
    return norms[:, 0], direction * ((norms - 1) * 2 / len(gradient))


def _mask(x: Tensor, activation: Tensor, slope: float, out: Tensor) -> None:
    if reference_forced():  # as in bias_leaky_relu
        out.copy_(aten.leaky_relu_backward(x, activation, slope, True))
    else:
        aten.leaky_relu_backward.grad_input(x, activation, slope, True, grad_input=out)
