"""Drawing batches. A batch depends on the seed and the step alone."""

from collections.abc import Mapping

import numpy as np
import torch
from einops import rearrange
from numpy.typing import NDArray
from torch import Tensor

from glyphforge.core.images import Images, to_image
from glyphforge.model.networks import Networks, tokenize_all
from glyphforge.model.rows import Batch, Rows
from glyphforge.model.training_data import TrainingData
from glyphforge.training.distributed import ALONE, Ranks


class _Side:
    """One side's images and labels, kept on the device.

    The images lie side by side in one strip of columns, so that any mix of widths packs tightly.
    """

    def __init__(
        self,
        images: Images,
        networks: Networks,
        text_ids: Mapping[str | None, int],
        device: torch.device,
    ) -> None:
        context = networks.context
        self.context, self.encoders = context, networks.encoders
        self.strip = torch.from_numpy(np.concatenate([ink.T for ink in images.inks])).to(device)
        self.widths = torch.tensor([ink.shape[1] for ink in images.inks], device=device)
        self.starts = self.widths.cumsum(0) - self.widths
        self.text = torch.tensor([text_ids.get(text, -1) for text in images.texts], device=device)
        styles = {style: index for index, style in enumerate(context.styles)}
        self.style = torch.tensor([styles.get(s or "", 0) for s in images.styles], device=device)
        self.tokens, self.unsupported = {}, {}
        for name, encoder in networks.recipe.encoders.items():
            tokens, self.unsupported[name] = tokenize_all(
                encoder.options, images.texts, context, networks.token_counts[name]
            )
            self.tokens[name] = tokens.to(device)

    def _windows(self, rows: Tensor, position: Tensor) -> Tensor:
        """Narrow images are centred. Wide ones are cropped, `position` of the way along."""
        widths, window = self.widths[rows, None], self.context.width
        spare = widths - window
        left = torch.where(spare > 0, (spare * position[:, None]).long(), (spare + 1) // 2)
        columns = left + torch.arange(window, device=rows.device)
        inside = (columns >= 0) & (columns < widths)
        ink = self.strip[self.starts[rows, None] + columns * inside] * inside[..., None]
        return to_image(rearrange(ink, "n w h -> n h w"), self.context.channels)

    def rows(self, rows: Tensor, position: Tensor | None, noise: Tensor) -> Rows:
        return Rows(
            images=None if position is None else self._windows(rows, position),
            text=self.text[rows],
            tokens={name: tokens[rows] for name, tokens in self.tokens.items()},
            style=self.style[rows],
            widths=self.widths[rows],
            noise=noise,
            encoders=self.encoders,
        )


class Sampler:
    """`draw` fills static buffers on the host's side; `batch` reads them on the device's."""

    def __init__(
        self,
        training_data: TrainingData,
        networks: Networks,
        device: torch.device,
        ranks: Ranks = ALONE,
    ) -> None:
        recipe, self.ranks = training_data.recipe, ranks
        self.seed, self.paired = recipe.training.seed, recipe.paired_rows
        text_ids: dict[str | None, int] = {
            text: index for index, text in enumerate(training_data.target.rows_by_text())
        }
        self.sides = {
            name: _Side(images, networks, text_ids, device)
            for name, images in training_data.sides.items()
        }
        self.has_source = training_data.source is not None
        source = training_data.source or training_data.target
        self.counts = len(source), len(training_data.target)
        self.pairs = _pairs(source, training_data.target) if self.has_source else None
        shape = recipe.training.critic_steps, recipe.training.batch_size
        self.rows = torch.zeros(*shape, 2, dtype=torch.long, device=device)
        self.uniform = torch.zeros(*shape, 2, device=device)
        self.noise = torch.zeros(*shape, recipe.training.noise_size, device=device)

    def unsupported(self) -> dict[str, dict[str, str]]:
        """By encoder, the texts that have no code and why."""
        merged: dict[str, dict[str, str]] = {}
        for side in self.sides.values():
            for encoder, reasons in side.unsupported.items():
                merged.setdefault(encoder, {}).update(reasons)
        return merged

    def draw(self, step: int) -> None:
        """Choose the rows and noise of every update in this step, for all ranks alike."""
        rng = np.random.default_rng([self.seed, step])
        updates, batch_size, noise_size = self.noise.shape
        shape, paired = (updates, batch_size * self.ranks.count), self.paired * self.ranks.count
        rows = rng.integers(self.counts, size=(*shape, 2))
        if self.pairs is None:
            rows[..., 0] = rows[..., 1]
        elif paired:
            rows[:, :paired] = rng.choice(self.pairs, size=(updates, paired))
        uniform = rng.random((*shape, 2), np.float32)
        noise = rng.standard_normal((*shape, noise_size), np.float32)
        # Dealt out in turn, so that each rank's rows also start with its paired ones.
        ours = slice(self.ranks.rank, None, self.ranks.count)
        for buffer, values in ((self.rows, rows), (self.uniform, uniform), (self.noise, noise)):
            host = torch.from_numpy(values[:, ours].copy())
            buffer.copy_(host.pin_memory() if buffer.is_cuda else host, non_blocking=buffer.is_cuda)

    def batch(self, update: int) -> Batch:
        """The batch for one of the step's `critic_steps` updates."""
        (source_rows, target_rows), noise = self.rows[update].unbind(1), self.noise[update]
        position, mix = self.uniform[update].unbind(1)
        target = self.sides["target"]
        source = self.sides.get("source", target)
        return Batch(
            source=source.rows(source_rows, position if self.has_source else None, noise),
            target=target.rows(target_rows, position, noise),
            paired=self.paired,
            mix=rearrange(mix, "n -> n 1 1 1"),
        )


def _pairs(source: Images, target: Images) -> NDArray[np.int64]:
    """For each target row whose text the source has, a source row and that row."""
    partners = source.rows_by_text()
    pairs = [
        (partners[text][row % len(partners[text])], row)
        for row, text in enumerate(target.texts)
        if text in partners
    ]
    return np.array(pairs, np.int64)
