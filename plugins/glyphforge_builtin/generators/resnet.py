"""The generator of CycleGAN and StrokeGAN (Table 3)."""

from typing import Literal

import torch
from attrs import field, frozen
from torch import Tensor, nn

from glyphforge import Context, Generator, GlyphforgeError, Inputs, between
from glyphforge.kernels import FusedNorm
from glyphforge_builtin.generators.conditioning import Modulation

Norm = Literal["batch", "instance"]


class ResidualBlock(nn.Module):
    """Takes a reflection-padded map. Each norm writes the padding of the next convolution."""

    def __init__(self, channels: int, norm: Norm, pad_output: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, channels, 3, bias=False)
        self.norm1 = FusedNorm(channels, norm, relu=True, pad=1)
        self.conv2 = nn.Conv2d(channels, channels, 3, bias=False)
        self.norm2 = FusedNorm(channels, norm, pad=pad_output)

    def forward(self, padded: Tensor) -> Tensor:
        hidden = self.norm1(self.conv1(padded))
        output: Tensor = self.norm2(self.conv2(hidden), skip=padded)
        return output


class ResNetModule(nn.Module):
    def __init__(self, options: "ResNet", context: Context) -> None:
        super().__init__()
        width, norm, kernel = options.channels, options.norm, options.outer_kernel
        self.halo = kernel // 2

        def stage(conv: nn.Conv2d | nn.ConvTranspose2d, pad: int = 0) -> nn.Sequential:
            return nn.Sequential(conv, FusedNorm(conv.out_channels, norm, relu=True, pad=pad))

        def down(channels: int) -> nn.Conv2d:
            return nn.Conv2d(channels, 2 * channels, 3, 2, 1, bias=False)

        def up(channels: int) -> nn.ConvTranspose2d:
            return nn.ConvTranspose2d(channels, channels // 2, 3, 2, 1, 1, bias=False)

        self.down = nn.Sequential(
            stage(nn.Conv2d(context.channels, width, kernel, bias=False)),
            stage(down(width)),
            stage(down(2 * width), pad=1),
        )
        self.modulation = Modulation(4 * width, context, options.encoder)
        pads = [1] * (options.blocks - 1) + [0]
        self.blocks = nn.Sequential(*(ResidualBlock(4 * width, norm, pad) for pad in pads))
        self.up = nn.Sequential(stage(up(4 * width)), stage(up(2 * width), pad=self.halo))
        self.output = nn.Conv2d(width, context.channels, kernel)

    def _padded(self, image: Tensor) -> Tensor:
        padded = nn.functional.pad(image, [self.halo] * 4, "reflect")
        return padded.contiguous(memory_format=torch.channels_last)

    def features(self, inputs: Inputs) -> list[Tensor]:
        """The maps after each of the first three stages, and after half of the blocks."""
        assert inputs.image is not None
        maps = [self._padded(inputs.image)]
        for stage in self.down:
            maps.append(stage(maps[-1]))
        middle = self.blocks[: (len(self.blocks) + 1) // 2](self.modulation(maps[-1], inputs))
        return [*maps[1:], middle]

    def logits(self, image: Tensor, inputs: Inputs) -> Tensor:
        features = self.down(self._padded(image))
        features = self.blocks(self.modulation(features, inputs))
        logits: Tensor = self.output(self.up(features))
        return logits.float()

    def forward(self, inputs: Inputs) -> Tensor:
        assert inputs.image is not None
        return torch.tanh(self.logits(inputs.image, inputs))


@frozen(kw_only=True)
class ResNet(Generator):
    needs = ("source",)
    has_features = True

    channels: int = field(default=64, validator=between(1, 512))
    """Channels at full size. The residual blocks have four times as many."""
    blocks: int = field(default=9, validator=between(1, 64))
    """How many residual blocks it has."""
    norm: Norm = "instance"
    """The normalisation after each convolution but the last."""
    outer_kernel: Literal[3, 5, 7] = 7
    """The kernel size of the first and last convolution."""

    def check(self, context: Context) -> None:
        if context.size % 4 or context.width % 4:
            raise GlyphforgeError("data.size and data.width must be multiples of 4.")

    def build(self, context: Context) -> nn.Module:
        return ResNetModule(self, context)
