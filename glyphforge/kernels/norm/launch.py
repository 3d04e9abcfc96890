"""The Triton twins of the ops in `ops.py`: they allocate outputs and launch the kernels."""

from typing import NamedTuple

from torch import Tensor

from glyphforge.kernels.layout import empty_padded, halo_of, sum_dtype
from glyphforge.kernels.norm import kernels as kernels
from glyphforge.kernels.norm.reference import EPS, MOMENTUM, NormSpec
from glyphforge.kernels.tiles import norm_plan, pixel_count


class _Launch(NamedTuple):
    grid: tuple[int, int]
    pixels: int
    partials: Tensor | None
    totals: Tensor
    tile: dict[str, int]
    geometry: dict[str, int]


def _prepare(x: Tensor, spec: NormSpec) -> _Launch:
    batch, channels, height, width = x.shape
    groups = batch if spec.per_sample else 1
    pixels = pixel_count(x) // groups
    tile, splits = norm_plan(groups, pixels, channels)
    dtype = sum_dtype(x)
    return _Launch(
        grid=(groups * tile.columns(channels), splits),
        pixels=pixels,
        partials=x.new_empty((2, groups, splits, channels), dtype=dtype) if splits > 1 else None,
        totals=x.new_empty((2, groups, channels), dtype=dtype),
        tile=tile.constants(x),
        geometry={"H": height, "W": width, "PAD": spec.pad, "RELU": spec.relu},
    )


def norm_forward(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    skip: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    spec: NormSpec,
) -> tuple[Tensor, Tensor]:
    grid, pixels, partials, stats, tile, geometry = _prepare(x, spec)
    out = empty_padded(x, spec.pad)
    if partials is not None:
        kernels.forward_sums[grid](x, partials, pixels, **tile)
    inputs = (x, weight, bias, skip, running_mean, running_var, partials)
    halo = 0 if skip is None else halo_of(skip, x)
    kernels.forward_write[grid](
        *inputs, out, stats, pixels, HALO=halo, EPS=EPS, MOMENTUM=MOMENTUM, **geometry, **tile
    )
    return out, stats


def norm_backward(
    x: Tensor,
    grad: Tensor,
    weight: Tensor,
    bias: Tensor,
    stats: Tensor,
    rectified: Tensor | None,
    halo: int | None,
    spec: NormSpec,
) -> tuple[Tensor, Tensor, Tensor | None]:
    del rectified  # Working the mask out from x saves reading a third map.
    grid, pixels, partials, per_group, tile, geometry = _prepare(x, spec)
    x_grad = empty_padded(x)
    skip_grad = None if halo is None else empty_padded(x, halo)
    inputs = (x, grad, weight, bias, stats, partials, pixels)
    if partials is not None:
        kernels.backward_sums[grid](*inputs, **geometry, **tile)
    kernels.backward_write[grid](
        *inputs, x_grad, per_group, skip_grad, HALO=halo or 0, **geometry, **tile
    )
    return x_grad, per_group.sum(1) if spec.per_sample else per_group[:, 0], skip_grad
