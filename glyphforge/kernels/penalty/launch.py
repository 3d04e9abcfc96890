"""The Triton twins of the ops in `ops.py`: they allocate outputs and launch the kernels."""

import math

from torch import Tensor

from glyphforge.kernels.layout import sum_dtype
from glyphforge.kernels.penalty import kernels as kernels
from glyphforge.kernels.tiles import FLAT_BLOCK, empty_band_sums, launch_pointwise


def stack_inputs(real: Tensor, fake: Tensor, mix: Tensor, out: Tensor) -> None:
    size = real.numel() // len(real)
    grid = (len(real) * math.ceil(size / FLAT_BLOCK),)
    kernels.stack_inputs[grid](real, fake, mix, *out.chunk(3), size, BLOCK=FLAT_BLOCK)


def bias_leaky_relu(x: Tensor, bias: Tensor | None, slope: float, out: Tensor) -> None:
    launch_pointwise(kernels.bias_leaky_relu, slope, x, bias, out)


def mask(x: Tensor, activation: Tensor, slope: float, out: Tensor) -> None:
    launch_pointwise(kernels.mask, slope, x, activation, out, None)


def mask_with_bias_grad(x: Tensor, activation: Tensor, slope: float, out: Tensor) -> Tensor:
    band_sums = empty_band_sums(x)
    launch_pointwise(kernels.mask, slope, x, activation, out, band_sums)
    return band_sums.sum(0).to(x.dtype)


def norms_and_tangent(gradient: Tensor) -> tuple[Tensor, Tensor]:
    batch, size = gradient.shape
    norms = gradient.new_empty((batch,), dtype=sum_dtype(gradient))
    tangent = norms.new_empty((batch, size))
    kernels.norms_and_tangent[(batch,)](gradient, norms, tangent, size, BLOCK=FLAT_BLOCK)
    return norms, tangent
