"""Running a generator over many requests, so that no image depends on its neighbours."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from attrs import frozen
from numpy.typing import NDArray

from glyphforge.core.frames import Frame, Ink, canvas
from glyphforge.core.images import to_image, to_ink
from glyphforge.core.interfaces import Context, Output
from glyphforge.model.networks import ConditionedGenerator, Request, pad_tokens
from glyphforge.support.public_functions import torch_defaults

_PIXELS_A_BATCH = {"cpu": 2**15, "cuda": 2**20, "mps": 2**18}
_WIDTH_STEP = 32
FAINT = 24


@frozen
class Job:
    source: Ink | None
    tokens: Sequence[int] | None
    style: int
    noise: NDArray[np.float32]


def _canvas_width(job: Job, frame: Frame, context: Context) -> int:
    if not frame.unit.has_natural_width or job.source is None:
        return context.width
    # Room at both ends, for a generator that slants or stretches the word.
    needed: int = job.source.shape[1] + frame.size // 2
    return math.ceil(needed / _WIDTH_STEP) * _WIDTH_STEP


def _trimmed(ink: Ink, margin: int) -> Ink:
    columns = np.flatnonzero(ink.max(axis=0) > FAINT)
    if not columns.size:
        return ink
    return ink[:, max(0, columns[0] - margin) : columns[-1] + margin + 1]


def _request(jobs: Sequence[Job], width: int, context: Context, device: torch.device) -> Request:
    sources = [job.source for job in jobs if job.source is not None]
    tokens = [job.tokens for job in jobs if job.tokens is not None]
    image = torch.from_numpy(canvas(sources, width)).to(device) if sources else None
    return Request(
        image=None if image is None else to_image(image, context.channels),
        tokens=pad_tokens(tokens).to(device) if tokens else None,
        style=torch.tensor([job.style for job in jobs], device=device),
        noise=torch.from_numpy(np.stack([job.noise for job in jobs])).to(device),
    )


def infer(
    generator: ConditionedGenerator,
    jobs: Sequence[Job],
    width: int,
    batch_size: int,
    context: Context,
    device: torch.device,
) -> Iterator[Output]:
    """The generator's answer to each batch of the jobs, on a canvas of this width."""
    for start in range(0, len(jobs), batch_size):
        batch = list(jobs[start : start + batch_size])
        # Convolutions round differently at other batch sizes, so every batch is full.
        full = batch + batch[:1] * (batch_size - len(batch))
        with torch_defaults(), torch.no_grad():
            output: Output = generator(_request(full, width, context, device))
        extras = {name: extra[: len(batch)] for name, extra in output.extras.items() if extra.ndim}
        yield Output(output.image[: len(batch)], extras)


def run_jobs(
    generator: ConditionedGenerator,
    jobs: Sequence[Job],
    context: Context,
    frame: Frame,
    device: torch.device,
) -> list[Ink]:
    """One image a job, in order."""
    by_width: dict[int, list[int]] = {}
    for index, job in enumerate(jobs):
        by_width.setdefault(_canvas_width(job, frame, context), []).append(index)
    inks: dict[int, Ink] = {}
    for width, indices in by_width.items():
        size = max(1, _PIXELS_A_BATCH[device.type] // (width * frame.size))
        outputs = infer(generator, [jobs[i] for i in indices], width, size, context, device)
        inks.update(zip(indices, (ink for o in outputs for ink in to_ink(o.image)), strict=True))
    ordered = [inks[index] for index in range(len(jobs))]
    return (
        [_trimmed(ink, frame.margin) for ink in ordered]
        if frame.unit.has_natural_width
        else ordered
    )
