"""Fused ops: Triton on CUDA, PyTorch everywhere else. Triton is imported on first need."""

from glyphforge.kernels.norm import FusedNorm

__all__ = ["FusedNorm"]
