"""Classical augmentation of handwriting, for training a recogniser."""

import torch
from torch import Tensor

from glyphforge_builtin.imageops import affine_elastic_flow, dilated, displaced

_KNOTS_A_HEIGHT = 3


def augmented(ink: Tensor) -> Tensor:
    """Each image with a random affine map, elastic wobble, pen width and darkness."""
    count, _, height, width = ink.shape

    def uniform(*shape: int) -> Tensor:
        return 2 * torch.rand(count, *shape, device=ink.device) - 1

    # Stretch and slant along the line; rotation and stretch across it.
    linear = uniform(2, 2) * torch.tensor([[0.25, 0.35], [0.08, 0.2]], device=ink.device)
    knots = 0.07 * uniform(2, _KNOTS_A_HEIGHT + 1, _KNOTS_A_HEIGHT * width // height + 1)
    flow = affine_elastic_flow(ink, linear, 0.06 * uniform(2, 1, 1), knots, "bilinear")
    moved = displaced(ink, *flow.unbind(1))
    thickened = torch.lerp(moved, dilated(moved, 1), 0.6 * uniform(1, 1, 1).clamp(min=0))
    darkness, gamma = (0.4 * uniform(2, 1, 1, 1)).exp().unbind(1)
    return (darkness * thickened**gamma).clamp(max=1)
