"""Generators that draw a ligature from its letters alone."""

import math

import torch
from attrs import field, frozen
from einops import rearrange
from einops.layers.torch import Rearrange
from torch import Tensor, nn

from glyphforge import Context, EncoderName, Generator, GlyphforgeError, Inputs, Output, between
from glyphforge.kernels import FusedNorm
from glyphforge_builtin.generators.warp import Warp, WarpModule

_PATCH = 4
# Table 2, row by row: channels in units of 16, enlargement in height and width, batch norm.
_TABLE_2 = (
    (16, (1, 1), True),
    (8, (2, 1), True),
    (8, (2, 1), True),
    (4, (2, 1), False),
    (4, (2, 2), False),
    (2, (1, 1), False),
    (1, (1, 1), False),
)


class LigatureModule(nn.Module):
    def __init__(self, options: "Ligature", context: Context) -> None:
        super().__init__()
        shape = context.code_shapes[options.encoder]
        if len(shape) != 2 or shape[0] != 8 or shape[1] % _PATCH**2:
            raise GlyphforgeError(
                "The ligature generator needs a filter bank with max_letters = 8 and a width "
                f"that is a multiple of {_PATCH**2}."
            )
        layers: list[nn.Module] = []
        channels = shape[1] // _PATCH**2
        for units, scale, normed in _TABLE_2:
            width = units * options.channels
            layers += [nn.Upsample(scale_factor=scale)] if scale != (1, 1) else []
            layers += [nn.Conv2d(channels, width, 3, padding=1), nn.LeakyReLU(0.2)]
            layers += [FusedNorm(width, "batch")] if normed else []
            channels = width
        self.layers = nn.Sequential(*layers, nn.Conv2d(channels, context.channels, 3, padding=1))

    def forward(self, inputs: Inputs) -> Tensor:
        assert inputs.code is not None
        strip = rearrange(inputs.code, "n slot (h w c) -> n h (slot w) c", h=_PATCH, w=_PATCH)
        return 2 * torch.sigmoid(self.layers(rearrange(strip, "n h w c -> n c h w")).float()) - 1


@frozen(kw_only=True)
class Ligature(Generator):
    """The ligature paper's Table 2. Each letter is a 4x4 patch of a strip that grows to 64x64."""

    encoder: EncoderName
    """A filter bank."""
    channels: int = field(default=16, validator=between(1, 64))
    """Channels of the last hidden layer. The first has sixteen times as many."""

    def check(self, context: Context) -> None:
        if (context.size, context.width) != (64, 64):
            raise GlyphforgeError("it draws only at data.size = 64.")

    def build(self, context: Context) -> nn.Module:
        return LigatureModule(self, context)


class DraftWarpModule(nn.Module):
    def __init__(self, options: "DraftWarp", context: Context) -> None:
        super().__init__()
        hidden, width = options.hidden, options.channels
        rows, columns = context.size // 8, context.width // 8
        # Nastaliq stacks letters, so where one lands depends on all that follow it.
        self.draft = nn.Sequential(
            nn.Flatten(),
            nn.Linear(math.prod(context.code_shapes[options.encoder]), hidden),
            nn.LayerNorm(hidden),
            nn.LeakyReLU(0.2),
            nn.Linear(hidden, hidden),
            nn.LayerNorm(hidden),
            nn.LeakyReLU(0.2),
            nn.Linear(hidden, rows * columns * 2 * width),
            Rearrange("n (h w c) -> n c h w", h=rows, w=columns),
            nn.LeakyReLU(0.2),
            nn.ConvTranspose2d(2 * width, 2 * width, 4, 2, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * width, 2 * width, 3, padding=1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * width, 16, 3, padding=1),
            nn.PixelShuffle(4),
        )
        self.warp = WarpModule(options, context)

    def forward(self, inputs: Inputs) -> Output:
        logits = self.draft(inputs.code).float() - 3  # most of a picture is paper
        # The critic shapes the warp alone. It would trade the draft's dots for realism.
        output = self.warp.restyle(torch.sigmoid(logits.detach()), inputs)
        return Output(output.image, {**output.extras, "draft_logits": logits})


@frozen(kw_only=True)
class DraftWarp(Warp):
    """Draws one sharp draft of the text, which a warp then varies with the noise."""

    needs = ()
    extras = (*Warp.extras, "draft_logits")

    encoder: EncoderName
    hidden: int = field(default=512, validator=between(1, 8192))
    """The width of the layers that lay the letters out."""

    @property
    def warp_encoder(self) -> None:
        return None

    def build(self, context: Context) -> nn.Module:
        return DraftWarpModule(self, context)
