# torch leaves Function.apply untyped.
# mypy: disable-error-code="no-untyped-call"
"""The residual path as one module: normalise, ReLU, skip, reflection padding."""

from typing import Any, Literal

import torch
from torch import Tensor, nn

from glyphforge.kernels.dispatch import backend, reference_forced
from glyphforge.kernels.layout import channels_last, empty_padded, halo_of, sum_dtype
from glyphforge.kernels.norm.ops import norm_backward, norm_forward
from glyphforge.kernels.norm.reference import NormSpec, reference_norm
from glyphforge.support.errors import GlyphforgeError


class FusedNorm(nn.Module):
    """Batch or instance norm, with a ReLU, a skip connection and padding in the same op.

    `skip` has x's shape, or is padded on every side. So a residual block of unpadded convolutions
    is `second(conv2(first(conv1(padded))), skip=padded)`.
    """

    running_mean: Tensor | None
    """Batch norm's running mean. None for instance norm."""
    running_var: Tensor | None
    """Batch norm's running variance. None for instance norm."""

    def __init__(
        self, channels: int, kind: Literal["batch", "instance"], *, relu: bool = False, pad: int = 0
    ) -> None:
        super().__init__()
        if kind not in ("batch", "instance"):
            raise GlyphforgeError(f"A norm is 'batch' or 'instance', not {kind!r}.")
        if pad < 0:
            raise GlyphforgeError(f"A norm's padding is 0 or more, not {pad}.")
        self.channels, self.kind, self.relu, self.pad = channels, kind, relu, pad
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))
        self.register_buffer("running_mean", torch.zeros(channels) if kind == "batch" else None)
        self.register_buffer("running_var", torch.ones(channels) if kind == "batch" else None)

    def extra_repr(self) -> str:
        return f"{self.channels}, {self.kind!r}, relu={self.relu}, pad={self.pad}"

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        """`reflect_pad(relu?(norm(x)) + centre_crop(skip), pad)`, channels-last, in x's dtype."""
        spec = NormSpec(self.kind == "instance", self.relu, self.pad)
        measures = self.training or spec.per_sample
        self._check_shapes(x, skip, measures)
        dtype = sum_dtype(x)
        buffers = (self.running_mean, self.running_var)
        mean, var = (None if buffer is None else buffer.to(dtype) for buffer in buffers)
        skip = None if skip is None else channels_last(skip.to(x.dtype))
        args = (channels_last(x), self.weight.to(dtype), self.bias.to(dtype), skip, mean, var, spec)
        # On the CPU, stock batch norm is already as fast as ours unless there is a skip to crop.
        cpu_gains = x.is_cpu and (spec.per_sample or skip is not None) and not reference_forced()
        # Triton compiles for each size of map. Training has a few; generated words have any width.
        fused = self.training if backend(x.device) == "triton" else cpu_gains
        if measures and fused and x.numel():
            out: Tensor = _FusedNorm.apply(*args)
        else:
            out = reference_norm(*args, training=measures)
        for buffer, updated in zip(buffers, (mean, var), strict=True):
            if buffer is not None and updated is not None and updated is not buffer:
                buffer.copy_(updated)
        return out

    def _check_shapes(self, x: Tensor, skip: Tensor | None, measures: bool) -> None:
        """The kernels trust these shapes, and would read out of bounds on others."""
        shape = tuple(x.shape)
        if x.ndim != 4 or shape[1] != self.channels:
            raise GlyphforgeError(f"This norm takes (N, {self.channels}, H, W), not {shape}.")
        batch, channels, height, width = shape
        if self.pad >= min(height, width):
            raise GlyphforgeError(
                f"A {height}x{width} map is too small to reflect by {self.pad}. "
                "Use larger images or fewer downsampling layers."
            )
        if measures and height * width * (batch if self.kind == "batch" else 1) == 1:
            raise GlyphforgeError(
                f"Shape {shape} leaves {self.kind} norm one value per channel. "
                "Use larger images or fewer downsampling layers."
            )
        if skip is not None:
            grown = 2 * max(halo_of(skip, x), 0) if skip.ndim == 4 else 0
            if skip.shape != (batch, channels, height + grown, width + grown):
                raise GlyphforgeError(
                    f"A skip has its input's shape {shape}, plus the same halo on every side, "
                    f"not {tuple(skip.shape)}."
                )


class _FusedNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        skip: Tensor | None,
        running_mean: Tensor | None,
        running_var: Tensor | None,
        spec: NormSpec,
    ) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            out, stats = norm_forward(x, weight, bias, skip, running_mean, running_var, spec)
        ctx.spec = spec
        ctx.halo = halo_of(skip, x) if skip is not None and skip.requires_grad else None
        ctx.save_for_backward(x, weight, bias, stats, out if spec.relu and skip is None else None)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, bias, stats, rectified = ctx.saved_tensors
        with torch.autocast(x.device.type, enabled=False):
            if torch.is_grad_enabled():
                grads = _differentiable_backward(x, weight, bias, grad, ctx.halo, ctx.spec)
            else:
                x_grad, affine_grad, skip_grad = norm_backward(
                    x, channels_last(grad), weight, bias, stats, rectified, ctx.halo, ctx.spec
                )
                grads = (x_grad, *affine_grad, skip_grad)
        return *grads, None, None, None


def _differentiable_backward(
    x: Tensor, weight: Tensor, bias: Tensor, grad: Tensor, halo: int | None, spec: NormSpec
) -> tuple[Tensor | None, ...]:
    """For `create_graph=True`: differentiate the reference, so that every order is right."""
    # The op is linear in the skip, so its value does not matter.
    skip = None if halo is None else empty_padded(x, halo).zero_().requires_grad_()
    # Aliases stop the gradient here, even when x itself came from the same weight.
    inputs = [
        t.view_as(t) if t.requires_grad else t.detach().requires_grad_() for t in (x, weight, bias)
    ]
    out = reference_norm(inputs[0], inputs[1], inputs[2], skip, None, None, spec)
    if skip is None:
        return *torch.autograd.grad(out, inputs, grad, create_graph=True), None
    return torch.autograd.grad(out, [*inputs, skip], grad, create_graph=True)
