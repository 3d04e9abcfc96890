"""Telling a generator's features which code, style and noise to follow."""

import math

import torch
from einops import rearrange
from torch import Tensor, nn

from glyphforge import Context, Inputs


class Modulation(nn.Module):
    """Scales and shifts each channel. It starts as the identity, and stays so with no inputs."""

    def __init__(
        self, channels: int, context: Context, encoder: str | None, use_noise: bool = False
    ) -> None:
        super().__init__()
        self.styles = len(context.styles) if len(context.styles) > 1 else 0
        self.use_code, self.use_noise = encoder is not None, use_noise
        width = self.styles + context.noise_size * use_noise
        width += math.prod(context.code_shapes[encoder]) if encoder else 0
        self.weight = nn.Parameter(torch.zeros(2 * channels, width)) if width else None

    def forward(self, features: Tensor, inputs: Inputs) -> Tensor:
        if self.weight is None:
            return features
        styles = torch.arange(self.styles, device=features.device)
        # One style in many is rarely drawn, so its weights get a larger step.
        parts = [4.0 * (rearrange(inputs.style, "n -> n 1") == styles)]
        if self.use_code and inputs.code is not None:
            parts.append(rearrange(inputs.code, "n ... -> n (...)"))
        if self.use_noise:
            parts.append(inputs.noise)
        both = nn.functional.linear(torch.cat(parts, dim=1), self.weight).to(features.dtype)
        scale, shift = rearrange(both, "n (two c) -> two n c 1 1", two=2)
        return torch.addcmul(shift, features, 1 + scale)
