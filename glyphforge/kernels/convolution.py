"""Two shapes of convolution that oneDNN is slow at, rearranged into shapes that it is fast at.

Both rearrangements are stock ops, so autograd differentiates them to any order.
"""

import itertools

import torch
import torch.nn.functional as F
from einops import rearrange, repeat
from torch import Tensor, nn

from glyphforge.kernels.dispatch import reference_forced
from glyphforge.kernels.layout import channels_last, compute_dtype

MANY_WEIGHTS = 2**21
MANY_PIXELS = 32 * 32


def rearrange_convolutions(network: nn.Module) -> None:
    """Give the plain convolutions that may gain a faster forward. Their parameters stay."""
    for conv in network.modules():
        if type(conv) is nn.Conv2d and _is_simple(conv) and (_is_thin(conv) or _is_deep(conv)):
            conv.__class__ = RearrangedConv2d


def _is_simple(conv: nn.Conv2d) -> bool:
    zeros = conv.padding_mode == "zeros" and not isinstance(conv.padding, str)
    return zeros and conv.groups == 1 and conv.dilation == (1, 1)


def _is_thin(conv: nn.Conv2d) -> bool:
    """A generator's last layer, whose few output channels leave most vector lanes idle."""
    few = conv.out_channels <= 3 < conv.in_channels
    return few and conv.stride == (1, 1) and min(conv.kernel_size) >= 3


def _is_deep(conv: nn.Conv2d) -> bool:
    """A discriminator's last layers, where repacking the weights costs more than using them."""
    return conv.weight.numel() >= MANY_WEIGHTS


class RearrangedConv2d(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        if x.is_cpu and x.ndim == 4 and not reference_forced():
            geometry = zip(x.shape[2:], self._padding, self.kernel_size, self.stride, strict=True)
            height, width = ((n + 2 * pad - k) // step + 1 for n, pad, k, step in geometry)
            block = 4 if self.out_channels == 1 else 2
            whole_blocks = height % block == width % block == 0
            if _is_thin(self) and whole_blocks and height * width >= MANY_PIXELS:
                return self.by_blocks(x, block)
            if _is_deep(self) and 4 * len(x) * height * width <= self.out_channels:
                return self.by_patches(x, height)
        return super().forward(x)

    @property
    def _padding(self) -> tuple[int, int]:
        return int(self.padding[0]), int(self.padding[1])

    def by_blocks(self, x: Tensor, block: int) -> Tensor:
        """Each pixel of a square block becomes an output channel, with the kernel shifted to it."""
        shifts = itertools.product(range(block), repeat=2)
        last = block - 1
        weight = torch.cat([F.pad(self.weight, (j, last - j, i, last - i)) for i, j in shifts])
        bias = None if self.bias is None else repeat(self.bias, "c -> (ij c)", ij=block**2)
        y = F.conv2d(x, channels_last(weight), bias, block, self._padding)
        return rearrange(y, "n (i j c) h w -> n (h i) (w j) c", i=block, j=block).movedim(3, 1)

    def by_patches(self, x: Tensor, height: int) -> Tensor:
        """One matrix product, which reads channels-last weights where they lie."""
        patches = F.unfold(x, self.kernel_size, padding=self._padding, stride=self.stride)
        patches = rearrange(patches, "n (c ij) (h w) -> n h w (ij c)", c=self.in_channels, h=height)
        # Cast before the view, or autograd has to copy the large gradient to accumulate it.
        weight = rearrange(self.weight.to(compute_dtype(self.weight)), "out c i j -> out (i j c)")
        return F.linear(patches, weight, self.bias).movedim(3, 1)
