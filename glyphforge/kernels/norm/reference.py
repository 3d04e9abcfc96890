"""The residual op in stock PyTorch: the definition that the faster paths are tested against."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.kernels.layout import channels_last, crop, halo_of

EPS = 1e-5
MOMENTUM = 0.1


class NormSpec(NamedTuple):
    per_sample: bool
    relu: bool
    pad: int


def reference_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    skip: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    spec: NormSpec,
    training: bool = True,
) -> Tensor:
    with torch.autocast(x.device.type, enabled=False):
        # Stock instance norm gives a wrong gradient for a single sample with a channels-last
        # upstream gradient. For one sample, batch norm is the same function.
        if spec.per_sample and x.shape[0] != 1:
            y = F.instance_norm(x, weight=weight, bias=bias, eps=EPS)
        else:
            y = F.batch_norm(x, running_mean, running_var, weight, bias, training, MOMENTUM, EPS)
        if spec.relu:
            y = F.relu(y)
        if skip is not None:
            y = y + crop(skip, halo_of(skip, x))
        if spec.pad:
            y = F.pad(y, (spec.pad,) * 4, mode="reflect")
        return channels_last(y)
