"""The ligature paper's recogniser: six convolutions, two BiGRU layers and CTC."""

from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
import torch
from attrs import frozen
from bidi import get_display
from einops import rearrange
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from glyphforge import Images, Ink, canvas, coverage, to_image
from glyphforge.text.edits import character_error_rate

_BATCH = 32
_COLUMNS_A_STEP = 4
# Each layer's channels in units of the first's, and how it shrinks the height and the width.
_CONVOLUTIONS = ((1, (2, 2)), (2, (2, 2)), (3, (1, 1)), (3, (2, 1)), (4, (1, 1)), (4, (2, 1)))


def labelled(images: Images) -> tuple[list[Ink], list[str]]:
    """The images that have a text, and each text's characters as they lie from left to right."""
    pairs = [(ink, text) for ink, text in zip(images.inks, images.texts, strict=True) if text]
    return [ink for ink, _ in pairs], [str(get_display(text)) for _, text in pairs]


@frozen
class Shape:
    """The network's size. Images are scaled to `height`, then padded or squeezed to `width`."""

    height: int
    width: int
    channels: int

    @classmethod
    def to_hold(cls, images: Images, height: int, channels: int) -> "Shape":
        inks, texts = labelled(images)
        usual = np.quantile([height * ink.shape[1] / len(ink) for ink in inks], 0.9)
        # CTC needs a step for each character, and another between two that are alike.
        steps = max(2 * max(map(len, texts)), round(usual / _COLUMNS_A_STEP))
        return cls(height, steps * _COLUMNS_A_STEP, channels)

    def stack(self, inks: Sequence[Ink]) -> Tensor:
        def scaled(ink: Ink) -> Ink:
            width = min(self.width, max(1, round(self.height * ink.shape[1] / len(ink))))
            size = width, self.height
            return np.asarray(Image.fromarray(ink).resize(size, Image.Resampling.BILINEAR))

        return torch.from_numpy(canvas(list(map(scaled, inks)), self.width))


class Crnn(nn.Module):
    def __init__(self, shape: Shape, classes: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        before, height = 1, shape.height
        for units, stride in _CONVOLUTIONS:
            after, height = units * shape.channels, -(-height // stride[0])
            kernel = 3 if layers else 5
            conv = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
            layers += [conv, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
            before = after
        self.convolutions = nn.Sequential(*layers)
        self.dropout = nn.Dropout(0.2)
        self.recurrent = nn.GRU(before * height, before, num_layers=2, bidirectional=True)
        self.output = nn.Linear(2 * before, classes)

    def forward(self, images: Tensor) -> Tensor:
        """Log probabilities by step, image and class. Class 0 is CTC's blank."""
        features = rearrange(self.convolutions(images), "n c h w -> n h w c")
        columns = rearrange(list(features.unbind(1)), "h n w c -> w n (h c)")
        states, _ = self.recurrent(self.dropout(columns))
        return functional.log_softmax(self.output(self.dropout(states)), dim=2)


class Recogniser:
    """Trains on construction, from torch's global seed, and keeps the last step's weights."""

    def __init__(
        self,
        images: Images,
        shape: Shape,
        steps: int,
        augment: Callable[[Tensor], Tensor] | None = None,
        device: torch.device | None = None,
    ) -> None:
        inks, texts = labelled(images)
        self.shape, self.device = shape, device
        self.alphabet = ["", *sorted(set("".join(texts)))]
        self.network = Crnn(shape, len(self.alphabet))
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        classes = {character: index for index, character in enumerate(self.alphabet)}
        labels = [torch.tensor([classes[character] for character in text]) for text in texts]
        stack = shape.stack(inks)
        optimizer = torch.optim.AdamW(self.network.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, steps, pct_start=0.15)
        for rows in torch.randint(len(inks), (steps, _BATCH)):
            batch = self._images(stack[rows])
            loss = self._loss(augment(batch) if augment else batch, [labels[row] for row in rows])
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
        self.network.eval()

    def _images(self, stack: Tensor) -> Tensor:
        return coverage(to_image(stack.to(self.device)))

    def _loss(self, images: Tensor, labels: list[Tensor]) -> Tensor:
        scores = self.network(images)
        steps = torch.full((len(labels),), len(scores))
        lengths = torch.tensor(list(map(len, labels)))
        wanted = torch.cat(labels).to(self.device)
        return functional.ctc_loss(scores, wanted, steps, lengths, zero_infinity=True)

    @torch.no_grad()
    def read(self, inks: Sequence[Ink]) -> list[str]:
        """The likeliest class at each step, with no lexicon. Texts run from left to right."""
        readings = []
        for stack in self.shape.stack(inks).split(4 * _BATCH):
            for path in self.network(self._images(stack)).argmax(dim=2).T.tolist():
                readings.append("".join(self.alphabet[index] for index, _ in groupby(path)))
        return readings

    def error_rate(self, images: Images) -> float:
        inks, texts = labelled(images)
        return character_error_rate(self.read(inks), texts)
