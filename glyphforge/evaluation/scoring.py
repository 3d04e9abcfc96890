"""`glyphforge evaluate`: a recipe's metrics on held-out texts."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from attrs import Factory, define

from glyphforge.console import by_reason, log
from glyphforge.corpus import load_corpus
from glyphforge.errors import GlyphforgeError, NotJudged, counted, some
from glyphforge.evaluation.evidence import Evidence
from glyphforge.evaluation.gathering import gather_evidence
from glyphforge.generation.saved import model_file, open_model, saved_recipe
from glyphforge.images import Images
from glyphforge.recipe.schema import Recipe
from glyphforge.storage import load_header


@define
class Evaluation:
    """Each metric for the model, the real target and the control. None means not judged."""

    run: Path
    step: int
    texts: int
    held_out: bool
    rows: dict[str, dict[str, float | None]] = Factory(dict)
    notes: list[str] = Factory(list)

    @property
    def metrics(self) -> dict[str, float | None]:
        return self.rows.get("generated", {})

    @property
    def scope(self) -> str:
        return counted(self.texts, "held-out text" if self.held_out else "trained text")

    def as_json(self) -> dict[str, Any]:
        references = {name: row for name, row in self.rows.items() if name != "generated"}
        facts = {"step": self.step, "texts": self.texts, "held_out": self.held_out}
        head = {"run": str(self.run), "metrics": self.metrics}
        return {**head, **references, **facts, "notes": self.notes}

    def log(self) -> None:
        for name, value in self.metrics.items():
            others = [f"{row} {shown(self.rows[row][name])}" for row in list(self.rows)[1:]]
            log.info("%s: %s (%s)", name, shown(value), ", ".join(others))
        for note in self.notes:
            log.warning("%s", note)


def shown(value: float | None) -> str:
    return "not judged" if value is None else f"{value:.3f}"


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


def score(run: Path, step: int, recipe: Recipe, evidence: Evidence) -> Evaluation:
    generated = evidence.generated
    held_out = bool(evidence.corpus.held_out)
    evaluation = Evaluation(run, step, len(generated.rows_by_text()), held_out)
    for reason, texts in by_reason(generated.skipped).items():
        evaluation.notes.append(f"Not generated ({some(texts)}): {reason}.")
    if not generated:
        return evaluation
    evaluation.notes += _poor_output(generated)
    for row, images in evidence.rows().items():
        values = evaluation.rows[row] = {}
        for name, metric in recipe.metrics.items():
            try:
                # Judges are seeded by themselves, so a score never depends on what ran before.
                with torch.random.fork_rng([]):
                    torch.default_generator.manual_seed(0)
                    values[name] = round(float(metric.options.score(images, evidence)), 5)
            except NotJudged as reason:
                values[name] = None
                if row == "generated":
                    evaluation.notes.append(f"{name} is not judged: {reason}.")
    return evaluation


def evaluate(
    run: str | Path,
    *,
    source: str | Path | None = None,
    target: str | Path | None = None,
    device: str = "auto",
    allow_import: Collection[str] = (),
) -> Evaluation:
    """Score a run by its recipe's metrics. `source` and `target` name data that has moved."""
    file = model_file(run)
    header = load_header(file)
    datasets = {"source": source, "target": target}
    recipe = saved_recipe(file, header, datasets, allow_import, with_metrics=True)
    model = open_model(file, header, recipe, device)
    try:
        corpus = load_corpus(recipe)
    except GlyphforgeError as error:
        hint = "If the run's data has moved, name it with --source or --target."
        raise GlyphforgeError(f"{error} {hint}") from error
    if corpus.fingerprint() != header["data"]:
        raise GlyphforgeError(
            f"The data of {run} has changed since it trained, so its held-out texts may have too. "
            "Name the original with --source or --target."
        )
    return score(Path(run), header["step"], recipe, gather_evidence(model, corpus))
