"""Launch configurations. They are static: autotuning cannot run inside a CUDA graph capture.

A channels-last map is a matrix of pixels by channels, and a program walks down it tile by tile.
"""

import math
from typing import Any, NamedTuple

from torch import Tensor

from glyphforge.kernels.layout import sum_dtype
from glyphforge.support.errors import GlyphforgeError


class Tile(NamedTuple):
    pixels: int
    channels: int

    def constants(self, x: Tensor) -> dict[str, int]:
        return {
            "C": x.shape[1],
            "TILE_P": self.pixels,
            "TILE_C": self.channels,
            # Two 16-byte loads a thread in bf16 and float32 alike. With four, backward spills.
            "num_warps": 8 if x.element_size() == 2 else 16,
        }

    def columns(self, channels: int) -> int:
        return math.ceil(channels / self.channels)


# One stage: narrow, since only samples and channels can be spread over the multiprocessors.
ONE_STAGE = Tile(pixels=256, channels=16)
TWO_STAGE = Tile(pixels=128, channels=32)
POINTWISE = Tile(pixels=128, channels=32)
FLAT_BLOCK = 2048

# (most pixels in a group, fewest programs) at which one stage is used. The first row takes instance
# norm in the residual blocks at 64 and 128 px; the second at 256 px, if the batch fills the card.
_ONE_STAGE_LIMITS = ((32 * 32, 1), (64 * 64, 128))
# About four programs for each multiprocessor of an H100.
_PROGRAMS = 512


def norm_plan(groups: int, pixels: int, channels: int) -> tuple[Tile, int]:
    """The tile, and how many programs share a group's pixels. More than one takes two stages."""
    programs = groups * ONE_STAGE.columns(channels)
    if any(pixels <= most and programs >= fewest for most, fewest in _ONE_STAGE_LIMITS):
        return ONE_STAGE, 1
    wanted = math.ceil(_PROGRAMS / (groups * TWO_STAGE.columns(channels)))
    # Each program reads all its group's partial sums as one tile, which should cost less than
    # reading its own pixels.
    return TWO_STAGE, min(wanted, math.isqrt(pixels // 8), TWO_STAGE.pixels)


def pixel_count(x: Tensor) -> int:
    """Pixel indices are 32-bit in the kernels; offsets, which multiply them by C, are 64-bit."""
    pixels = x.numel() // x.shape[1]
    if pixels > 2**30:
        raise GlyphforgeError(f"Shape {tuple(x.shape)} has over 2^30 pixels. Use a smaller batch.")
    return pixels


def _bands(x: Tensor) -> int:
    return math.ceil(pixel_count(x) / POINTWISE.pixels)


def empty_band_sums(x: Tensor) -> Tensor:
    """Room for a pointwise kernel's sums per channel, one row for each band of pixels."""
    return x.new_empty((_bands(x), x.shape[1]), dtype=sum_dtype(x))


def launch_pointwise(kernel: Any, slope: float, x: Tensor, *others: Tensor | None) -> None:
    grid = (_bands(x) * POINTWISE.columns(x.shape[1]),)
    kernel[grid](x, *others, pixel_count(x), SLOPE=slope, **POINTWISE.constants(x))
