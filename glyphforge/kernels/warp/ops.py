"""Forward and backward of the warp in PyTorch, which the Triton kernels are checked against.

The slope of a bilinear sample jumps at whole pixels. So backward starts from the very `shift` that
forward used, and takes the slope towards the next pixel there, at every precision.
"""

import torch
from torch import Tensor

from glyphforge.kernels.dispatch import with_triton_twin
from glyphforge.kernels.warp.reference import Reach, bounded_shift, sampled

NUDGE = 1e-12
"""In pixels. It is larger than float64's rounding of a position."""


@with_triton_twin("warp")
def warp_forward(ink: Tensor, flow: Tensor, reach: Reach) -> tuple[Tensor, Tensor]:
    """The warped ink, and each pixel's shift."""
    shift = bounded_shift(flow, ink.shape[2], ink.shape[3], reach)
    return sampled(ink, shift), shift


@with_triton_twin("warp")
def flow_gradient(grad: Tensor, ink: Tensor, shift: Tensor, cell: int, reach: Reach) -> Tensor:
    batch, _, height, width = shift.shape
    limits = shift.new_tensor(reach, dtype=torch.float64)[:, None, None] * height
    _, shift_grad = _sampling_gradients(grad, ink, shift)
    fine = shift_grad * height * (1 - (shift / limits) ** 2)
    coarse: Tensor = torch.ops.aten.upsample_bicubic2d_backward(
        fine, [height, width], [batch, 2, height // cell, width // cell], False
    )
    return coarse.to(grad.dtype)


@with_triton_twin("warp")
def ink_gradient(grad: Tensor, shift: Tensor, reach: Reach) -> Tensor:
    return _sampling_gradients(grad, torch.zeros_like(grad), shift)[0].to(grad.dtype)


@torch.enable_grad()
def _sampling_gradients(grad: Tensor, ink: Tensor, shift: Tensor) -> tuple[Tensor, ...]:
    inputs = [x.detach().double().requires_grad_() for x in (ink, shift.double() + NUDGE)]
    return torch.autograd.grad(sampled(*inputs), inputs, grad.double())
