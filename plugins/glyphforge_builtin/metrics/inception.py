"""Inception v3 up to its 2,048 pooled features, in plain torch over torchvision's tensor names."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from einops import repeat
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from glyphforge import Ink

Features = NDArray[np.float32]

_SIDE = 299
RESIZE = f"whole image to {_SIDE}x{_SIDE}, Pillow bicubic, dark on white, -1 to 1"
_NORM_EPSILON = 1e-3


def network_input(inks: Sequence[Ink]) -> Tensor:
    """Words are stretched to a square, as FID does with any picture."""
    squares = [
        Image.fromarray(ink).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC) for ink in inks
    ]
    grey = 1 - torch.from_numpy(np.stack([np.asarray(square) for square in squares])) / 127.5
    return repeat(grey, "n h w -> n h w 3").contiguous().permute(0, 3, 1, 2)


def _with_norm_folded(tensors: Mapping[str, Tensor], layer: str) -> tuple[Tensor, Tensor]:
    gain, shift, mean, variance = (
        tensors[f"{layer}.bn.{name}"].float()
        for name in ("weight", "bias", "running_mean", "running_var")
    )
    scale = gain / (variance + _NORM_EPSILON).sqrt()
    return tensors[f"{layer}.conv.weight"] * scale.view(-1, 1, 1, 1), shift - mean * scale


class Inception:
    def __init__(
        self, tensors: Mapping[str, Tensor], device: torch.device, dtype: torch.dtype
    ) -> None:
        self.device, self.dtype = device, dtype
        self.layers: dict[str, tuple[Tensor, Tensor]] = {}
        for name in tensors:
            if (layer := name.removesuffix(".conv.weight")) != name:
                weight, bias = _with_norm_folded(tensors, layer)
                weight = weight.to(device, dtype, memory_format=torch.channels_last)
                self.layers[layer] = weight, bias.to(device, dtype)

    @torch.inference_mode()
    def features(self, inks: Sequence[Ink]) -> Features:
        x = self._stem(network_input(inks).to(self.device, self.dtype))
        for block in ("Mixed_5b", "Mixed_5c", "Mixed_5d"):
            x = self._block(x, block, "1x1", "5x5_1 5x5_2", "3x3dbl_1 3x3dbl_2 3x3dbl_3")
        x = self._halving_block(x, "Mixed_6a", "3x3", "3x3dbl_1 3x3dbl_2 3x3dbl_3")
        for block in ("Mixed_6b", "Mixed_6c", "Mixed_6d", "Mixed_6e"):
            double = "7x7dbl_1 7x7dbl_2 7x7dbl_3 7x7dbl_4 7x7dbl_5"
            x = self._block(x, block, "1x1", "7x7_1 7x7_2 7x7_3", double)
        x = self._halving_block(x, "Mixed_7a", "3x3_1 3x3_2", "7x7x3_1 7x7x3_2 7x7x3_3 7x7x3_4")
        for block in ("Mixed_7b", "Mixed_7c"):
            double = "3x3dbl_1 3x3dbl_2 3x3dbl_3a+3x3dbl_3b"
            x = self._block(x, block, "1x1", "3x3_1 3x3_2a+3x3_2b", double)
        return x.float().mean(dim=(2, 3)).cpu().numpy()

    def _conv(self, x: Tensor, layer: str, stride: int = 1, padded: bool = True) -> Tensor:
        weight, bias = self.layers[layer]
        padding = [side // 2 * padded for side in weight.shape[2:]]
        return F.conv2d(x, weight, bias, stride, padding).relu_()

    def _stem(self, x: Tensor) -> Tensor:
        x = self._conv(x, "Conv2d_1a_3x3", stride=2, padded=False)
        x = self._conv(x, "Conv2d_2a_3x3", padded=False)
        x = F.max_pool2d(self._conv(x, "Conv2d_2b_3x3"), 3, 2)
        x = self._conv(x, "Conv2d_3b_1x1")
        return F.max_pool2d(self._conv(x, "Conv2d_4a_3x3", padded=False), 3, 2)

    def _branch(self, x: Tensor, block: str, steps: Sequence[str]) -> Tensor:
        """Layers in a row. Those joined by `+` share their input."""
        for step in steps:
            outputs = [self._conv(x, f"{block}.branch{name}") for name in step.split("+")]
            x = torch.cat(outputs, dim=1) if len(outputs) > 1 else outputs[0]
        return x

    def _block(self, x: Tensor, block: str, *branches: str) -> Tensor:
        outputs = [self._branch(x, block, branch.split()) for branch in branches]
        # Pooling commutes with a 1x1 convolution, after which there are far fewer channels.
        weight, bias = self.layers[f"{block}.branch_pool"]
        pooled = F.avg_pool2d(F.conv2d(x, weight), 3, 1, 1).add_(bias.view(-1, 1, 1)).relu_()
        return torch.cat([*outputs, pooled], dim=1)

    def _halving_block(self, x: Tensor, block: str, *branches: str) -> Tensor:
        outputs = []
        for *steps, last in map(str.split, branches):
            before = self._branch(x, block, steps)
            outputs.append(self._conv(before, f"{block}.branch{last}", stride=2, padded=False))
        return torch.cat([*outputs, F.max_pool2d(x, 3, 2)], dim=1)
