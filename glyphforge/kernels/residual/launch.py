"""The Triton twins of the ops in `ops.py`: they allocate outputs and launch the kernels."""

from torch import Tensor

from glyphforge.kernels.layout import empty_padded
from glyphforge.kernels.residual import kernels as kernels
from glyphforge.kernels.tiles import empty_band_sums, launch_pointwise


def residual_forward(x: Tensor, bias: Tensor, skip: Tensor, slope: float) -> tuple[Tensor, Tensor]:
    features, activated = empty_padded(x), empty_padded(x)
    launch_pointwise(kernels.residual_forward, slope, x, bias, skip, features, activated)
    return features, activated


def residual_backward(
    activated: Tensor, activated_grad: Tensor, features_grad: Tensor | None, slope: float
) -> tuple[Tensor, Tensor]:
    grad, band_sums = empty_padded(activated), empty_band_sums(activated)
    maps = activated, activated_grad, features_grad, grad
    launch_pointwise(kernels.residual_backward, slope, *maps, band_sums)
    return grad, band_sums.sum(0)
