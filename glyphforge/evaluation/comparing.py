"""`glyphforge evaluate`: runs and folders side by side."""

import statistics
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from attrs import evolve

from glyphforge.core.images import fingerprint
from glyphforge.core.recipe.loading import checked_metrics
from glyphforge.evaluation.contenders import open_contenders
from glyphforge.evaluation.results import Evaluation, OverSeeds, score
from glyphforge.evaluation.stroke_counts import scores_by_strokes
from glyphforge.support.memo import Memo
from glyphforge.support.public_functions import public_function

Metrics = Collection[str] | Mapping[str, object]
"""Components' names, or a table like a recipe's `[metrics]`."""


def metric_table(name: str) -> tuple[str, object]:
    return name.replace("-", "_"), {"use": name}


def mean_and_spread(values: Iterable[float | None]) -> tuple[float | None, float | None]:
    """The spread is the sample standard deviation. One value that is not judged spoils both."""
    given = list(values)
    if len(judged := [value for value in given if value is not None]) < len(given):
        return None, None
    spread = statistics.stdev(judged) if len(judged) > 1 else None
    return statistics.fmean(judged), spread


def _summarise(repeats: Sequence[Evaluation]) -> None:
    by_seed = {each.training_seed or 0: each.metrics for each in repeats}
    if len(by_seed) > 1:
        names = dict.fromkeys(name for metrics in by_seed.values() for name in metrics)
        both = {n: mean_and_spread(each.get(n) for each in by_seed.values()) for n in names}
        means, spreads = ({name: pair[at] for name, pair in both.items()} for at in (0, 1))
        summary = OverSeeds(sorted(by_seed), means, spreads)
        for each in repeats:
            each.over_seeds = summary


@public_function
def compare(
    runs: Sequence[str | Path],
    *,
    source: str | Path | None = None,
    target: str | Path | None = None,
    metrics: Metrics = (),
    recipe: str | Path | None = None,
    by_strokes: bool = False,
    seed: int = 0,
    device: str = "auto",
    allow_import: Collection[str] = (),
) -> list[Evaluation]:
    """Score runs, and folders of labelled images, by their recipe's metrics and by `metrics`.

    A folder is scored as the first run is. With no run it is scored against `target`, in the frame
    and by the metrics of `recipe`. For a run, `source` and `target` name data that has moved.
    `seed` is that of the samples and the judges. `by_strokes` also scores hanzi by stroke count.
    """
    tables = metrics if isinstance(metrics, Mapping) else dict(map(metric_table, metrics))
    added = checked_metrics(tables)
    contenders = open_contenders(
        runs,
        source=source,
        target=target,
        recipe=recipe,
        seed=seed,
        device=device,
        allow_import=allow_import,
    )
    results, shared, repeats = [], dict[str, Memo](), dict[str, list[Evaluation]]()
    for contender in contenders:
        evidence, corpus = contender.evidence, contender.evidence.corpus
        sides = evidence.real, evidence.other_real, evidence.source, corpus.source
        data = fingerprint(side for side in sides if side)
        evidence.shared = shared.setdefault(f"{data} {corpus.recipe.context().width}", Memo())
        with_added = evolve(corpus.recipe, metrics=corpus.recipe.metrics | added)
        results.append(result := score(contender.path, contender.step, with_added, evidence))
        result.data, result.training_seed = data[:16], contender.training_seed
        result.notes += contender.notes
        if contender.training:
            repeats.setdefault(f"{data} {contender.training}", []).append(result)
        if by_strokes:
            result.by_strokes = dict(scores_by_strokes(with_added, evidence))
    for group in repeats.values():
        _summarise(group)
    return results


def evaluate(
    run: str | Path,
    *,
    source: str | Path | None = None,
    target: str | Path | None = None,
    metrics: Metrics = (),
    recipe: str | Path | None = None,
    by_strokes: bool = False,
    seed: int = 0,
    device: str = "auto",
    allow_import: Collection[str] = (),
) -> Evaluation:
    """As `compare`, for one run or one folder."""
    return compare(
        [run],
        source=source,
        target=target,
        metrics=metrics,
        by_strokes=by_strokes,
        recipe=recipe,
        seed=seed,
        device=device,
        allow_import=allow_import,
    )[0]
