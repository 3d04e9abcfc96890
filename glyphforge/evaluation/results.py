"""Applying a recipe's metrics to generated, real and control images."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from attrs import Factory, asdict, define, frozen

from glyphforge.core.images import Images
from glyphforge.core.interfaces import Metric
from glyphforge.core.recipe.schema import Recipe
from glyphforge.core.score import Fact, Score
from glyphforge.evaluation.evidence import Evidence
from glyphforge.support.console import by_reason, log
from glyphforge.support.devices import seed_torch
from glyphforge.support.errors import NotJudged, counted, some


@frozen
class OverSeeds:
    """Each metric over runs that differ in their seed alone."""

    seeds: list[int]
    """The training seeds of the runs."""
    mean: dict[str, float | None]
    """The mean of each metric."""
    spread: dict[str, float | None]
    """The sample standard deviation of each metric."""


@define
class Evaluation:
    """Each metric for the model, the real target and the control. None means not judged."""

    run: Path
    """The run, or the folder of images, that was scored."""
    step: int | None
    """How many steps the model has trained. None for a folder of images."""
    texts: int
    """How many distinct texts were scored."""
    held_out: bool
    """Whether those texts were kept out of training."""
    rows: dict[str, dict[str, float | None]] = Factory(dict)
    """The scores by row (`generated`, `real` or `control`), and then by metric."""
    notes: list[str] = Factory(list)
    """Warnings, and the reason for each metric that was not judged."""
    methods: dict[str, dict[str, dict[str, Any]]] = Factory(dict)
    """By row and metric: the weights, sample count, seed and so on behind each score."""
    target: str = ""
    """The name of the real data."""
    data: str = ""
    """A hash that is equal for evaluations against the same real images."""
    training_seed: int | None = None
    """The seed that the run trained with. None for a folder of images."""
    over_seeds: OverSeeds | None = None
    """The mean and spread, if runs with other seeds were scored together with this one."""
    by_strokes: dict[str, "Evaluation"] = Factory(dict)
    """If asked for, the scores of the hanzi in each band of stroke counts, such as `8-11`."""

    @property
    def metrics(self) -> dict[str, float | None]:
        """The scores of the generated images, by metric."""
        return self.rows.get("generated", {})

    @property
    def scope(self) -> str:
        """What was scored, in words such as "376 held-out texts"."""
        kind = "held-out " if self.held_out else "" if self.step is None else "trained "
        return counted(self.texts, f"{kind}text")

    def as_json(self) -> dict[str, Any]:
        """The object that `evaluate --json` prints."""
        references = {name: row for name, row in self.rows.items() if name != "generated"}
        facts = {"step": self.step, "texts": self.texts, "held_out": self.held_out}
        head = {"run": str(self.run), "metrics": self.metrics}
        seeds = {"over_seeds": asdict(self.over_seeds)} if self.over_seeds else {}
        bands = {
            name: {"texts": each.texts, **each.metrics} for name, each in self.by_strokes.items()
        }
        return {
            **head,
            **references,
            **seeds,
            **({"by_strokes": bands} if bands else {}),
            **facts,
            "notes": self.notes,
            "methods": self.methods,
        }

    def log(self) -> None:
        """Write the scores and the notes to glyphforge's logger."""
        for name, value in self.metrics.items():
            others = [f"{row} {shown(self.rows[row][name])}" for row in list(self.rows)[1:]]
            log.info("%s: %s (%s)", name, shown(value), ", ".join(others))
        for note in self.notes:
            log.warning("%s", note)


def shown(value: float | None, spread: float | None = None) -> str:
    if value is None:
        return "not judged"
    form = ".1e" if 0 < abs(value) < 0.001 else ".3f"  # Geometry Scores are tiny
    return f"{value:{form}}" + ("" if spread is None else f" ± {spread:{form}}")


def _poor_output(generated: Images) -> Iterator[str]:
    ink_shares = np.array([(ink > 127).mean() for ink in generated.inks])
    if (blank := (ink_shares == 0).mean()) > 0.1:
        yield f"{blank:.0%} of the generated images are blank."
    if (inverted := (ink_shares > 0.7).mean()) > 0.1:
        yield f"{inverted:.0%} of the generated images are inverted: mostly ink."
    firsts = [generated.inks[rows[0]] for rows in generated.rows_by_text().values()]
    distinct = {(ink[1::4, 1::4] > 127).tobytes() for ink in firsts}
    if len(firsts) > 1 and len(distinct) <= len(firsts) / 2:
        images = counted(len(distinct), "distinct image")
        yield f"The output has collapsed: {len(firsts)} texts give {images}."


def _judge(metric: Metric, images: Images, evidence: Evidence) -> Score | NotJudged:
    # Judges are seeded by themselves, so a score never depends on what ran before.
    with torch.random.fork_rng([evidence.device] if evidence.device.type == "cuda" else []):
        seed_torch(evidence.seed, evidence.device)
        try:
            value = metric.score(images, evidence)
        except NotJudged as reason:
            return reason
    facts: dict[str, Fact] = {"samples": len(images), "weights": None, "seed": evidence.seed}
    return Score(value, **facts | (value.facts if isinstance(value, Score) else {}))


def score(run: Path, step: int | None, recipe: Recipe, evidence: Evidence) -> Evaluation:
    generated, corpus = evidence.generated, evidence.corpus
    texts, held_out = len(generated.rows_by_text()), bool(corpus.held_out)
    evaluation = Evaluation(run, step, texts, held_out, target=corpus.names["target"])
    left_out = "Not scored" if step is None else "Not generated"
    for reason, missed in by_reason(generated.skipped).items():
        evaluation.notes.append(f"{left_out} ({some(missed)}): {reason}.")
    if not generated:
        return evaluation
    evaluation.notes += _poor_output(generated)
    for row, images in evidence.rows().items():
        values, methods = (
            evaluation.rows.setdefault(row, {}),
            evaluation.methods.setdefault(row, {}),
        )
        memo = evidence if row == "generated" else evidence.shared
        for name, metric in recipe.metrics.items():
            key = row, repr(metric.table()), len(generated)
            result = memo.cached(key, partial(_judge, metric.options, images, evidence))
            if isinstance(result, Score):
                values[name], methods[name] = round(result, 7), result.facts
            else:
                values[name] = None
                if row == "generated":
                    evaluation.notes.append(f"{name} is not judged: {result}.")
    return evaluation
