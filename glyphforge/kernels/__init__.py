"""Fused ops: Triton on CUDA, PyTorch everywhere else. Triton is imported on first need."""

from glyphforge.kernels.convolution import rearrange_convolutions
from glyphforge.kernels.dispatch import backend, checked, use_interpreter, use_reference
from glyphforge.kernels.norm.module import FusedNorm
from glyphforge.kernels.penalty.critic import (
    CriticOutputs,
    critic_with_gradient,
    gradient_penalty,
    penalty_path,
)
from glyphforge.kernels.residual.layer import residual_layer
from glyphforge.kernels.warp.function import warp_by_flow

__all__ = [
    "CriticOutputs",
    "FusedNorm",
    "backend",
    "checked",
    "critic_with_gradient",
    "gradient_penalty",
    "penalty_path",
    "rearrange_convolutions",
    "residual_layer",
    "use_interpreter",
    "use_reference",
    "warp_by_flow",
]
