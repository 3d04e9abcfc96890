# torch leaves Function.apply untyped.
# mypy: disable-error-code="no-untyped-call"
"""Shapes of convolution that oneDNN is slow at, rearranged into shapes that it is fast at.

The rearrangements are stock ops, so autograd differentiates them to any order.
"""

import itertools
import math
from typing import Any

import torch
import torch.nn.functional as F
from einops import rearrange, repeat
from torch import Tensor, nn

from glyphforge.kernels.dispatch import reference_forced
from glyphforge.kernels.layout import channels_last, compute_dtype, sum_dtype

MANY_WEIGHTS = 2**21
MANY_PIXELS = 32 * 32
_FEW_CHANNELS = 3


def rearrange_convolutions(network: nn.Module) -> None:
    """Give the plain convolutions that may gain a faster form on a CPU. Their parameters stay."""
    for conv in network.modules():
        if type(conv) is nn.Conv2d and _is_plain(conv):
            if conv.dilation != (1, 1):
                if _gains_undilated(conv):
                    conv.__class__ = DilatedConv2d
            elif _ends_thin(conv) or _starts_thin(conv) or _is_deep(conv):
                conv.__class__ = RearrangedConv2d
        elif type(conv) is nn.ConvTranspose2d and _is_plain(conv):
            simple = conv.dilation == (1, 1) and conv.output_padding == (0, 0)
            if simple and conv.out_channels <= _FEW_CHANNELS < conv.in_channels:
                conv.__class__ = RearrangedConvTranspose2d


def _is_plain(conv: nn.Conv2d | nn.ConvTranspose2d) -> bool:
    return conv.padding_mode == "zeros" and not isinstance(conv.padding, str) and conv.groups == 1


def _ends_thin(conv: nn.Conv2d) -> bool:
    """A last layer, whose few output channels leave most vector lanes idle."""
    few = conv.out_channels <= _FEW_CHANNELS < conv.in_channels
    return few and conv.stride == (1, 1) and min(conv.kernel_size) >= 3


def _starts_thin(conv: nn.Conv2d) -> bool:
    """A first layer with a stride, whose backward has the same trouble."""
    whole = all(size % step == 0 for size, step in zip(conv.kernel_size, conv.stride, strict=True))
    return conv.in_channels == 1 and min(conv.stride) > 1 and whole


def _is_deep(conv: nn.Conv2d) -> bool:
    """A discriminator's last layers, where repacking the weights costs more than using them."""
    return conv.in_channels * conv.out_channels * math.prod(conv.kernel_size) >= MANY_WEIGHTS


def _gains_undilated(conv: nn.Conv2d) -> bool:
    """With AVX2, oneDNN has no direct kernel for the gradient of dilated weights."""
    same = conv.kernel_size == (3, 3) and conv.stride == (1, 1) and conv.padding == conv.dilation
    return same and torch.backends.cpu.get_cpu_capability() == "AVX2"


def _may_rearrange(x: Tensor) -> bool:
    return x.is_cpu and x.ndim == 4 and not reference_forced()


def _spread(
    x: Tensor,
    taps: Tensor,
    bias: Tensor | None,
    stride: tuple[int, ...],
    crop: tuple[int, ...],
) -> Tensor:
    """A transposed convolution: one product gives what each pixel adds to each pixel near it."""
    kernel = taps.shape[2:]
    geometry = zip(x.shape[2:], stride, kernel, crop, strict=True)
    size = tuple((n - 1) * step + k - 2 * cut for n, step, k, cut in geometry)
    parts = torch.bmm(taps.flatten(1).T.expand(len(x), -1, -1), x.flatten(2))
    y = F.fold(parts.to(sum_dtype(parts)), size, kernel, padding=crop, stride=stride)
    return channels_last((y if bias is None else y + bias[:, None, None]).to(parts.dtype))


class RearrangedConvTranspose2d(nn.ConvTranspose2d):
    def forward(self, x: Tensor, output_size: list[int] | None = None) -> Tensor:
        if output_size or not _may_rearrange(x):
            return super().forward(x, output_size)
        return _spread(x, self.weight, self.bias, self.stride, tuple(map(int, self.padding)))


class RearrangedConv2d(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        if _may_rearrange(x):
            geometry = zip(x.shape[2:], self._padding, self.kernel_size, self.stride, strict=True)
            height, width = ((n + 2 * pad - k) // step + 1 for n, pad, k, step in geometry)
            block = 4 if self.out_channels == 1 else 2
            if _ends_thin(self) and height * width >= MANY_PIXELS:
                if height % block == width % block == 0:
                    return self.by_blocks(x, block)
            elif _ends_thin(self) and max(self._padding) < min(self.kernel_size):
                return self.by_taps(x)
            if _starts_thin(self):
                return self.by_phases(x, height, width)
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

    def by_taps(self, x: Tensor) -> Tensor:
        """Each tap of the kernel becomes an output channel, and is then added in its place."""
        crop = tuple(k - 1 - pad for k, pad in zip(self.kernel_size, self._padding, strict=True))
        return _spread(x, self.weight.flip(2, 3).transpose(0, 1), self.bias, (1, 1), crop)

    def by_phases(self, x: Tensor, height: int, width: int) -> Tensor:
        """The pixels that the stride steps over become input channels."""
        (down, across), (top, left) = self.stride, self._padding
        below = (height - 1) * down + self.kernel_size[0] - x.shape[2] - top
        right = (width - 1) * across + self.kernel_size[1] - x.shape[3] - left
        x, weight = (
            rearrange(each, "n c (h i) (w j) -> n h w (i j c)", i=down, j=across).movedim(3, 1)
            for each in (F.pad(x, (left, right, top, below)), self.weight)
        )
        return F.conv2d(channels_last(x), channels_last(weight), self.bias)

    def by_patches(self, x: Tensor, height: int) -> Tensor:
        """One matrix product, which reads channels-last weights where they lie."""
        patches = F.unfold(x, self.kernel_size, padding=self._padding, stride=self.stride)
        patches = rearrange(patches, "n (c ij) (h w) -> n h w (ij c)", c=self.in_channels, h=height)
        # Cast before the view, or autograd has to copy the large gradient to accumulate it.
        weight = self.weight  # read once, since spectral norm takes a step at each reading
        weight = rearrange(weight.to(compute_dtype(weight)), "out c i j -> out (i j c)")
        return F.linear(patches, weight, self.bias).movedim(3, 1)


class DilatedConv2d(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        if _may_rearrange(x) and compute_dtype(self.weight) == self.weight.dtype:
            y: Tensor = _Dilated.apply(x, self.weight, self.bias, self.dilation)
            return y
        return super().forward(x)


class _Dilated(torch.autograd.Function):
    """The pixels that a dilated kernel joins form grids, and on each grid it is a plain kernel."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, dilation: tuple[int, int]
    ) -> Tensor:
        ctx.dilation = dilation
        ctx.save_for_backward(x, weight)
        return F.conv2d(x, weight, bias, 1, dilation, dilation)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (down, across) = ctx.saved_tensors, ctx.dilation
        of_x, of_weight, of_bias, _ = ctx.needs_input_grad

        def grids(maps: Tensor) -> Tensor:
            spare = (0, -maps.shape[3] % across, 0, -maps.shape[2] % down)
            maps = F.pad(maps, spare) if any(spare) else maps
            split = rearrange(maps, "n c (h i) (w j) -> (n i j) h w c", i=down, j=across)
            return split.movedim(3, 1)

        def gradients(grad: Tensor, x: Tensor, step: tuple[int, int], *wanted: bool) -> Any:
            geometry = (1, 1), step, step, False, (0, 0), 1
            return torch.ops.aten.convolution_backward(
                grad, x, weight, [len(weight)], *geometry, wanted
            )

        x_grad = gradients(grad, x, ctx.dilation, of_x, False, False)[0]
        _, *affine = gradients(grids(grad), grids(x), (1, 1), False, of_weight, of_bias)
        return x_grad, affine[0], affine[1] if of_bias else None, None
