# Triton gives annotations a meaning of its own, so kernels annotate only their constants.
# mypy: disable-error-code="no-untyped-def, no-untyped-call, untyped-decorator"
"""Triton kernels for a residual layer. Each reads and writes every map once."""

import triton
import triton.language as tl

from glyphforge.kernels.tiles_triton import load_row, load_tile, place_tile, store_row, store_tile


@triton.jit
def residual_forward(
    x,
    bias,
    skip,
    features,
    activated,
    pixels,
    SLOPE: tl.constexpr,
    C: tl.constexpr,
    TILE_P: tl.constexpr,
    TILE_C: tl.constexpr,
):
    _band, pixel, channel = place_tile(C, TILE_P, TILE_C)
    valid = pixel < pixels
    y = load_tile(x, pixel, valid, channel, C) + load_row(bias, 0, channel, C)[None, :]
    y += load_tile(skip, pixel, valid, channel, C)
    store_tile(features, y, pixel, valid, channel, C)
    store_tile(activated, tl.where(y > 0, y, y * SLOPE), pixel, valid, channel, C)


@triton.jit
def residual_backward(
    activated,
    activated_grad,
    features_grad,
    grad,
    band_sums,
    pixels,
    SLOPE: tl.constexpr,
    C: tl.constexpr,
    TILE_P: tl.constexpr,
    TILE_C: tl.constexpr,
):
    band, pixel, channel = place_tile(C, TILE_P, TILE_C)
    valid = pixel < pixels
    y = load_tile(activated_grad, pixel, valid, channel, C)
    y = tl.where(load_tile(activated, pixel, valid, channel, C) > 0, y, y * SLOPE)
    if features_grad is not None:
        y += load_tile(features_grad, pixel, valid, channel, C)
    store_tile(grad, y, pixel, valid, channel, C)
    store_row(band_sums, tl.sum(y, 0), band, channel, C)
