"""Built-in discriminators."""

from typing import Literal

from attrs import field, frozen
from torch import nn
from torch.nn.utils.parametrizations import spectral_norm

from glyphforge import Context, Discriminator, GlyphforgeError, between
from glyphforge.kernels import FusedNorm

_SLOPE = 0.2


@frozen(kw_only=True)
class Patch(Discriminator):
    """PatchGAN, as in StrokeGAN's Table 4."""

    channels: int = field(default=64, validator=between(1, 512))
    """Channels of the first layer. Each layer doubles them and halves the image."""
    layers: int = field(default=3, validator=between(1, 8))
    norm: Literal["batch", "instance", "spectral", "none"] = "instance"
    """Instance norm skips the first layer, where it would hide how dark the ink is."""

    def check(self, context: Context) -> None:
        least = 2 ** (self.layers + 1)
        if min(context.size, context.width) < least:
            raise GlyphforgeError(f"{self.layers} layers need a data.size of at least {least}.")

    def build(self, context: Context) -> nn.Module:
        layers: list[nn.Module] = []
        channels = context.channels
        for index in range(self.layers):
            width = self.channels * 2**index
            normed = self.norm == "batch" or (self.norm == "instance" and index > 0)
            conv = nn.Conv2d(channels, width, 4, 2, 1, bias=not normed)
            layers.append(spectral_norm(conv) if self.norm == "spectral" else conv)
            if normed:
                layers.append(FusedNorm(width, "batch" if self.norm == "batch" else "instance"))
            layers.append(nn.LeakyReLU(_SLOPE))
            channels = width
        return nn.Sequential(*layers)
