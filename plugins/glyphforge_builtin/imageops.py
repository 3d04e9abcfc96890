"""Differentiable operations on batches of ink coverage, `(n, 1, height, width)` from 0 to 1."""

import math
from functools import lru_cache

import torch
from einops import einsum, rearrange, reduce
from torch import Tensor
from torch.nn import functional

_GAUSSIAN_REACH = 8  # in standard deviations. Beyond it, float32 sums do not change


def positions(like: Tensor) -> Tensor:
    """Each pixel's x and y from the middle, in image heights, as `(1, 2, height, width)`."""
    height, width = like.shape[2:]
    x, y = ((torch.arange(n, device=like.device) + 0.5 - n / 2) / height for n in (width, height))
    return rearrange([*torch.meshgrid(x, y, indexing="xy")], "xy h w -> 1 xy h w")


def displaced(ink: Tensor, x: Tensor, y: Tensor, *, mode: str = "bilinear") -> Tensor:
    """Read each pixel from `x` and `y` image heights away. Their size is the result's."""
    height, width = x.shape[1:]
    at_x, at_y = positions(x[:, None])[0]
    grid = torch.stack([(at_x + x) * (2 * height / width), (at_y + y) * 2], dim=-1)
    return functional.grid_sample(ink.float(), grid, mode, align_corners=False)


def shifted(ink: Tensor, x: int, y: int) -> Tensor:
    """Moved right and down by whole pixels, with paper coming in."""
    return functional.pad(ink, (x, -x, y, -y))


def enlarged(ink: Tensor, factor: int) -> Tensor:
    """Lanczos interpolation, as two matrix products. It keeps thin strokes at their darkness."""

    def matrix(length: int) -> Tensor:
        fine = (torch.arange(length * factor, device=ink.device) + 0.5) / factor - 0.5
        apart = fine[:, None] - torch.arange(length, device=ink.device)
        weights = apart.sinc() * (apart / 3).sinc() * (apart.abs() < 3)
        return weights / weights.sum(dim=1, keepdim=True)

    return matrix(ink.shape[2]) @ ink @ matrix(ink.shape[3]).T


def dilated(ink: Tensor, radius: int) -> Tensor:
    """The most ink within `radius` pixels."""
    side = 2 * radius + 1
    if ink.requires_grad:
        # Pooling has by far the cheapest backward. It is quick with the batch as its channels.
        ink = ink.transpose(0, 1).contiguous(memory_format=torch.channels_last)
        ink = functional.max_pool2d(ink, (side, 1), 1, (radius, 0))
        return functional.max_pool2d(ink, (1, side), 1, (0, radius)).transpose(0, 1)
    ink, covered = functional.pad(ink, [radius] * 4), 1
    while step := min(covered, side - covered):  # each round doubles the square
        ink = torch.maximum(ink[:, :, :-step], ink[:, :, step:])
        ink = torch.maximum(ink[..., :-step], ink[..., step:])
        covered += step
    return ink


def _gaussian(length: int, sigma: float, device: torch.device) -> Tensor:
    at = torch.arange(length, device=device)
    apart = (at[:, None] - at).abs() / sigma
    # Without its far tails, whose products are denormal numbers, which some CPUs are slow at.
    return torch.exp(-0.5 * apart**2) * (apart < _GAUSSIAN_REACH) / (sigma * math.sqrt(math.tau))


_kept_gaussian = lru_cache(maxsize=64)(torch.inference_mode(False)(_gaussian))


def blurred(ink: Tensor, sigma: float) -> Tensor:
    """A Gaussian blur in float32, as two matrix products."""
    # A CUDA graph or a tracer must not be given a tensor that the cache may drop.
    matrix = _kept_gaussian if ink.is_cpu and not torch.compiler.is_compiling() else _gaussian
    down, across = (matrix(length, sigma, ink.device) for length in ink.shape[2:])
    with torch.autocast(ink.device.type, enabled=False):
        return down @ ink.float() @ across


def with_ink_of(ink: Tensor, model: Tensor) -> Tensor:
    """Scale each image to its model's amount of ink. The factor is bounded and has no gradient."""
    ours, theirs = (reduce(each.detach(), "n c h w -> n 1 1 1", "mean") for each in (ink, model))
    return ink * (theirs / ours.clamp(min=1e-4)).clamp(0.2, 5)


def painted_near(source: Tensor, logits: Tensor, radius: int) -> Tensor:
    """Ink from logits, with clean paper wherever no source ink is within `radius` pixels."""
    # Stretched a little, so that clean paper and solid ink can be reached.
    ink = (1.1 * torch.sigmoid(logits) - 0.05).clamp(0, 1)
    return ink * (2 * dilated(source.detach(), radius)).clamp(max=1)


def affine_elastic_flow(
    like: Tensor, linear: Tensor, shift: Tensor, knots: Tensor, mode: str
) -> Tensor:
    """For each image, a 2x2 map, a shift and a coarse grid of wobbles, as one flow."""
    affine = einsum(linear, positions(like)[0], "n to xy, xy h w -> n to h w") + shift
    return affine + functional.interpolate(knots, like.shape[2:], mode=mode)
