"""The warp in stock ops. Lengths are in image heights, and `reach` is sideways and then upright."""

from functools import lru_cache

import torch
from einops import rearrange
from torch import Tensor
from torch.nn import functional

from glyphforge.kernels.dispatch import reference_forced

Reach = tuple[float, float]

# The products grow with the square of the width, so a long line is interpolated.
_WIDEST_PRODUCT = 512


def upsampled(flow: Tensor, height: int, width: int) -> Tensor:
    """Bicubic. On a CPU, two matrix products are many times as fast as PyTorch's own op."""
    if reference_forced() or not flow.is_cpu or width > _WIDEST_PRODUCT:
        return functional.interpolate(flow, (height, width), mode="bicubic")
    down = _bicubic_matrix(flow.shape[2], height, flow.dtype)
    return down.T @ (flow @ _bicubic_matrix(flow.shape[3], width, flow.dtype))


@lru_cache(maxsize=64)
@torch.inference_mode(False)
def _bicubic_matrix(cells: int, pixels: int, dtype: torch.dtype) -> Tensor:
    impulses = torch.eye(cells, dtype=dtype, device="cpu")[:, None, None]
    return functional.interpolate(impulses, (1, pixels), mode="bicubic")[:, 0, 0]


def bounded_shift(flow: Tensor, height: int, width: int, reach: Reach) -> Tensor:
    """For each pixel, how many pixels away it is read from, as `(n, xy, height, width)`."""
    limits = torch.stack([flow.new_full((1, 1), limit) for limit in reach])
    return torch.tanh(upsampled(flow / limits, height, width)) * (limits * height)


def sampled(ink: Tensor, shift: Tensor) -> Tensor:
    """Bilinear, with paper beyond the edges."""
    height, width = shift.shape[2:]
    rows, columns = (
        torch.arange(n, dtype=shift.dtype, device=shift.device) + 0.5 - n / 2
        for n in (height, width)
    )
    x, y = shift.unbind(1)
    grid = torch.stack([(x + columns) * (2 / width), (y + rows[:, None]) * (2 / height)], dim=1)
    return functional.grid_sample(ink, rearrange(grid, "n xy h w -> n h w xy"), align_corners=False)
