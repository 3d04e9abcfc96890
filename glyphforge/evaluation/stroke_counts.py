"""Scores for simple and for dense characters apart, since a mean hides how dense ones fare."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from glyphforge.core.images import Images
from glyphforge.core.recipe.schema import Recipe
from glyphforge.evaluation.evidence import Evidence
from glyphforge.evaluation.results import Evaluation, score
from glyphforge.text.strokes import stroke_names

BANDS = {"1-7": range(1, 8), "8-11": range(8, 12), "12+": range(12, 100)}


def scores_by_strokes(recipe: Recipe, evidence: Evidence) -> Iterator[tuple[str, Evaluation]]:
    """Each band of stroke counts that has generated hanzi, against the same control as all."""

    def within(images: Images, band: range) -> Images:
        counts = (
            len(stroke_names(text)) if text and len(text) == 1 else 0 for text in images.texts
        )
        return images.select(row for row, count in enumerate(counts) if count in band)

    for name, band in BANDS.items():
        generated, real = within(evidence.generated, band), within(evidence.real, band)
        if generated and real:
            source = evidence.source and within(evidence.source, band)
            some = Evidence(
                evidence.corpus,
                generated,
                real,
                evidence.other_real,
                source,
                evidence.seed,
                evidence.device,
            )
            if control := evidence.control:
                some.shared.cached("control", partial(within, control, band))
            yield name, score(Path(), None, recipe, some)
