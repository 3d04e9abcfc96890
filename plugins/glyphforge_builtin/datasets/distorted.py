"""Synthetic handwriting: a font's renderings, each distorted in its own way."""

from collections.abc import Sequence

import torch
from attrs import evolve, field, frozen
from einops import repeat

from glyphforge import Frame, Images, Ink, between, to_ink
from glyphforge.reading.limits import require_room
from glyphforge_builtin.datasets.font import FontDataset, FontImages
from glyphforge_builtin.imageops import affine_elastic_flow, blurred, displaced


def distort(large: Ink, count: int, strength: float, random: torch.Generator) -> Ink:
    """Copies at half the size, with their own affine map, wobble and pen width."""

    def uniform(*shape: int) -> torch.Tensor:
        return strength * (2 * torch.rand(count, *shape, generator=random) - 1)

    height, width = large.shape[0] // 2, large.shape[1] // 2
    linear = uniform(2, 2) * torch.tensor([[0.14, 0.22], [0.08, 0.14]])
    shift, knots = 0.03 * uniform(2, 1, 1), 0.03 * uniform(2, 6, -(-6 * width // height))
    flow = affine_elastic_flow(torch.empty(1, 1, height, width), linear, shift, knots, "bicubic")
    # No further than the frame's margin, so that no ink leaves the picture.
    x, y = (0.11 * torch.tanh(flow / 0.11)).unbind(1)
    soft = blurred(torch.from_numpy(large)[None, None] / 255, height / 64)
    moved = displaced(repeat(soft, "1 c h w -> n c h w", n=count), x, y)
    edge = 0.42 + 0.12 * uniform(1, 1, 1).clamp(-1, 1)
    return to_ink(2 * ((moved - edge) * 1.8 + 0.5).clamp(0, 1) - 1)


class DistortedImages(FontImages):
    options: "DistortedFont"

    def __str__(self) -> str:
        return f"synthetic distortions of {self.font}"

    def load(self, frame: Frame, texts: Sequence[str] = ()) -> Images:
        wanted, samples = self.wanted(frame, texts), self.options.samples
        require_room(self, samples * len(wanted), samples * frame.pixels_for(wanted))
        large = super().load(evolve(frame, size=2 * frame.size), texts)
        images, random = Images(skipped=large.skipped), torch.Generator().manual_seed(0)
        for ink, text in zip(large.inks, large.texts, strict=True):
            for copy in distort(ink, samples, self.options.strength, random):
                images.add(copy, text)
        return images


@frozen(kw_only=True)
class DistortedFont(FontDataset):
    samples: int = field(default=40, validator=between(1, 1000))
    """How many images each text gets."""
    strength: float = field(default=1.0, validator=between(0, 3))
    """How strongly each image is slanted, bent and thickened."""

    def build(self) -> DistortedImages:
        return DistortedImages(self._font(), self)
