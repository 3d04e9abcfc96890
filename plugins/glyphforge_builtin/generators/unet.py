"""The encoder-decoders with skips that the paired baselines use: zi2zi's, and one after CTT."""

from itertools import pairwise

import torch
from attrs import evolve, field, frozen
from einops import repeat
from torch import nn

from glyphforge import Context, Generator, GlyphforgeError, Inputs, Output, between
from glyphforge.kernels import FusedNorm
from glyphforge_builtin.generators.conditioning import Modulation

_DROPOUT_LEVELS = 3
_CTT_LEVELS = 4


def _require_halvings(context: Context, levels: int) -> None:
    if context.size % 2**levels or context.width % 2**levels:
        raise GlyphforgeError(f"data.size and data.width must be multiples of {2**levels}.")


def _normed(conv: nn.Conv2d | nn.ConvTranspose2d, activation: nn.Module) -> nn.Sequential:
    return nn.Sequential(conv, FusedNorm(conv.out_channels, "batch"), activation)


def _down(before: int, after: int, kernel: int, stride: int = 2, bias: bool = False) -> nn.Conv2d:
    return nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=bias)


def _up(before: int, after: int, kernel: int, bias: bool = False) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(before, after, kernel, 2, kernel // 2, 1, bias=bias)


class UNetModule(nn.Module):
    def __init__(self, options: "UNet", context: Context) -> None:
        super().__init__()
        widths = [options.channels * min(2**level, 8) for level in range(options.levels)]
        first = nn.Sequential(_down(context.channels, widths[0], 5, bias=True), nn.LeakyReLU(0.2))
        rest = [_normed(_down(*pair, 5), nn.LeakyReLU(0.2)) for pair in pairwise(widths)]
        self.encoder = nn.Sequential(first, *rest)
        self.styles = nn.Embedding(max(1, len(context.styles)), options.style_width)
        self.modulation = Modulation(widths[-1], evolve(context, styles=()), options.encoder)
        self.decoder = nn.ModuleList()
        before = widths[-1] + options.style_width
        for level, after in enumerate(reversed(widths[:-1])):
            stage = _normed(_up(before, after, 5), nn.ReLU())
            if level < _DROPOUT_LEVELS:
                stage.append(nn.Dropout(options.dropout))
            self.decoder.append(stage)
            before = 2 * after
        self.output = _up(before, context.channels, 5, bias=True)

    def forward(self, inputs: Inputs) -> Output:
        features, skips = inputs.image, []
        for stage in self.encoder:
            skips.append(features := stage(features))
        encoded = skips.pop()
        height, width = encoded.shape[2:]
        style = repeat(self.styles(inputs.style), "n c -> n c h w", h=height, w=width)
        features = torch.cat([self.modulation(encoded, inputs), style.to(encoded.dtype)], dim=1)
        for stage in self.decoder:
            features = torch.cat([stage(features), skips.pop()], dim=1)
        return Output(torch.tanh(self.output(features).float()), {"encoded": encoded})


@frozen(kw_only=True)
class UNet(Generator):
    """zi2zi's generator. Its extra is the `encoded` source, at the bottleneck."""

    needs = ("source",)
    extras = ("encoded",)

    channels: int = field(default=64, validator=between(1, 512))
    """Channels of the first level. The next three double them."""
    levels: int = field(default=6, validator=between(2, 10))
    """How many levels it has. Each halves the image."""
    style_width: int = field(default=128, validator=between(1, 1024))
    """The width of each style's embedding, which joins the bottleneck."""
    dropout: float = field(default=0.5, validator=between(0, 0.9))
    """The dropout rate in the decoder's first three levels."""

    def check(self, context: Context) -> None:
        _require_halvings(context, self.levels)

    def build(self, context: Context) -> nn.Module:
        return UNetModule(self, context)


class CttModule(nn.Module):
    def __init__(self, options: "Ctt", context: Context) -> None:
        super().__init__()

        def stage(before: int, after: int, stride: int = 1) -> nn.Module:
            return _normed(_down(before, after, 3, stride), nn.ELU())

        widths = [options.channels * 2**level for level in range(_CTT_LEVELS)]
        pairs = list(pairwise([context.channels, *widths]))
        self.widen = nn.ModuleList(stage(*pair) for pair in pairs)
        self.halve = nn.ModuleList(stage(width, width, 2) for width in widths)
        self.modulation = Modulation(widths[-1], context, options.encoder)
        self.doubling = nn.ModuleList(_normed(_up(w, w, 3), nn.ELU()) for w in reversed(widths))
        self.narrow = nn.ModuleList(stage(2 * wide, narrow) for narrow, wide in pairs[:0:-1])
        self.narrow.append(_down(2 * widths[0], context.channels, 3, 1, bias=True))

    def forward(self, inputs: Inputs) -> Output:
        assert inputs.image is not None
        features, skips = inputs.image, []
        for widen, halve in zip(self.widen, self.halve, strict=True):
            skips.append(widen(features))
            features = halve(skips[-1])
        features = self.modulation(features, inputs)
        for double, narrow in zip(self.doubling, self.narrow, strict=True):
            features = narrow(torch.cat([double(features), skips.pop()], dim=1))
        logits = features.float()
        return Output(2 * torch.sigmoid(logits) - 1, {"logits": logits})


@frozen(kw_only=True)
class Ctt(Generator):
    """In the style of Chinese Typography Transfer. Its extra is each pixel's `logits` of ink."""

    needs = ("source",)
    extras = ("logits",)

    channels: int = field(default=64, validator=between(1, 512))
    """Channels of the first two layers. The last two of its eight have eight times as many."""

    def check(self, context: Context) -> None:
        _require_halvings(context, _CTT_LEVELS)

    def build(self, context: Context) -> nn.Module:
        return CttModule(self, context)
