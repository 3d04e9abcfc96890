"""Turning source glyphs into finished outlines with a trained model."""

from collections.abc import Sequence

import numpy as np
import torch
from attrs import frozen

from glyphforge.apps.fonts.completion.choosing import canonical
from glyphforge.apps.fonts.completion.drawings import TRACED_SIZE
from glyphforge.apps.fonts.completion.rendering import Box, drawn, resized
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.apps.fonts.tracing.polishing import Polish
from glyphforge.apps.fonts.tracing.trace import trace
from glyphforge.core.frames import Ink
from glyphforge.core.images import to_image, to_ink
from glyphforge.evaluation.strokes.faults import COMPARED_SIZE
from glyphforge.model.drawing import Model
from glyphforge.model.networks import Request, tokenize_all
from glyphforge.reading.fonts.font import Font
from glyphforge.support.console import progress

_BATCH = 8
_SAMPLE = 64
_SPECK = 0.022  # of the frame's side: well under any dot, and above the model's slips
_EDGE_LEVELS = range(64, 192)


@frozen
class Traced:
    outline: Outline
    layout: Ink
    """The source as the model laid it out, before restyling: where each stroke should be."""


class GlyphTracer:
    """A model, set to the stroke weight and the squareness of the glyphs that it `learned`."""

    def __init__(self, model: Model, sources: Sources, learned: Font, box: Box) -> None:
        self.model, self.sources, self.box = model, sources, box
        name = model.recipe.generator.options.encoder
        self.encoder = model.recipe.encoders[name].options if name else None
        shared = [c for c in learned.letters if not (sources.main.lacks(c) or learned.lacks(c))]
        sample = shared[:: len(shared) // _SAMPLE + 1]
        real = drawn(learned, sample, TRACED_SIZE)
        self.polish = Polish.like(real)
        self.edge_level = 128
        if sample:
            painted = np.concatenate([self._paint(batch)[0] for batch in _batches(sample)])
            self.edge_level = edge_level_for(painted, real)

    @torch.no_grad()
    def _paint(self, characters: Sequence[str]) -> tuple[Ink, Ink]:
        """The model's images, and the layouts that it painted them on."""
        model, context = self.model, self.model.context
        options = model.recipe.generator.options
        factor = max(1, TRACED_SIZE // context.size) if options.enlarges else 1
        # Convolutions round differently at other batch sizes, so every batch is full.
        full = [*characters, *[characters[0]] * (_BATCH - len(characters))]
        sources = self.sources.drawn(full, factor * context.size, model.frame.placement)
        image = to_image(torch.from_numpy(sources).to(model.device), context.channels)
        texts = list(map(canonical, full))
        tokens = (
            tokenize_all(self.encoder, texts, context)[0].to(model.device) if self.encoder else None
        )
        style = torch.zeros(_BATCH, dtype=torch.long, device=model.device)
        noise = torch.zeros(_BATCH, context.noise_size, device=model.device)
        output = model.generator(Request(image=image, tokens=tokens, style=style, noise=noise))
        painted, layout = (
            to_ink(each)[: len(characters)]
            for each in (output.image, output.extras.get("warped", image))
        )
        return resized(painted, TRACED_SIZE), resized(layout, COMPARED_SIZE)

    def without_code(self, characters: Sequence[str]) -> dict[str, str]:
        """The reason for each character that a generator which needs a code cannot draw."""
        if not (self.encoder and characters):
            return {}
        texts = list(map(canonical, characters))
        reasons = tokenize_all(self.encoder, texts, self.model.context)[1]
        return {c: reasons[canonical(c)] for c in characters if canonical(c) in reasons}

    def layouts(self, characters: Sequence[str]) -> list[Ink]:
        """Each character's `Traced.layout`, without the wait for tracing."""
        return [layout for batch in _batches(characters) for layout in self._paint(batch)[1]]

    def ink(self, characters: Sequence[str]) -> dict[str, Traced]:
        """Each character's outline depends on that character alone."""
        inked = {}
        with progress("Generating", len(characters)) as advance:
            for batch in _batches(characters):
                for character, painted, layout in zip(batch, *self._paint(batch), strict=True):
                    weighted = np.clip(painted.astype(np.int16) + 128 - self.edge_level, 0, 255)
                    outline = trace(weighted.astype(np.uint8), self.box, _SPECK, self.polish)
                    inked[character] = Traced(outline, layout)
                    advance()
        return inked


def edge_level_for(painted: Ink, real: Ink) -> int:
    """The grey at which the soft edges of `painted` enclose as much ink as `real` has."""
    at_least = np.bincount(painted.ravel(), minlength=256)[::-1].cumsum()[::-1]
    wanted = real.sum() / 255
    return min(_EDGE_LEVELS, key=lambda level: abs(at_least[level] - wanted))


def _batches(characters: Sequence[str]) -> list[Sequence[str]]:
    return [characters[start : start + _BATCH] for start in range(0, len(characters), _BATCH)]
