"""What follows a residual layer's convolution, in PyTorch. All maps are dense and channels-last."""

import torch
from torch import Tensor
from torch.nn import functional

from glyphforge.kernels.dispatch import with_triton_twin
from glyphforge.kernels.layout import sum_dtype


@with_triton_twin("residual")
def residual_forward(x: Tensor, bias: Tensor, skip: Tensor, slope: float) -> tuple[Tensor, Tensor]:
    """The sum of all three, and its LeakyReLU."""
    features = x + bias[:, None, None] + skip
    return features.to(x.dtype), functional.leaky_relu(features, slope).to(x.dtype)


@with_triton_twin("residual")
def residual_backward(
    activated: Tensor, activated_grad: Tensor, features_grad: Tensor | None, slope: float
) -> tuple[Tensor, Tensor]:
    """The gradient that x and the skip share, and that of the bias."""
    grad = torch.where(activated > 0, activated_grad, activated_grad * slope)
    if features_grad is not None:
        grad = grad + features_grad
    return grad, grad.sum((0, 2, 3), dtype=sum_dtype(grad))
