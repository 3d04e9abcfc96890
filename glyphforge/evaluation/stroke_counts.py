"""Scores for simple and for dense characters apart, since a mean hides how dense ones fare."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from glyphforge.core.recipe.schema import Recipe
from glyphforge.evaluation.evidence import Evidence
from glyphforge.evaluation.results import Evaluation, score
from glyphforge.text.strokes import stroke_names

BANDS = {"1-7": range(1, 8), "8-11": range(8, 12), "12+": range(12, 100)}


def scores_by_strokes(recipe: Recipe, evidence: Evidence) -> Iterator[tuple[str, Evaluation]]:
    """Each band of stroke counts that has generated hanzi, against the same control as all."""
    for name, band in BANDS.items():
        some = evidence.of_texts(partial(_is_in, band))
        if some.generated and some.real:
            yield name, score(Path(), None, recipe, some)


def _is_in(band: range, text: str | None) -> bool:
    return text is not None and len(text) == 1 and len(stroke_names(text)) in band
