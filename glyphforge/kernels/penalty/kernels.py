# Triton gives annotations a meaning of its own, so kernels annotate only their constants.
# mypy: disable-error-code="no-untyped-def, no-untyped-call, untyped-decorator"
"""Triton kernels for the pointwise steps of the gradient-penalty schedule."""

import triton
import triton.language as tl

from glyphforge.kernels.tiles_triton import (
    load_row,
    load_tile,
    place_tile,
    store_row,
    store_tile,
    widen,
)


@triton.jit
def stack_inputs(real, fake, mix, mixed_out, real_out, fake_out, size, BLOCK: tl.constexpr):
    blocks = tl.cdiv(size, BLOCK)
    sample = tl.program_id(0) // blocks
    index = (tl.program_id(0) % blocks).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    offsets, valid = sample.to(tl.int64) * size + index, index < size
    reals, fakes = widen(tl.load(real + offsets, valid)), widen(tl.load(fake + offsets, valid))
    share = widen(tl.load(mix + sample))
    tl.store(mixed_out + offsets, fakes + share * (reals - fakes), valid)
    tl.store(real_out + offsets, reals, valid)
    tl.store(fake_out + offsets, fakes, valid)


@triton.jit
def bias_leaky_relu(
    x,
    bias,
    out,
    pixels,
    SLOPE: tl.constexpr,
    C: tl.constexpr,
    TILE_P: tl.constexpr,
    TILE_C: tl.constexpr,
):
    _band, pixel, channel = place_tile(C, TILE_P, TILE_C)
    y = load_tile(x, pixel, pixel < pixels, channel, C)
    if bias is not None:
        y += load_row(bias, 0, channel, C)[None, :]
    store_tile(out, tl.where(y > 0, y, y * SLOPE), pixel, pixel < pixels, channel, C)


@triton.jit
def mask(
    x,
    activation,
    out,
    band_sums,
    pixels,
    SLOPE: tl.constexpr,
    C: tl.constexpr,
    TILE_P: tl.constexpr,
    TILE_C: tl.constexpr,
):
    band, pixel, channel = place_tile(C, TILE_P, TILE_C)
    y = load_tile(x, pixel, pixel < pixels, channel, C)
    y = tl.where(load_tile(activation, pixel, pixel < pixels, channel, C) > 0, y, y * SLOPE)
    store_tile(out, y, pixel, pixel < pixels, channel, C)
    if band_sums is not None:
        store_row(band_sums, tl.sum(y, 0), band, channel, C)


@triton.jit
def norms_and_tangent(gradient, norms, tangent, size, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * size
    squares = tl.zeros((BLOCK,), norms.dtype.element_ty)
    start = tl.zeros((), tl.int64)
    while start < size:
        index = start + tl.arange(0, BLOCK)
        values = widen(tl.load(gradient + row + index, index < size, 0.0))
        squares += values * values
        start += BLOCK
    norm = tl.sqrt(tl.sum(squares, 0))
    tl.store(norms + tl.program_id(0), norm)

    factor = (norm - 1) * 2 / tl.num_programs(0) / tl.where(norm == 0, 1.0, norm)
    start = tl.zeros((), tl.int64)
    while start < size:
        index = start + tl.arange(0, BLOCK)
        values = widen(tl.load(gradient + row + index, index < size))
        tl.store(tangent + row + index, values * factor, index < size)
        start += BLOCK
