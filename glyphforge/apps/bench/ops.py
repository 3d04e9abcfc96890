"""Single kernels, against the same expression in stock PyTorch."""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glyphforge.apps.bench.case import BenchCase, Results, Style, replayed
from glyphforge.apps.bench.plain_networks import stock_norm
from glyphforge.apps.bench.plain_warp import pixel_positions, stock_warp
from glyphforge.kernels import FusedNorm, residual_layer, warp_by_flow
from glyphforge.kernels.penalty import ops as critic_ops

Shape = tuple[int, int, int, int]
_SLOPE, _REACH = 0.2, 0.125
_leaky_backward = torch.ops.aten.leaky_relu_backward


def _maps(*shapes: tuple[int, ...]) -> list[Tensor]:
    """Values that bf16 holds exactly, so that every precision starts from the same ones."""
    torch.manual_seed(0)
    return [torch.randn(shape).bfloat16().float() for shape in shapes]


def _reflected(x: Tensor) -> Tensor:
    return F.pad(x, (1, 1, 1, 1), "reflect")


def residual_case(kind: Literal["batch", "instance"], shape: Shape) -> BenchCase:
    """All of a residual block but its two convolutions, forward and backward."""
    padded = (*shape[:2], shape[2] + 2, shape[3] + 2)

    def contender(
        block: Callable[..., tuple[Tensor, Tensor]], norms: nn.Module, style: Style, ours: bool
    ) -> Callable[[], Results]:
        *maps, skip = map(style.activations, _maps(padded, padded, shape, shape, shape))
        skip = style.images(_reflected(skip)) if ours else skip  # as the block before leaves it
        inputs = [x.requires_grad_() for x in (*maps[2:], skip)]
        weights = list(style.module(norms).parameters())

        def work() -> Results:
            outputs = block(*inputs)
            first, second, _, *affine = torch.autograd.grad(outputs, inputs + weights, maps[:2])
            return {"output": [y.detach() for y in outputs], "map": [first, second], "norm": affine}

        return replayed(work, style.device) if ours else style.repeated(work)

    def ours(style: Style) -> Callable[[], Results]:
        norms = nn.ModuleList(FusedNorm(shape[1], kind, relu=relu, pad=1) for relu in (True, False))
        return contender(lambda a, b, skip: (norms[0](a), norms[1](b, skip)), norms, style, True)

    def plain(style: Style) -> Callable[[], Results]:
        norms = nn.ModuleList(stock_norm(kind)(shape[1]) for _ in range(2))

        def block(a: Tensor, b: Tensor, skip: Tensor) -> tuple[Tensor, Tensor]:
            return _reflected(norms[0](a).relu_()), _reflected(norms[1](b) + skip)

        return contender(style.function(block), norms, style, False)

    # Forward reads three maps and writes two. Backward reads four and writes three.
    return BenchCase(ours=ours, plain=plain, elements_moved=12 * math.prod(shape))


def _differentiated(function: Callable[..., Tensor], inputs: list[Tensor]) -> Callable[[], Results]:
    inputs = [x.requires_grad_() for x in inputs]

    def work() -> Results:
        y = function(*inputs)
        return {
            "output": [y.detach()],
            "gradient": list(torch.autograd.grad(y, inputs, y.detach())),
        }

    return work


def residual_layer_case(shape: Shape) -> BenchCase:
    """Two of the warp generator's layers with their convolutions, forward and backward."""

    def contender(
        layer: Callable[..., tuple[Tensor, Tensor]], style: Style
    ) -> Callable[[], Results]:
        (x,) = _maps(shape)
        conv = style.module(nn.Conv2d(shape[1], shape[1], 3, padding=1)).to(style.dtype)

        def layers(x: Tensor) -> Tensor:
            features, activated = layer(conv, x, x, _SLOPE)
            return layer(conv, activated, features, _SLOPE)[1]

        return _differentiated(style.function(layers), [style.activations(x)])

    def plain(conv: nn.Conv2d, x: Tensor, skip: Tensor, slope: float) -> tuple[Tensor, Tensor]:
        features = skip + conv(x)
        return features, F.leaky_relu(features, slope)

    return BenchCase(
        ours=lambda style: replayed(contender(residual_layer, style), style.device),
        plain=lambda style: style.repeated(contender(plain, style)),
    )


def warp_case(shape: Shape) -> BenchCase:
    """The warp of square images, forward and backward. It is in float32 at every precision."""
    batch, _, side, _ = shape

    def contender(function: Callable[..., Tensor], style: Style) -> Callable[[], Results]:
        ink, flow = _maps(shape, (batch, 2, side // 8, side // 8))
        smooth = F.avg_pool2d(ink, 5, 1, 2)
        return _differentiated(function, [style.images(smooth), style.images(flow / 16)])

    def plain(style: Style) -> Callable[[], Results]:
        still = pixel_positions(side).to(style.device)
        warp = style.function(lambda ink, flow: stock_warp(ink, flow, still, _REACH))
        return style.repeated(contender(warp, style))

    ours = partial(warp_by_flow, reach=(_REACH, _REACH))
    return BenchCase(
        ours=lambda style: replayed(contender(ours, style), style.device),
        plain=plain,
        elements_moved=5 * math.prod(shape),
    )


Op = Callable[..., tuple[Tensor, ...]]


def _pointwise(ours: Op, plain: Op, shapes: list[tuple[int, ...]], moved: int) -> BenchCase:
    """Both ops take maps of these shapes. The last is where ours writes, as in the schedule."""

    def bound(op: Op, style: Style) -> Callable[[], Results]:
        maps = list(map(style.activations, _maps(*shapes)))
        return lambda: {f"output {n}": [y] for n, y in enumerate(op(*maps))}

    return BenchCase(
        ours=lambda style: replayed(bound(ours, style), style.device),
        plain=lambda style: style.repeated(bound(style.function(plain), style)),
        elements_moved=moved,
    )


def stack_case(shape: Shape) -> BenchCase:
    def ours(real: Tensor, fake: Tensor, mix: Tensor, out: Tensor) -> tuple[Tensor, ...]:
        critic_ops.stack_inputs(real, fake, mix, out)
        return (out,)

    def plain(real: Tensor, fake: Tensor, mix: Tensor, _: Tensor) -> tuple[Tensor, ...]:
        return (torch.cat([torch.lerp(fake, real, mix), real, fake]),)

    shapes: list[tuple[int, ...]] = [shape, shape, (shape[0], 1, 1, 1), (3 * shape[0], *shape[1:])]
    return _pointwise(ours, plain, shapes, 5 * math.prod(shape))


def bias_case(shape: Shape) -> BenchCase:
    def ours(x: Tensor, bias: Tensor, out: Tensor) -> tuple[Tensor, ...]:
        critic_ops.bias_leaky_relu(x, bias.flatten(), _SLOPE, out)
        return (out,)

    def plain(x: Tensor, bias: Tensor, _: Tensor) -> tuple[Tensor, ...]:
        return (F.leaky_relu_(x + bias, _SLOPE),)

    return _pointwise(ours, plain, [shape, (1, shape[1], 1, 1), shape], 2 * math.prod(shape))


def mask_case(with_bias_grad: bool, shape: Shape) -> BenchCase:
    def ours(x: Tensor, activation: Tensor, out: Tensor) -> tuple[Tensor, ...]:
        if with_bias_grad:
            return out, critic_ops.mask_with_bias_grad(x, activation, _SLOPE, out)
        critic_ops.mask(x, activation, _SLOPE, out)
        return (out,)

    def plain(x: Tensor, activation: Tensor, _: Tensor) -> tuple[Tensor, ...]:
        masked = _leaky_backward(x, activation, _SLOPE, True)
        return (masked, masked.sum((0, 2, 3))) if with_bias_grad else (masked,)

    return _pointwise(ours, plain, [shape] * 3, 3 * math.prod(shape))


def tangent_case(shape: Shape) -> BenchCase:
    def plain(gradient: Tensor) -> tuple[Tensor, ...]:
        flat = gradient.flatten(1).float()
        norms = flat.norm(dim=1, keepdim=True)
        return norms[:, 0], flat * (2 * (norms - 1) / (len(flat) * norms))

    def ours(gradient: Tensor) -> tuple[Tensor, ...]:
        return critic_ops.norms_and_tangent(gradient.flatten(1))

    return _pointwise(ours, plain, [shape], 2 * math.prod(shape))
