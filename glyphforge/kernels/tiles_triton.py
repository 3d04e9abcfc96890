# Triton gives annotations a meaning of its own, so kernels annotate only their constants.
# mypy: disable-error-code="no-untyped-def, no-untyped-call, untyped-decorator"
"""Reads and writes one tile of a channels-last map."""

import triton
import triton.language as tl


@triton.jit
def place_tile(C: tl.constexpr, TILE_P: tl.constexpr, TILE_C: tl.constexpr):
    """This program's band of pixels, its pixels and its channels. Neighbours share cache lines."""
    columns: tl.constexpr = (C + TILE_C - 1) // TILE_C
    band, column = tl.program_id(0) // columns, tl.program_id(0) % columns
    return band, band * TILE_P + tl.arange(0, TILE_P), column * TILE_C + tl.arange(0, TILE_C)


@triton.jit
def load_tile(ptr, pixel, valid, channel, C: tl.constexpr):
    """Zeros where not valid. Widened to float32 at least, as all arithmetic here is."""
    offsets = pixel.to(tl.int64)[:, None] * C + channel[None, :]
    return widen(tl.load(ptr + offsets, valid[:, None] & (channel < C)[None, :], 0.0))


@triton.jit
def store_tile(ptr, values, pixel, valid, channel, C: tl.constexpr):
    offsets = pixel.to(tl.int64)[:, None] * C + channel[None, :]
    tl.store(ptr + offsets, values, valid[:, None] & (channel < C)[None, :])


@triton.jit
def load_row(ptr, row, channel, C: tl.constexpr):
    return widen(tl.load(ptr + tl.cast(row, tl.int64) * C + channel, channel < C, 0.0))


@triton.jit
def store_row(ptr, values, row, channel, C: tl.constexpr):
    tl.store(ptr + tl.cast(row, tl.int64) * C + channel, values, channel < C)


@triton.jit
def widen(values):
    if values.dtype != tl.float64:
        values = values.to(tl.float32)
    return values
