"""The warp generator: first move the strokes, then restyle them.

Pixel losses on glyphs that do not line up erase strokes. A smooth, bounded flow cannot, and the
texture network may only paint near the ink that it is given. Neither network normalises over the
image, so a model trained on short windows draws lines of any width.
"""

import math
from itertools import cycle, islice
from typing import ClassVar

import torch
from attrs import field, frozen, validators
from einops import einsum, rearrange
from torch import Tensor, nn
from torch.nn import functional

from glyphforge import Context, Generator, GlyphforgeError, Inputs, Need, Output, between, coverage
from glyphforge.kernels import residual_layer, warp_by_flow
from glyphforge_builtin.generators.conditioning import Modulation
from glyphforge_builtin.imageops import (
    blurred,
    displaced,
    enlarged,
    painted_near,
    positions,
    shifted,
)

_CELL = 8
_SLOPE = 0.2
_DILATIONS = (1, 2, 1, 3)
# Shifts in pixels, spread evenly over the texture network's 2x2 cells.
_VIEWS = ((-0.75, -0.25), (-0.25, 0.75), (0.25, -0.75), (0.75, 0.25))
_RESAMPLING_BLUR = 0.47  # pixels: what warping at the trained size does to an edge
_WAVES = 7
_JITTER_NOISE = 2 + 4 * _WAVES


def _conv(
    before: int, after: int, kernel: int = 3, stride: int = 1, dilation: int = 1
) -> nn.Conv2d:
    conv = nn.Conv2d(before, after, kernel, stride, dilation * (kernel - stride) // 2, dilation)
    nn.init.kaiming_normal_(conv.weight, _SLOPE)
    return conv


def _zeroed(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class _Trunk(nn.Module):
    """Residual convolutions that follow the style, the code and the noise."""

    def __init__(
        self, channels: int, layers: int, options: "Warp", context: Context, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        dilations = islice(cycle(_DILATIONS), layers)
        self.modulation = Modulation(channels, context, options.warp_encoder, options.noise)
        self.convs = nn.ModuleList(_conv(channels, channels, dilation=d) for d in dilations)
        for conv in self.convs:
            conv.get_parameter("weight").data /= 2

    def forward(self, features: Tensor, inputs: Inputs) -> Tensor:
        features = self.modulation(features, inputs)
        activated = functional.leaky_relu(features, _SLOPE)
        for conv in self.convs:
            assert isinstance(conv, nn.Conv2d)
            features, activated = residual_layer(conv, self.dropout(activated), features, _SLOPE)
        return activated


class Flow(nn.Module):
    """Predicts one displacement for each 8x8 cell, starting from none."""

    def __init__(self, options: "Warp", context: Context) -> None:
        super().__init__()
        width = options.flow_channels or options.channels
        # A word has no fixed place along the line, so it gets its height alone.
        self.axes = slice(0 if context.size == context.width else 1, 2)
        self.down = nn.Sequential(
            _conv(1, width, 8, 4), nn.LeakyReLU(_SLOPE), _conv(width, 2 * width, 4, 2)
        )
        self.place = _conv(2 - self.axes.start, 2 * width, 1)
        self.trunk = _Trunk(2 * width, options.flow_layers, options, context, options.dropout)
        self.output = _zeroed(_conv(2 * width, 2))

    def forward(self, ink: Tensor, inputs: Inputs) -> Tensor:
        features = self.down(ink)
        features = features + self.place(2 * positions(features)[:, self.axes])
        flow: Tensor = self.output(self.trunk(features, inputs))
        return flow.float() / 16


class Jitter(nn.Module):
    """A random slant, squash and wobble made from the noise, in image heights."""

    frequencies: Tensor
    amplitudes: Tensor

    def __init__(self) -> None:
        super().__init__()
        wavelengths = torch.logspace(math.log10(0.5), math.log10(5), _WAVES)
        # Short waves run every way. Long ones run along the line, and stretch its letters.
        angles = torch.tensor([1.2, 0.2, 2.2, 0.7, 2.8, 0.1, 0.0])
        directions = torch.stack([angles.cos(), angles.sin()])
        self.register_buffer(
            "frequencies", 2 * math.pi * directions / wavelengths, persistent=False
        )
        sizes = 0.02 * torch.stack([wavelengths, wavelengths.clamp(max=0.8)])
        self.register_buffer("amplitudes", sizes, persistent=False)

    def forward(self, like: Tensor, noise: Tensor) -> Tensor:
        where = positions(like)
        phases = einsum(where[0], self.frequencies, "xy h w, xy wave -> wave h w")
        weights = rearrange(noise[:, 2:_JITTER_NOISE], "n (s xy wave) -> n s xy wave", s=2, xy=2)
        waves = torch.stack([phases.sin(), phases.cos()])
        wobble = einsum(weights * self.amplitudes, waves, "n s xy wave, s wave h w -> n xy h w")
        slant, squash = 0.15 * noise[:, 0], 0.12 * noise[:, 1].abs()
        leaning = rearrange(torch.stack([slant, squash], dim=1), "n xy -> n xy 1 1")
        return wobble + leaning * where[:, 1:]


class Texture(nn.Module):
    """Changes weight, edges and stroke ends, starting from none."""

    def __init__(self, options: "Warp", context: Context) -> None:
        super().__init__()
        self.spread = max(1, round(options.spread * context.size))
        self.down = _conv(1, options.channels, 6, 2)
        self.trunk = _Trunk(options.channels, options.texture_layers, options, context)
        self.output = _zeroed(nn.ConvTranspose2d(options.channels, 1, 4, 2, 1))

    def forward(self, warped: Tensor, inputs: Inputs) -> Tensor:
        change = self.output(self.trunk(self.down(warped), inputs)).float()
        return painted_near(warped, 6 * warped - 3 + change, self.spread)


class WarpModule(nn.Module):
    def __init__(self, options: "Warp", context: Context) -> None:
        super().__init__()
        self.size, self.reach, self.jitter_amount = context.size, options.reach, options.jitter
        self.shake, self.separate_stages = options.shake, options.separate_stages
        self.sideways = 1 if context.size == context.width else 2
        self.flow, self.texture = Flow(options, context), Texture(options, context)
        self.jitter = Jitter()

    def _shaken(self, ink: Tensor) -> Tensor:
        if not (self.training and self.shake):
            return ink
        shift = self.shake * (2 * torch.rand(2, len(ink), 1, 1, device=ink.device) - 1)
        return displaced(ink, *shift.expand(-1, -1, *ink.shape[2:]))

    def _warped(self, ink: Tensor, flow: Tensor, inputs: Inputs) -> Tensor:
        if self.jitter_amount:
            with torch.autocast(ink.device.type, enabled=False):  # bf16 cannot place a pixel
                flow = flow + self.jitter_amount * self.jitter(flow, inputs.noise)
        return warp_by_flow(ink, flow, (self.reach * self.sideways, self.reach))

    def _output(self, ink: Tensor, warped: Tensor, flow: Tensor) -> Output:
        return Output(2 * ink - 1, {"warped": 2 * warped - 1, "flow": flow * (self.size / _CELL)})

    def restyle(self, ink: Tensor, inputs: Inputs) -> Output:
        flow = self.flow(self._shaken(ink), inputs)
        warped = self._warped(ink, flow, inputs)
        given = warped.detach() if self.separate_stages else warped
        return self._output(self.texture(given, inputs), warped, flow)

    def restyle_enlarged(self, ink: Tensor, inputs: Inputs) -> Output:
        """Restyle a source that is a whole number of times as large as those in training.

        The networks see several reduced views of it, each shifted by part of a pixel. Averaging
        their answers cancels the ripple that a pixel grid leaves on slanted edges.
        """
        factor = ink.shape[2] // self.size
        shifts = [(round(x * factor), round(y * factor)) for x, y in _VIEWS]

        def view(image: Tensor, shift: tuple[int, int]) -> Tensor:
            return functional.avg_pool2d(shifted(image, *shift), factor)

        flow = torch.stack([self.flow(view(ink, shift), inputs) for shift in shifts]).mean(dim=0)
        warped = self._warped(ink, flow, inputs)
        painted = torch.zeros_like(warped)
        for x, y in shifts:
            seen = blurred(view(warped, (x, y)), _RESAMPLING_BLUR)
            painted += shifted(enlarged(self.texture(seen, inputs), factor), -x, -y)
        return self._output(painted / len(shifts), warped, flow)

    def forward(self, inputs: Inputs) -> Output:
        assert inputs.image is not None
        restyle = self.restyle_enlarged if inputs.image.shape[2] > self.size else self.restyle
        return restyle(coverage(inputs.image), inputs)


@frozen(kw_only=True)
class Warp(Generator):
    """Its extras are the `warped` source, and the learned `flow` in cells."""

    needs: ClassVar[tuple[Need, ...]] = ("source",)
    extras: ClassVar[tuple[str, ...]] = ("warped", "flow")
    enlarges = True

    channels: int = field(default=32, validator=between(1, 512))
    """The width of the texture network, which restyles the strokes."""
    flow_channels: int | None = field(default=None, validator=validators.optional(between(1, 512)))
    """The width of the flow network, which moves the strokes. By default, `channels`."""
    flow_layers: int = field(default=3, validator=between(1, 32))
    """The residual layers of the flow network."""
    texture_layers: int = field(default=3, validator=between(1, 32))
    """The residual layers of the texture network."""
    reach: float = field(default=0.125, validator=between(0.01, 0.5))
    """The furthest that ink moves, in image heights. Words may move twice as far sideways."""
    spread: float = field(default=0.04, validator=between(0, 0.25))
    """How far from the warped source the texture may paint, in image heights."""
    noise: bool = False
    """Let the networks see the noise, so that one text has many images."""
    jitter: float = field(default=0.0, validator=between(0, 4))
    """The amount of random slant and wobble added to the learned flow."""
    dropout: float = field(default=0.0, validator=between(0, 0.9))
    """The dropout rate of the flow network, which would otherwise memorise a few hundred glyphs."""
    shake: float = field(default=0.0, validator=between(0, 0.25))
    """In training, the flow network sees the source shifted by up to this, in image heights."""
    separate_stages: bool = False
    """Keep losses on the finished image from training the flow."""

    @property
    def warp_encoder(self) -> str | None:
        return self.encoder

    def check(self, context: Context) -> None:
        if context.size % _CELL or context.width % _CELL or context.channels != 1:
            raise GlyphforgeError(
                f"data.size and data.width must be multiples of {_CELL}, and data.channels 1."
            )
        if self.jitter and context.noise_size < _JITTER_NOISE:
            raise GlyphforgeError(f"jitter needs a training.noise_size of {_JITTER_NOISE} or more.")

    def build(self, context: Context) -> nn.Module:
        return WarpModule(self, context)
