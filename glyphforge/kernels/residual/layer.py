# torch leaves Function.apply untyped.
# mypy: disable-error-code="no-untyped-call"
"""A residual layer without normalisation, as the warp generator has them."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from glyphforge.kernels.dispatch import backend, use_reference
from glyphforge.kernels.layout import channels_last, sum_dtype
from glyphforge.kernels.residual.ops import residual_backward, residual_forward
from glyphforge.support.errors import GlyphforgeError


def residual_layer(conv: nn.Conv2d, x: Tensor, skip: Tensor, slope: float) -> tuple[Tensor, Tensor]:
    """`conv(x) + skip` and its LeakyReLU, which are the next layer's `skip` and `x`.

    Both have the convolution's dtype. Triton adds the bias, so it does not call the convolution's
    hooks.
    """
    if slope < 0:
        raise GlyphforgeError(f"A residual layer's slope is 0 or more, not {slope}.")
    if conv.bias is None or backend(x.device) == "pytorch":
        # oneDNN adds the bias for nothing, and the sum needs no map of its own.
        features = _shaped_like(skip, conv(x)).add_(skip)
        return features, functional.leaky_relu(features, slope)
    y = channels_last(_shaped_like(skip, conv._conv_forward(x, conv.weight, None)))
    both: tuple[Tensor, Tensor] = _Residual.apply(
        y, conv.bias.to(sum_dtype(y)), channels_last(skip.to(y.dtype)), slope
    )
    return both


def _shaped_like(skip: Tensor, y: Tensor) -> Tensor:
    """The kernels trust this shape, and would read out of bounds on another."""
    if y.shape != skip.shape:
        raise GlyphforgeError(
            f"A skip has the shape of the convolution's output, {tuple(y.shape)}, "
            f"not {tuple(skip.shape)}."
        )
    return y


class _Residual(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, bias: Tensor, skip: Tensor, slope: float
    ) -> tuple[Tensor, Tensor]:
        features, activated = residual_forward(x, bias, skip, slope)
        ctx.slope = slope
        ctx.set_materialize_grads(False)  # nothing reads the last layer's sum
        ctx.save_for_backward(activated)
        return features, activated

    @staticmethod
    def backward(ctx: Any, *grads: Tensor | None) -> tuple[Tensor | None, ...]:
        (activated,) = ctx.saved_tensors
        features_grad, activated_grad = (None if g is None else channels_last(g) for g in grads)
        if activated_grad is None:
            activated_grad = torch.zeros_like(activated)
        # For `create_graph=True`, autograd must see the ops.
        with use_reference() if torch.is_grad_enabled() else nullcontext():
            grad, bias_grad = residual_backward(activated, activated_grad, features_grad, ctx.slope)
        return grad, bias_grad, grad, None
