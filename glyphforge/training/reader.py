"""Training a reader of lines, with classical augmentation."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from glyphforge.core.frames import Ink
from glyphforge.core.images import Images
from glyphforge.model.hand.reader import (
    COLUMNS_A_FRAME,
    HEIGHT,
    MOST_STRETCHED,
    LineReader,
    ctc_loss,
    scaled_for_reading,
)
from glyphforge.support.console import progress
from glyphforge.support.devices import choose_precision, seed_torch
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.public_functions import torch_defaults
from glyphforge.text.letters import reading_order

_BATCH = 6
_COLUMNS_A_CHARACTER = 11
_GAP = 8
_WIDTH_STEP = 256
_KNOT_SPACING = 12
_WIDE_CONTEXT = (1, 2)

Line = tuple[Ink, list[int]]


def _labelled(images: Images) -> list[tuple[Ink, str]]:
    pairs = zip(images.inks, images.texts, strict=True)
    return [(ink, label) for ink, text in pairs if (label := reading_order(text or ""))]


def _shuffled_forever(lines: Sequence[Line], rng: np.random.Generator) -> Iterator[Line]:
    while True:
        yield from (lines[row] for row in rng.permutation(len(lines)))


def _augmented_strip(
    lines: Sequence[Line], rng: np.random.Generator
) -> tuple[Tensor, NDArray[np.int64]]:
    """The lines side by side, which wastes no time on padding, and each one's count of frames.

    Each has its own width, slant, tilt, height, pen and darkness, and an elastic wobble.
    """
    inks = [np.pad(ink, ((0, 0), (_GAP // 2, _GAP // 2))) for ink, _ in lines]
    widths = np.array([ink.shape[1] for ink in inks])
    frames = np.ceil(widths * np.exp(rng.uniform(-0.2, 0.2, len(inks))) / COLUMNS_A_FRAME)
    columns = COLUMNS_A_FRAME * frames.astype(np.int64)
    spare = -columns.sum() % _WIDTH_STEP
    total = int(columns.sum() + spare)
    # For each column of the strip, where it lies among the lines as they were given.
    x = np.interp(
        np.arange(total) + 0.5,
        np.r_[0, columns.cumsum(), total + 1],
        np.r_[0, widths.cumsum(), 1e5],
    )
    each = np.repeat(rng.uniform(-1, 1, (6, len(inks) + 1)), [*columns, spare], axis=1)
    along = np.concatenate([np.linspace(-1, 1, count) for count in (*columns, spare)])
    slant, tallness, shift, tilt, pen, darkness = torch.from_numpy(each).float()
    y = torch.arange(HEIGHT)[:, None] + 0.5 - HEIGHT / 2
    knots = torch.from_numpy(rng.normal(0, 0.9, (1, 2, 4, total // _KNOT_SPACING))).float()
    wobble = functional.interpolate(knots, (HEIGHT, total), mode="bilinear")[0]
    from_x = torch.from_numpy(x).float() + 0.3 * slant * y + wobble[0]
    from_y = y * (1.03 + 0.13 * tallness) + 1.5 * (shift + tilt * torch.from_numpy(along).float())
    grid = torch.stack([from_x * (2 / widths.sum()) - 1, (from_y + wobble[1]) * (2 / HEIGHT)], 2)
    given = torch.from_numpy(np.hstack(inks))[None, None] / 255
    ink = functional.grid_sample(given, grid[None], align_corners=False)
    # Strokes have soft edges, so a higher threshold thins them and a lower one thickens them.
    thinner, thicker = 0.3 * (-pen).relu(), 1 + 1.2 * pen.relu()
    ink = ((ink - thinner) * (thicker / (1 - thinner))).clamp(0, 1) * (0.95 + 0.25 * darkness)
    return ink, columns // COLUMNS_A_FRAME


def _fit(reader: LineReader, sets: Sequence[Sequence[Line]], steps: int, seed: int) -> None:
    device, rng = reader.head.layer.weight.device, np.random.default_rng(seed)
    streams = [_shuffled_forever(lines, rng) for lines in sets]
    optimizer = torch.optim.AdamW(reader.parameters(), 4e-3, (0.9, 0.98), 1e-8, 0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(1, (step + 1) / (0.05 * steps), 1.6 * (1 - step / steps))
    )
    in_bf16 = choose_precision("auto", device) == "bf16"
    with progress("Training a reader", steps) as advance:
        for _ in range(steps):
            lines = [next(streams[row % len(streams)]) for row in range(_BATCH)]
            strip, frames = _augmented_strip(lines, rng)
            with torch.autocast(device.type, torch.bfloat16, enabled=in_bf16):
                scores = reader(strip.to(device))[0]
            optimizer.zero_grad()
            by_line = scores[: frames.sum()].split(frames.tolist())
            ctc_loss(by_line, [label for _, label in lines]).backward()
            nn.utils.clip_grad_norm_(reader.parameters(), 1.0, foreach=True)
            optimizer.step()
            schedule.step()
            advance()


def train_reader(
    real: Images,
    steps: int,
    *,
    added: Images | None = None,
    seed: int = 0,
    device: torch.device | None = None,
    dilations: Sequence[int] = _WIDE_CONTEXT,
) -> LineReader:
    """Train a new reader on labelled words or lines, with affine, elastic and pen augmentation.

    With `added` images, half of each batch is real. Each of the `dilations` is a layer that looks
    so many frames to either side, where a character has about two frames.
    """
    device = device or torch.device("cpu")
    sets = [_labelled(real), *filter(None, [_labelled(added or Images())])]
    if not sets[0]:
        raise GlyphforgeError("A reader needs images with transcripts to learn from.")
    paces = [scaled_for_reading(ink, 1).shape[1] / len(label) for ink, label in sets[0]]
    stretch = round(float(np.clip(_COLUMNS_A_CHARACTER / np.median(paces), 0.5, MOST_STRETCHED)), 2)
    alphabet = "".join(sorted({each for lines in sets for _, label in lines for each in label}))
    with torch_defaults(), torch.random.fork_rng([device] if device.type == "cuda" else []):
        seed_torch(seed, device)
        reader = LineReader(alphabet, stretch, dilations).to(device)
        prepared = [
            [(scaled_for_reading(i, stretch), [reader.classes[c] for c in t]) for i, t in lines]
            for lines in sets
        ]
        _fit(reader, prepared, steps, seed)
    return reader.requires_grad_(False).eval()
