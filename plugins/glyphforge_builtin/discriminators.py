"""Built-in discriminators."""

from typing import Literal

from attrs import field, frozen
from torch import nn
from torch.nn.utils.parametrizations import spectral_norm

from glyphforge import Context, Discriminator, GlyphforgeError, between
from glyphforge.kernels import FusedNorm, rearrange_convolutions

_SLOPE = 0.2


@frozen(kw_only=True)
class Patch(Discriminator):
    """PatchGAN, as in StrokeGAN's Table 4."""

    channels: int = field(default=64, validator=between(1, 512))
    """Channels of the first layer. Each layer doubles them and halves the image."""
    layers: int = field(default=3, validator=between(1, 8))
    """How many convolutions it has. Each halves the image."""
    norm: Literal["batch", "instance", "spectral", "none"] = "instance"
    """The normalisation. Instance norm skips the first layer, where it would hide how dark the ink
    is."""
    fit_layers: bool = False
    """Leave out the last layers if the image is too small for them, instead of refusing it."""

    def _layers(self, context: Context) -> int:
        room = min(context.size, context.width).bit_length() - 2
        return min(self.layers, max(room, 1)) if self.fit_layers else self.layers

    def check(self, context: Context) -> None:
        least = 2 ** (self._layers(context) + 1)
        if min(context.size, context.width) < least:
            raise GlyphforgeError(f"{self.layers} layers need a data.size of at least {least}.")

    def build(self, context: Context) -> nn.Module:
        layers: list[nn.Module] = []
        channels = context.channels
        for index in range(self._layers(context)):
            width = self.channels * 2**index
            normed = self.norm == "batch" or (self.norm == "instance" and index > 0)
            conv = nn.Conv2d(channels, width, 4, 2, 1, bias=not normed)
            if self.norm == "spectral":
                rearrange_convolutions(conv)  # The trainer does not touch a parametrised one.
                spectral_norm(conv)
            layers.append(conv)
            if normed:
                layers.append(FusedNorm(width, "batch" if self.norm == "batch" else "instance"))
            layers.append(nn.LeakyReLU(_SLOPE))
            channels = width
        trunk = nn.Sequential(*layers)
        trunk.per_sample = self.norm != "batch"  # type: ignore[assignment]
        return trunk


# Table 3, row by row: channels in units of the first layer's, stride, batch norm.
_TABLE_3 = (
    (1, (1, 1), False),
    (2, (2, 2), False),
    (4, (2, 2), False),
    (8, (2, 1), False),
    (8, (1, 1), True),
    (8, (2, 1), True),
    (8, (1, 1), True),
    (8, (2, 1), False),
)


@frozen(kw_only=True)
class LigatureCritic(Discriminator):
    """The ligature paper's Table 3, less its last row, which is the `linear` head."""

    channels: int = field(default=32, validator=between(1, 128))
    """Channels of the first layer."""
    norm: Literal["batch", "none"] = "none"
    """The normalisation. Use none with a gradient penalty, since batch norm mixes the samples."""

    def build(self, context: Context) -> nn.Module:
        layers: list[nn.Module] = []
        channels = context.channels
        for units, stride, normed in _TABLE_3:
            width = units * self.channels
            layers += [nn.Conv2d(channels, width, 3, stride, 1), nn.LeakyReLU(_SLOPE)]
            layers += [FusedNorm(width, "batch")] if normed and self.norm == "batch" else []
            channels = width
        return nn.Sequential(*layers)
