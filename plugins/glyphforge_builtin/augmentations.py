"""Augmentations of what a discriminator sees."""

import torch
from attrs import field, frozen
from einops import rearrange, reduce
from torch import Tensor, nn

from glyphforge import Augmentation, Context, between


def _uniform(like: Tensor, *shape: int) -> Tensor:
    """From -1 to 1, for each image."""
    return 2 * torch.rand(len(like), *shape, device=like.device) - 1


def translated(image: Tensor, share: float) -> Tensor:
    """Shifted by whole pixels, with paper coming in."""
    reach = round(share * image.shape[2])
    padded = nn.functional.pad(image, [reach] * 4, value=-1.0)
    for dim, shape in ((2, "n at -> n 1 at 1"), (3, "n at -> n 1 1 at")):
        start = torch.randint(2 * reach + 1, (len(image), 1), device=image.device)
        kept = rearrange(start + torch.arange(image.shape[dim], device=image.device), shape)
        padded = padded.take_along_dim(kept, dim)
    return padded


def recoloured(image: Tensor, amount: float) -> Tensor:
    """Another brightness and contrast."""
    brightness, contrast = rearrange(amount * _uniform(image, 2), "n two -> two n 1 1 1")
    mean = reduce(image, "n c h w -> n 1 1 1", "mean")
    return torch.addcmul(mean + brightness, image - mean, 1 + contrast)


def cut_out(image: Tensor, share: float) -> Tensor:
    """A square turns grey. As paper, it would teach the discriminator to forgive lost strokes."""
    height, width = image.shape[2:]
    rows, columns = (
        (torch.arange(n, device=image.device) - n * (_uniform(image, 1) + 1) / 2).abs()
        < share * height / 2
        for n in (height, width)
    )
    return image * ~(rearrange(rows, "n h -> n 1 h 1") & rearrange(columns, "n w -> n 1 1 w"))


class DiffAugmentModule(nn.Module):
    def __init__(self, options: "DiffAugment") -> None:
        super().__init__()
        self.options = options

    def forward(self, image: Tensor) -> Tensor:
        options = self.options
        image = recoloured(translated(image, options.translation), options.colour)
        return cut_out(image, options.cutout).contiguous(memory_format=torch.channels_last)


@frozen(kw_only=True)
class DiffAugment(Augmentation):
    """Zhao et al. 2020. It never mirrors or turns an image, which could change its letter."""

    translation: float = field(default=0.125, validator=between(0, 0.5))
    """The largest shift, in image heights."""
    colour: float = field(default=0.5, validator=between(0, 1))
    """The largest change of brightness and of contrast."""
    cutout: float = field(default=0.5, validator=between(0, 1))
    """The side of the square that is hidden, in image heights."""

    def build(self, context: Context) -> nn.Module:
        return DiffAugmentModule(self)
