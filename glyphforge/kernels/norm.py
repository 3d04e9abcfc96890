"""The residual path as one module: normalise, ReLU, skip, reflection padding."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class FusedNorm(nn.Module):
    """`reflect_pad(relu?(norm(x)) + centre_crop(skip), pad)`, channels-last, in x's dtype."""

    running_mean: Tensor | None
    running_var: Tensor | None

    def __init__(
        self, channels: int, kind: Literal["batch", "instance"], *, relu: bool = False, pad: int = 0
    ) -> None:
        super().__init__()
        self.kind, self.relu, self.pad = kind, relu, pad
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))
        self.register_buffer("running_mean", torch.zeros(channels) if kind == "batch" else None)
        self.register_buffer("running_var", torch.ones(channels) if kind == "batch" else None)

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            if self.kind == "batch":
                y = F.batch_norm(
                    x, self.running_mean, self.running_var, self.weight, self.bias, self.training
                )
            else:
                y = F.group_norm(x, x.shape[1], self.weight, self.bias)
            if self.relu:
                y = F.relu(y)
            if skip is not None:
                halo = (skip.shape[2] - x.shape[2]) // 2
                y = y + skip.narrow(2, halo, x.shape[2]).narrow(3, halo, x.shape[3]).to(y.dtype)
            if self.pad:
                y = F.pad(y, (self.pad,) * 4, mode="reflect")
            return y.contiguous(memory_format=torch.channels_last)
