"""Choosing which texts and images to score, and drawing them."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from attrs import evolve, frozen

from glyphforge.core.images import Images
from glyphforge.evaluation.evidence import Evidence
from glyphforge.model.drawing import Model
from glyphforge.model.training_data import TrainingData
from glyphforge.support.console import progress

_MOST_TEXTS = 1000
_IMAGES_WANTED = 1000
_MOST_SAMPLES_A_TEXT = 200
_MOST_UNLABELLED = 256
# Of a text's real images, one in this many is scored. Judges may learn from the others.
_REAL_STRIDE = 5


@frozen
class References:
    """What generated images of `texts` are held against."""

    corpus: TrainingData
    texts: Sequence[str]
    count: int
    """How many images to draw of each source image, or where there is no source, of each text."""
    real: Images
    other_real: Images
    source: Images | None
    """Each is to be drawn in its style, or where that is None, in any."""

    def evidence(self, generated: Images, seed: int, device: torch.device) -> Evidence:
        return Evidence(
            self.corpus, generated, self.real, self.other_real, self.source, seed, device
        )


def _in_styles_of(real: Images, source: Images) -> Images:
    """For each real image, its source with its style."""
    rows, styled = source.rows_by_text(), Images(skipped=source.skipped)
    for text, style in zip(real.texts, real.styles, strict=True):
        if text in rows:
            styled.add(source.inks[rows[text][0]], text, style)
    return styled


def choose_references(corpus: TrainingData, texts: Sequence[str] = ()) -> References:
    """By default for the held-out texts, or where there are none, for trained ones."""
    pool = corpus.held_out_target if corpus.held_out else corpus.target
    source = corpus.held_out_source if corpus.held_out else corpus.source
    rows, count = pool.rows_by_text(), 1
    if source:
        source = evolve(source, styles=[None] * len(source))  # its writers are not the model's
    if texts := texts or corpus.held_out or list(rows)[:_MOST_TEXTS]:
        of_texts = [rows.get(text, []) for text in texts]
        source = None if source is None else source.first_of(texts)
        if max(map(len, of_texts)) > 1:
            count = min(math.ceil(_IMAGES_WANTED / len(texts)), _MOST_SAMPLES_A_TEXT)
        scored = [row for each in of_texts for row in each[::_REAL_STRIDE][:count]]
        if corpus.has_typefaces():
            learned = set(corpus.target.styles)  # a style may have held-out characters alone
            of_texts = [[row for row in each if pool.styles[row] in learned] for each in of_texts]
            # Each text starts at another of its fonts, so that all are scored alike.
            turned = (np.roll(each, -turn) for turn, each in enumerate(of_texts))
            scored = [int(row) for each in turned for row in each[:count]]
            if source:
                source, count = _in_styles_of(pool.select(scored), source), 1
    else:
        scored = list(range(len(pool))[::_REAL_STRIDE][:_MOST_UNLABELLED])
        source = None if source is None else source.select(range(len(source))[:_MOST_UNLABELLED])
    other_real = pool.select(sorted(set(range(len(pool))) - set(scored)))
    if corpus.held_out:
        other_real += corpus.target
    return References(corpus, texts, count, pool.select(scored), other_real, source)


def _generated(model: Model, wanted: References, seed: int) -> Images:
    source, count = wanted.source, wanted.count
    if source is None or (model.varies and wanted.texts):
        generated, results = Images(), [model.draw(wanted.texts, count=count, seed=seed)]
    else:
        generated = Images(skipped=dict(source.skipped))
        parts = source.by_style()
        results = [model.translate(p, count=count, seed=seed, style=s) for s, p in parts.items()]
    with progress("Drawing", count * len(wanted.texts if source is None else source)) as advance:
        for drawn in chain.from_iterable(results):
            advance()
            if drawn.ink is None:
                generated.skipped[drawn.text or "an image"] = drawn.reason or ""
            else:
                generated.add(drawn.ink, drawn.text, drawn.style)
    return generated


def gather_evidence(model: Model, corpus: TrainingData, seed: int = 0) -> Evidence:
    references = choose_references(corpus)
    return references.evidence(_generated(model, references, seed), seed, model.device)
