# torch leaves Function.apply untyped.
# mypy: disable-error-code="no-untyped-call"
"""The warp as one differentiable function."""

from typing import Any

import torch
from torch import Tensor

from glyphforge.kernels.dispatch import backend
from glyphforge.kernels.layout import sum_dtype
from glyphforge.kernels.warp.ops import flow_gradient, ink_gradient, warp_forward
from glyphforge.kernels.warp.reference import Reach, bounded_shift, sampled
from glyphforge.support.errors import GlyphforgeError

_LARGEST_CELL = 8  # A program holds the pixels of 4x4 cells in registers.


def warp_by_flow(ink: Tensor, flow: Tensor, reach: tuple[float, float]) -> Tensor:
    """Read each pixel of `ink` `(n, 1, height, width)` from where a coarse flow points.

    `flow` is `(n, 2, rows, columns)`, with x first. It is upsampled bicubically, and bounded as
    `reach * tanh(flow / reach)`. Both are in image heights. The result is in float32 or float64.
    """
    if ink.ndim != 4 or flow.ndim != 4 or (ink.shape[1], *flow.shape[:2]) != (1, ink.shape[0], 2):
        raise GlyphforgeError(
            "A warp takes ink (N, 1, H, W) and a flow (N, 2, rows, columns), "
            f"not {tuple(ink.shape)} and {tuple(flow.shape)}."
        )
    if min(reach) <= 0:
        raise GlyphforgeError(f"A warp's reach is above 0, not {reach}.")
    with torch.autocast(ink.device.type, enabled=False):  # bf16 cannot place a pixel
        ink, flow = ink.to(sum_dtype(flow)), flow.to(sum_dtype(flow))
        if not _is_fused(ink, flow):
            return _in_stock_ops(ink, flow, reach)
        warped: Tensor = _Warp.apply(ink.contiguous(), flow.contiguous(), tuple(reach))
        return warped


def _in_stock_ops(ink: Tensor, flow: Tensor, reach: Reach) -> Tensor:
    return sampled(ink, bounded_shift(flow, ink.shape[2], ink.shape[3], reach))


def _is_fused(ink: Tensor, flow: Tensor) -> bool:
    # Triton compiles for each size of image. Training has one; generated words have any width.
    if backend(ink.device) == "pytorch" or not (flow.requires_grad and ink.numel()):
        return False
    cell = ink.shape[2] // flow.shape[2]
    return cell <= _LARGEST_CELL and ink.shape[2:] == (cell * flow.shape[2], cell * flow.shape[3])


class _Warp(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, ink: Tensor, flow: Tensor, reach: Reach) -> Tensor:
        warped, shift = warp_forward(ink, flow, reach)
        ctx.reach = reach
        ctx.save_for_backward(ink, flow, shift)
        return warped

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (ink, flow, shift), reach, grad = ctx.saved_tensors, ctx.reach, grad.contiguous()
        with torch.autocast(ink.device.type, enabled=False):
            if torch.is_grad_enabled():  # For `create_graph=True`, autograd must see the ops.
                # Aliases stop the gradient here, even when the flow came from the ink.
                inputs = [x.view_as(x).requires_grad_() for x in (ink, flow)]
                warped = _in_stock_ops(inputs[0], inputs[1], reach)
                return *torch.autograd.grad(warped, inputs, grad, create_graph=True), None
            ink_grad = ink_gradient(grad, shift, reach) if ctx.needs_input_grad[0] else None
            cell = ink.shape[2] // flow.shape[2]
            return ink_grad, flow_gradient(grad, ink, shift, cell, reach), None
