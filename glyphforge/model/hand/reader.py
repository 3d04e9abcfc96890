"""A small convolutional CTC reader of lines."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from einops import rearrange
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from glyphforge.core.frames import Ink
from glyphforge.core.images import Images
from glyphforge.support.public_functions import torch_defaults
from glyphforge.text.edits import character_error_rate
from glyphforge.text.letters import reading_order

HEIGHT, COLUMNS_A_FRAME = 32, 4
MOST_STRETCHED = 4.0
_SPREADS = 4.2  # mean deviations of the ink's rows that it sees above and below their middle
_WIDTH_STEP = 64  # each new width costs the CPU's convolutions a set-up
_MOST_COLUMNS = 2**14
FEATURES = 128


def _layer(conv: nn.Conv2d, pool: tuple[int, int] | None = None) -> nn.Sequential:
    pooling = nn.MaxPool2d(pool) if pool else nn.Identity()
    return nn.Sequential(conv, pooling, nn.BatchNorm2d(conv.out_channels), nn.ReLU(inplace=True))


class ColumnFeatures(nn.Module):
    """From ink `(n, 1, HEIGHT, width)` to `(n, channels, 1, frames)`.

    Each of the `dilations` adds a layer that looks so many frames to either side.
    """

    def __init__(self, dilations: Sequence[int]) -> None:
        super().__init__()
        self.shapes = nn.Sequential(
            _layer(nn.Conv2d(1, 16, 4, 2, 1, bias=False)),
            _layer(nn.Conv2d(16, 32, 3, 1, 1, bias=False), pool=(2, 2)),
            _layer(nn.Conv2d(32, 64, 3, 1, 1, bias=False), pool=(2, 1)),
            # The strongest of the rows, so that a letter may sit high or low.
            _layer(nn.Conv2d(64, FEATURES, 3, 1, (0, 1), bias=False), pool=(2, 1)),
        )
        self.context = nn.ModuleList(
            _layer(nn.Conv2d(FEATURES, FEATURES, (1, 3), 1, (0, step), (1, step), bias=False))
            for step in dilations
        )
        self.dropout = nn.Dropout(0.15)

    def forward(self, ink: Tensor) -> Tensor:
        features: Tensor = self.dropout(self.shapes(ink))
        for layer in self.context:
            features = features + layer(features)
        dropped: Tensor = self.dropout(features)
        return dropped


class FrameClasses(nn.Module):
    """A CTC reader's head: from a feature map to log probabilities `(n, columns, classes)`.

    `features` is the map's channels times its height. Class 0 is the blank.
    """

    def __init__(self, features: int, characters: int) -> None:
        super().__init__()
        self.layer = nn.Linear(features, 1 + characters)

    def forward(self, features: Tensor) -> Tensor:
        """The log probabilities, in float32."""
        scores: Tensor = self.layer(rearrange(features, "n c h w -> n w (h c)"))
        return scores.float().log_softmax(dim=2)


def ctc_loss(scores: Sequence[Tensor], labels: Sequence[Sequence[int]]) -> Tensor:
    """CTC's loss for one character, from each image's log probabilities `(frames, classes)`.

    Class 0 is the blank. An image with too few frames for its label adds nothing.
    """
    wanted = torch.tensor([index for label in labels for index in label])
    # On the CPU, since a GPU's CTC gives other gradients each time.
    padded = nn.utils.rnn.pad_sequence(list(scores)).cpu()
    frames = torch.tensor([len(each) for each in scores])
    lengths = torch.tensor([len(each) for each in labels])
    total = nn.functional.ctc_loss(
        padded, wanted, frames, lengths, reduction="sum", zero_infinity=True
    )
    return total.to(scores[0].device) / len(wanted)


def scaled_for_reading(ink: Ink, stretch: float) -> Ink:
    """At the reader's height and darkness, with the width times `stretch`.

    It goes by where most of the ink is, since one tall stroke or a speck can shrink a framed line.
    """
    inked = np.sort(ink[ink > ink.max() // 4], kind="stable")
    darkest = int(inked[int(0.9 * len(inked))]) if inked.size else 255
    ink = (np.arange(256) * (240 / darkest)).clip(max=255).astype(np.uint8)[ink]
    weights, rows = np.square(ink, dtype=np.float32).sum(axis=1) + 1, np.arange(len(ink)) + 0.5
    middle = np.average(rows, weights=weights)
    reach = _SPREADS * max(np.average(np.abs(rows - middle), weights=weights), len(ink) / 24)
    width = round(ink.shape[1] * stretch * HEIGHT / (2 * reach))
    size, room = (min(max(width, COLUMNS_A_FRAME), _MOST_COLUMNS), HEIGHT), int(reach) + 1
    box = 0, room + middle - reach, ink.shape[1], room + middle + reach
    padded = Image.fromarray(np.pad(ink, ((room, room), (0, 0))))
    return np.asarray(padded.resize(size, Image.Resampling.BICUBIC, box))


class LineReader(nn.Module):
    """Reads a word or a line, with no lexicon. `train_reader` gives one."""

    alphabet: str
    """The characters that it knows."""
    stretch: float
    """How much it widens an image, so that each character has about two frames."""

    def __init__(self, alphabet: str, stretch: float, dilations: Sequence[int]) -> None:
        super().__init__()
        self.alphabet, self.stretch = alphabet, stretch
        self.classes = {character: index for index, character in enumerate(alphabet, start=1)}
        self.features = ColumnFeatures(dilations)
        self.head = FrameClasses(FEATURES, len(alphabet))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, ink: Tensor) -> Tensor:
        """Log probabilities `(n, frames, classes)`, for ink from 0 to 1 that is 32 pixels high."""
        scores: Tensor = self.head(self.features(ink))
        return scores

    def frames(self, ink: Ink) -> NDArray[np.float32]:
        """One image's log probabilities `(frames, classes)`. The frames span its width evenly."""
        scaled = scaled_for_reading(ink, self.stretch)
        width = scaled.shape[1]
        padded = torch.from_numpy(np.pad(scaled, ((0, 0), (0, -width % _WIDTH_STEP))))
        with torch_defaults(), torch.no_grad():
            scores = self(padded.to(self.head.layer.weight)[None, None] / 255)
        frames: NDArray[np.float32] = scores[0, : round(width / COLUMNS_A_FRAME)].cpu().numpy()
        return frames

    def read(self, ink: Ink) -> str:
        """The characters that it sees, from left to right."""
        path = self.frames(ink).argmax(axis=1).tolist()
        reading = "".join(self.alphabet[index - 1] for index, _ in groupby(path) if index)
        return " ".join(reading.split())

    def error_rate(self, images: Images) -> float:
        """Edits over true characters, spaces included, for the images that have a text."""
        rows = [(ink, text) for ink, text in zip(images.inks, images.texts, strict=True) if text]
        truths = [reading_order(text) for _, text in rows]
        return character_error_rate([self.read(ink) for ink, _ in rows], truths)
