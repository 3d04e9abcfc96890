"""The Triton twins of the ops in `ops.py`: they allocate outputs and launch the kernels."""

import math

from torch import Tensor
from triton import next_power_of_2

from glyphforge.kernels.warp import kernels as kernels
from glyphforge.kernels.warp.ops import NUDGE
from glyphforge.kernels.warp.reference import Reach

_BLOCK = 256  # Small, since a batch of glyphs has few pixels to spread over the multiprocessors.


def _geometry(image: Tensor, cell: int, reach: Reach) -> dict[str, float]:
    height, width = image.shape[2:]
    limits = {"LIMIT_X": reach[0] * height, "LIMIT_Y": reach[1] * height}
    return {"H": height, "W": width, "CELL": cell, **limits}


def _blocks(image: Tensor) -> tuple[int]:
    return (len(image) * math.ceil(image.shape[2] * image.shape[3] / _BLOCK),)


def warp_forward(ink: Tensor, flow: Tensor, reach: Reach) -> tuple[Tensor, Tensor]:
    warped, shift = ink.new_empty(ink.shape), ink.new_empty((len(ink), 2, *ink.shape[2:]))
    geometry = _geometry(ink, ink.shape[2] // flow.shape[2], reach)
    kernels.warp_forward[_blocks(ink)](ink, flow, warped, shift, BLOCK=_BLOCK, **geometry)
    return warped, shift


def flow_gradient(grad: Tensor, ink: Tensor, shift: Tensor, cell: int, reach: Reach) -> Tensor:
    flow_grad = ink.new_empty((len(ink), 2, ink.shape[2] // cell, ink.shape[3] // cell))
    constants = {"NUDGE": NUDGE, "SIDE": next_power_of_2(4 * cell), **_geometry(ink, cell, reach)}
    kernels.flow_gradient[(flow_grad.numel() // 2,)](
        grad, ink, shift, flow_grad, num_warps=8, **constants
    )
    return flow_grad


def ink_gradient(grad: Tensor, shift: Tensor, reach: Reach) -> Tensor:
    ink_grad, (height, width) = grad.new_empty(grad.shape), grad.shape[2:]
    across, down = (math.ceil(limit * height) for limit in reach)
    kernels.ink_gradient[_blocks(grad)](
        grad, shift, ink_grad, H=height, W=width, RADIUS_X=across, RADIUS_Y=down, BLOCK=_BLOCK
    )
    return ink_grad
