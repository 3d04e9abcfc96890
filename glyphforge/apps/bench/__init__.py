"""Timing our kernels and training steps against plain PyTorch doing the same work."""
