"""Fused ops: Triton on CUDA, PyTorch everywhere else. Triton is imported on first need."""

from glyphforge.kernels.dispatch import backend, checked, use_interpreter, use_reference
from glyphforge.kernels.norm import FusedNorm

__all__ = ["FusedNorm", "backend", "checked", "use_interpreter", "use_reference"]
