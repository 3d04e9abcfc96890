"""Differentiable operations on batches of ink coverage, `(n, 1, height, width)` from 0 to 1."""

import math

import torch
from einops import einsum, rearrange, reduce
from torch import Tensor
from torch.nn import functional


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
    for dim, padding in ((2, (0, 0, radius, radius)), (3, (radius, radius))):
        # Shifted maxima are several times quicker than max pooling with one channel.
        padded, length = functional.pad(ink, padding), ink.shape[dim]
        ink = padded.narrow(dim, 0, length)
        for shift in range(1, 2 * radius + 1):
            ink = torch.maximum(ink, padded.narrow(dim, shift, length))
    return ink


def blurred(ink: Tensor, sigma: float) -> Tensor:
    """A Gaussian blur in float32, as two matrix products."""

    def matrix(length: int) -> Tensor:
        at = torch.arange(length, device=ink.device)
        return torch.exp(-0.5 * ((at[:, None] - at) / sigma) ** 2) / (sigma * math.sqrt(math.tau))

    with torch.autocast(ink.device.type, enabled=False):
        return matrix(ink.shape[2]) @ ink.float() @ matrix(ink.shape[3])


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
