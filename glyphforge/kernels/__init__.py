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

__all__ = [
    "CriticOutputs",
    "FusedNorm",
    "backend",
    "checked",
    "critic_with_gradient",
    "gradient_penalty",
    "penalty_path",
    "rearrange_convolutions",
    "use_interpreter",
    "use_reference",
]
