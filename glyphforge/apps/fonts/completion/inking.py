"""Turning source glyphs into finished outlines with a trained model."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from glyphforge.apps.fonts.completion.choosing import canonical
from glyphforge.apps.fonts.completion.drawings import TRACED_SIZE
from glyphforge.apps.fonts.completion.rendering import Box, drawn, resized
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.parts.framing import SIDE
from glyphforge.apps.fonts.parts.registration import Layout
from glyphforge.apps.fonts.parts.shape import Points
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.apps.fonts.tracing.polishing import Polish
from glyphforge.apps.fonts.tracing.trace import trace
from glyphforge.core.frames import Ink
from glyphforge.core.images import to_ink
from glyphforge.core.interfaces import Output
from glyphforge.evaluation.strokes.faults import COMPARED_SIZE
from glyphforge.model.drawing import Model
from glyphforge.model.inference import Job, infer
from glyphforge.model.networks import tokenize_all
from glyphforge.reading.fonts.font import Font
from glyphforge.support.cores import on_all_cores

_BATCH = 8
_SAMPLE = 64
_SPECK = 0.022  # of the frame's side: well under any dot, and above the model's slips
_EDGE_LEVELS = range(64, 192)


class GlyphTracer:
    """A model, set to the stroke weight and the squareness of the glyphs that it `learned`."""

    def __init__(self, model: Model, sources: Sources, learned: Font, box: Box) -> None:
        self.model, self.sources, self.box = model, sources, box
        name = model.recipe.generator.options.encoder
        self.encoder = model.recipe.encoders[name].options if name else None
        shared = [c for c in learned.letters if not (sources.main.lacks(c) or learned.lacks(c))]
        sample = shared[:: len(shared) // _SAMPLE + 1]
        real = drawn(learned, sample, TRACED_SIZE)
        self.trace = partial(trace, box=box, speck=_SPECK, polish=Polish.like(real))
        self.edge_level = 128
        if sample:
            painted = np.concatenate([self._paint(batch)[0] for batch in _batches(sample)])
            self.edge_level = edge_level_for(painted, real)

    def _run(self, characters: Sequence[str], size: int) -> tuple[Ink, Output]:
        """The source images of one batch, and the model's answer to them."""
        model, context = self.model, self.model.context
        sources = self.sources.drawn(characters, size, model.frame.placement)
        texts, noise = list(map(canonical, characters)), np.zeros(context.noise_size, np.float32)
        tokens = tokenize_all(self.encoder, texts, context)[0].tolist() if self.encoder else None
        jobs = [Job(ink, tokens and tokens[row], 0, noise) for row, ink in enumerate(sources)]
        (output,) = infer(model.generator, jobs, size, _BATCH, context, model.device)
        return sources, output

    def _paint(self, characters: Sequence[str]) -> tuple[Ink, Ink]:
        """The model's images, and the layouts that it painted them on."""
        size, options = self.model.context.size, self.model.recipe.generator.options
        factor = max(1, TRACED_SIZE // size) if options.enlarges else 1
        sources, output = self._run(characters, factor * size)
        painted = to_ink(output.image)
        layout = to_ink(output.extras["warped"]) if "warped" in output.extras else sources
        return resized(painted, TRACED_SIZE), resized(layout, COMPARED_SIZE)

    def without_code(self, characters: Sequence[str]) -> dict[str, str]:
        """The reason for each character that a generator which needs a code cannot draw."""
        if not (self.encoder and characters):
            return {}
        texts = list(map(canonical, characters))
        reasons = tokenize_all(self.encoder, texts, self.model.context)[1]
        return {c: reasons[canonical(c)] for c in characters if canonical(c) in reasons}

    def layouts(self, characters: Sequence[str]) -> list[Ink]:
        """The sources as the model lays them out before restyling: where each stroke should be."""
        return [layout for batch in _batches(characters) for layout in self._paint(batch)[1]]

    def moves(self, characters: Sequence[str]) -> dict[str, Layout]:
        """Where the model puts the points of each source glyph."""
        flows: list[Points | None] = []
        for batch in _batches(characters):
            flow = self._run(batch, self.model.context.size)[1].extras.get("flow")
            if flow is None:
                flows += [None] * len(batch)
            else:
                shares = flow.cpu().numpy() / flow.shape[-1]  # It comes in cells, with y downwards.
                flows += list(SIDE * (shares[:, 0] - 1j * shares[:, 1]))
        placement = self.model.frame.placement
        return {c: Layout(placement, flow) for c, flow in zip(characters, flows, strict=True)}

    def painted(self, characters: Sequence[str], layouts: dict[str, Ink]) -> Iterator[Ink]:
        """The images for `trace`. Each depends on its character alone.

        `layouts` gets what `self.layouts` would give for them.
        """
        for batch in _batches(characters):
            images, laid_out = self._paint(batch)
            layouts |= zip(batch, laid_out, strict=True)
            yield from np.clip(images.astype(np.int16) + 128 - self.edge_level, 0, 255).astype(
                np.uint8
            )

    def outlines(
        self, characters: Sequence[str], layouts: dict[str, Ink] | None = None
    ) -> Iterator[Outline]:
        painted = self.painted(characters, {} if layouts is None else layouts)
        return on_all_cores(self.trace, painted, len(characters))


def edge_level_for(painted: Ink, real: Ink) -> int:
    """The grey at which the soft edges of `painted` enclose as much ink as `real` has."""
    at_least = np.bincount(painted.ravel(), minlength=256)[::-1].cumsum()[::-1]
    wanted = real.sum() / 255
    return min(_EDGE_LEVELS, key=lambda level: abs(at_least[level] - wanted))


def _batches(characters: Sequence[str]) -> list[Sequence[str]]:
    return [characters[start : start + _BATCH] for start in range(0, len(characters), _BATCH)]
