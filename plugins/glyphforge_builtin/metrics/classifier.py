"""A small classifier that judges train for themselves, apart from any GAN."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from einops import rearrange
from safetensors.torch import load, save
from torch import Tensor, nn

from glyphforge import Ink, canvas
from glyphforge.reading.cache import cached_bytes, digest

_BATCH = 32


def _jittered(images: Tensor, amount: float) -> Tensor:
    """Each image under a small random affine map. It never mirrors."""
    maps = torch.eye(2, 3) + amount * (2 * torch.rand(len(images), 2, 3) - 1)
    aspect = images.shape[3] / images.shape[2]
    maps[:, 0, 1] /= aspect
    maps[:, 1, 0] /= aspect
    grid = nn.functional.affine_grid(maps, list(images.shape), align_corners=False)
    return nn.functional.grid_sample(images, grid, align_corners=False)


class Classifier:
    """Trains on construction, unless the cache has it from the same images and seed.

    `keep_layout` is for telling texts apart, rather than textures.
    """

    def __init__(
        self,
        inks: Sequence[Ink],
        labels: Sequence[int],
        width: int,
        *,
        steps: int,
        jitter: float,
        keep_layout: bool = False,
    ) -> None:
        self.width = width
        widths = (16, 32, 64, 96) if keep_layout else (16, 32, 32)
        layers: list[nn.Module] = []
        for before, after in zip((1, *widths), widths, strict=False):
            conv = nn.Conv2d(before, after, 4, 2, 1, bias=False)
            layers += [conv, nn.BatchNorm2d(after), nn.ReLU()]
        cells = (4, 4) if keep_layout else (1, 1)
        self.network = nn.Sequential(
            *layers,
            nn.AdaptiveAvgPool2d(cells),
            nn.Flatten(),
            nn.Linear(widths[-1] * cells[0] * cells[1], max(labels) + 1),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        images = canvas(inks, width)
        seeded = torch.get_rng_state().numpy()
        lesson = [hashlib.sha256(each.tobytes()).digest() for each in (images, seeded)]
        name = digest(["classifier", *lesson, images.shape, labels, steps, jitter, keep_layout])

        def train() -> bytes:
            with torch.random.fork_rng([]):
                self._train(torch.from_numpy(images), torch.tensor(labels), steps, jitter)
            return save({k: v.contiguous() for k, v in self.network.state_dict().items()})

        version = digest([Path(__file__).read_bytes(), torch.__version__])
        self.network.load_state_dict(load(cached_bytes(name, version, train)))
        self.network.eval()

    def _images(self, inks: Tensor) -> Tensor:
        images = rearrange(inks.float() / 255, "n h w -> n 1 h w")
        if images.shape[2] <= 64:
            return images
        return nn.functional.interpolate(images, scale_factor=64 / images.shape[2], mode="area")

    def _train(self, inks: Tensor, labels: Tensor, steps: int, jitter: float) -> None:
        optimizer = torch.optim.AdamW(self.network.parameters(), fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=steps)
        # Every class is drawn equally often.
        chances = 1 / labels.bincount()[labels]
        for rows in torch.multinomial(chances, steps * _BATCH, replacement=True).split(_BATCH):
            # Resampling softens edges, so some images stay as the judge will later see them.
            plain, moved = self._images(inks[rows]).tensor_split([_BATCH // 4])
            scores = self.network(torch.cat([plain, _jittered(moved, jitter)]))
            optimizer.zero_grad()
            nn.functional.cross_entropy(scores, labels[rows]).backward()
            optimizer.step()
            schedule.step()

    @torch.no_grad()
    def classify(self, inks: Sequence[Ink]) -> list[int]:
        batches = torch.from_numpy(canvas(inks, self.width)).split(4 * _BATCH)
        scores = np.concatenate([self.network(self._images(batch)) for batch in batches])
        return [int(best) for best in scores.argmax(axis=1)]
