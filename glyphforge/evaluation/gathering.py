"""Choosing which texts and images to score, and drawing them."""

import math

from glyphforge.console import progress
from glyphforge.corpus import Corpus
from glyphforge.evaluation.evidence import Evidence
from glyphforge.generation.model import Model
from glyphforge.images import Images

_MOST_TEXTS = 1000
_IMAGES_WANTED = 1000
_MOST_SAMPLES_A_TEXT = 200
_MOST_UNLABELLED = 256
# Of a text's real images, one in this many is scored. Judges may learn from the others.
_REAL_STRIDE = 5


def _generated(model: Model, texts: list[str], source: Images | None, count: int) -> Images:
    if source is None:
        generated, results = Images(), model.draw(texts, count=count)
    else:
        generated = Images(skipped=dict(source.skipped))
        results = model.translate(source, count=count)
    with progress("Drawing", count * len(texts if source is None else source)) as advance:
        for drawn in results:
            advance()
            if drawn.ink is None:
                generated.skipped[drawn.text or "an image"] = drawn.reason or ""
            else:
                generated.add(drawn.ink, drawn.text, drawn.style)
    return generated


def gather_evidence(model: Model, corpus: Corpus) -> Evidence:
    """Draw the held-out texts, or where there are none, fresh samples of trained ones."""
    pool = corpus.held_out_target if corpus.held_out else corpus.target
    source = corpus.held_out_source if corpus.held_out else corpus.source
    rows, count = pool.rows_by_text(), 1
    if texts := corpus.held_out or list(rows)[:_MOST_TEXTS]:
        if any(len(rows.get(text, ())) > 1 for text in texts):
            count = min(math.ceil(_IMAGES_WANTED / len(texts)), _MOST_SAMPLES_A_TEXT)
        scored = [row for text in texts for row in rows.get(text, [])[::_REAL_STRIDE][:count]]
        source = None if source is None else source.first_of(texts)
    else:
        scored = list(range(len(pool))[::_REAL_STRIDE][:_MOST_UNLABELLED])
        source = None if source is None else source.select(range(len(source))[:_MOST_UNLABELLED])
    other_real = pool.select(sorted(set(range(len(pool))) - set(scored)))
    if corpus.held_out:
        other_real += corpus.target
    generated = _generated(model, texts, source, count)
    return Evidence(corpus, generated, pool.select(scored), other_real, source)
