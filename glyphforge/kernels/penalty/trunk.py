"""Recognises the trunks that the explicit schedule can run, and wraps their convolutions."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glyphforge.kernels.convolution import DilatedConv2d, RearrangedConv2d
from glyphforge.kernels.layout import channels_last

_HOOK_KINDS = ("forward_hooks", "forward_pre_hooks", "backward_hooks", "backward_pre_hooks")


class Layer(NamedTuple):
    """A convolution and the LeakyReLU after it."""

    conv: nn.Conv2d
    padding: tuple[int, ...]
    slope: float

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        conv = self.conv
        y = F.conv2d(x, weight, bias, conv.stride, self.padding, conv.dilation, conv.groups)
        return channels_last(y)

    def input_grad(self, delta: Tensor, x: Tensor, weight: Tensor) -> Tensor:
        return channels_last(self._backward(delta, x, weight, wanted=0))

    def weight_grad(self, delta: Tensor, x: Tensor, weight: Tensor) -> Tensor:
        return self._backward(delta, x, weight, wanted=1)

    def _backward(self, delta: Tensor, x: Tensor, weight: Tensor, wanted: int) -> Tensor:
        conv = self.conv
        geometry = (conv.stride, self.padding, conv.dilation, False, (0, 0), conv.groups)
        grads: tuple[Tensor, ...] = torch.ops.aten.convolution_backward(
            delta, x, weight, None, *geometry, [index == wanted for index in range(3)]
        )
        return grads[wanted]


def plain_layers(trunk: nn.Module) -> list[Layer] | None:
    """The trunk's layers, or None if calling it could do anything but convolve and rectify."""
    modules = list(_flattened(trunk))
    if not modules or len(modules) % 2 or any(map(_is_customised, trunk.modules())):
        return None
    layers = []
    for conv, activation in zip(modules[::2], modules[1::2], strict=True):
        # Exact types: a subclass or a parametrisation may compute something else.
        plain = nn.Conv2d, RearrangedConv2d, DilatedConv2d
        if type(conv) not in plain or type(activation) is not nn.LeakyReLU:
            return None
        assert isinstance(conv, nn.Conv2d)
        padding = _zero_padding(conv)
        # Masks are read from the activations' signs, which a negative slope would erase.
        if padding is None or activation.negative_slope < 0:
            return None
        layers.append(Layer(conv, padding, float(activation.negative_slope)))
    return layers


def _flattened(module: nn.Module) -> Iterator[nn.Module]:
    if isinstance(module, nn.Sequential) and type(module).forward is nn.Sequential.forward:
        for child in module:
            yield from _flattened(child)
    else:
        yield module


def _is_customised(module: nn.Module) -> bool:
    return "forward" in vars(module) or any(
        getattr(module, f"_{kind}") or getattr(nn.modules.module, f"_global_{kind}")
        for kind in _HOOK_KINDS
    )


def _zero_padding(conv: nn.Conv2d) -> tuple[int, ...] | None:
    """Padding per axis, or None unless it is zeros and the same on both sides."""
    if conv.padding_mode != "zeros":
        return None
    # Here torch has resolved "same" and "valid" to numbers.
    left, right, top, bottom = conv._reversed_padding_repeated_twice
    return (top, left) if (left, top) == (right, bottom) else None
