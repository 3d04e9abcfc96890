"""Forward and backward of the residual op in PyTorch, arranged for the CPU.

Instance norm is batch norm on one sample at a time. That stays channels-last, which stock instance
norm does not, and avoids group norm, whose channels-last backward is far slower.

`stats` is (2, groups, C): the mean and 1/std. A group is one sample for instance norm and the whole
batch for batch norm.
"""

import torch
from torch import Tensor

from glyphforge.kernels.dispatch import with_triton_twin
from glyphforge.kernels.layout import channels_last, crop, empty_padded, halo_of
from glyphforge.kernels.norm.reference import EPS, MOMENTUM, NormSpec

aten = torch.ops.aten


@with_triton_twin("norm")
def norm_forward(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    skip: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    spec: NormSpec,
) -> tuple[Tensor, Tensor]:
    """Return the padded output and `stats`, and update the running statistics."""
    normalised = [
        torch.native_batch_norm(group, weight, bias, running_mean, running_var, True, MOMENTUM, EPS)
        for group in _groups(x, spec)
    ]
    parts, means, rstds = zip(*normalised, strict=True)
    y = _joined(parts)
    if spec.relu:
        y.relu_()
    if skip is not None:
        y.add_(crop(skip, halo_of(skip, x)))
    return _reflect(y, spec.pad), torch.stack(means + rstds).view(2, len(parts), -1)


@with_triton_twin("norm")
def norm_backward(
    x: Tensor,
    grad: Tensor,
    weight: Tensor,
    bias: Tensor,
    stats: Tensor,
    rectified: Tensor | None,
    halo: int | None,
    spec: NormSpec,
) -> tuple[Tensor, Tensor, Tensor | None]:
    """Return the gradients of x, of (weight, bias) stacked, and of a skip with this halo, if any.

    `rectified` is the forward output where that shows the ReLU's mask, which a skip hides.
    """
    grad = _fold(grad, spec.pad)
    skip_grad = None if halo is None else _zero_pad(grad, halo)
    if rectified is not None:
        grad = aten.threshold_backward(grad, crop(rectified, spec.pad), 0)
    elif spec.relu:
        mean, rstd = stats[..., None, None]
        y = torch.addcmul(bias[:, None, None], x - mean, rstd * weight[:, None, None])
        grad = grad * (y > 0)
    groups = zip(_groups(grad, spec), _groups(x, spec), stats[0], stats[1], strict=True)
    grads = [
        aten.native_batch_norm_backward.default(
            group_grad, group, weight, None, None, mean, rstd, True, EPS, [True] * 3
        )
        for group_grad, group, mean, rstd in groups
    ]
    x_grads, weight_grads, bias_grads = zip(*grads, strict=True)
    affine_grad = torch.stack(weight_grads + bias_grads).view(2, len(grads), -1).sum(1)
    return _joined(x_grads), affine_grad, skip_grad


def _groups(x: Tensor, spec: NormSpec) -> tuple[Tensor, ...]:
    # Strides of size-1 axes are arbitrary, and the CPU's batch norm picks its layout by them.
    _, channels, height, width = x.shape
    strides = (height * width * channels, 1, width * channels, channels)
    x = channels_last(x).as_strided(x.shape, strides)
    return x.split(1) if spec.per_sample else (x,)


def _joined(parts: tuple[Tensor, ...]) -> Tensor:
    return channels_last(parts[0] if len(parts) == 1 else torch.cat(parts))


def _reflect(y: Tensor, pad: int) -> Tensor:
    return channels_last(aten.reflection_pad2d(y, [pad] * 4)) if pad else y


def _fold(grad: Tensor, pad: int) -> Tensor:
    """The adjoint of `_reflect`: add the halo's gradient to the pixels that it mirrors."""
    if not pad:
        return grad
    # Only the shape and layout of the second argument are read.
    folded: Tensor = aten.reflection_pad2d_backward(grad, empty_padded(grad, -pad), [pad] * 4)
    return folded


def _zero_pad(grad: Tensor, halo: int) -> Tensor:
    return torch.constant_pad_nd(grad, [halo] * 4) if halo else grad
