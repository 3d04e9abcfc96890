"""Memory layout and precision, as every op here uses them."""

import torch
from torch import Tensor


def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


def empty_padded(x: Tensor, pad: int = 0) -> Tensor:
    """An unwritten channels-last map with `pad` more pixels than x on every side."""
    batch, channels, height, width = x.shape
    shape = (batch, channels, height + 2 * pad, width + 2 * pad)
    return torch.empty(shape, dtype=x.dtype, device=x.device, memory_format=torch.channels_last)


def crop(x: Tensor, pad: int) -> Tensor:
    return x[:, :, pad:-pad, pad:-pad] if pad else x


def halo_of(padded: Tensor, x: Tensor) -> int:
    return (padded.shape[2] - x.shape[2]) // 2


def compute_dtype(weight: Tensor) -> torch.dtype:
    """The type that a convolution with this weight runs in, under autocast or not."""
    if torch.is_autocast_enabled(weight.device.type) and weight.dtype != torch.float64:
        return torch.get_autocast_dtype(weight.device.type)
    return weight.dtype


def sum_dtype(x: Tensor) -> torch.dtype:
    """The type of sums and statistics over x: float32, or float64 for float64."""
    return torch.promote_types(x.dtype, torch.float32)
