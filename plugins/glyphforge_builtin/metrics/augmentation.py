"""Classical augmentation of handwriting, for training a recogniser."""

import torch
from einops import einsum
from torch import Tensor
from torch.nn import functional

from glyphforge_builtin.imageops import dilated, displaced, positions

_KNOTS_A_HEIGHT = 3


def augmented(ink: Tensor) -> Tensor:
    """Each image with a random affine map, elastic wobble, pen width and darkness."""
    count, _, height, width = ink.shape

    def uniform(*shape: int) -> Tensor:
        return 2 * torch.rand(count, *shape, device=ink.device) - 1

    # Stretch and slant along the line; rotation and stretch across it.
    linear = uniform(2, 2) * torch.tensor([[0.25, 0.35], [0.08, 0.2]], device=ink.device)
    flow = einsum(linear, positions(ink)[0], "n to xy, xy h w -> n to h w")
    knots = 0.07 * uniform(2, _KNOTS_A_HEIGHT + 1, _KNOTS_A_HEIGHT * width // height + 1)
    flow += 0.06 * uniform(2, 1, 1) + functional.interpolate(
        knots, (height, width), mode="bilinear"
    )
    moved = displaced(ink, *flow.unbind(1))
    thickened = torch.lerp(moved, dilated(moved, 1), 0.6 * uniform(1, 1, 1).clamp(min=0))
    darkness, gamma = (0.4 * uniform(2, 1, 1, 1)).exp().unbind(1)
    return (darkness * thickened**gamma).clamp(max=1)
