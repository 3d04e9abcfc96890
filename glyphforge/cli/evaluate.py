"""`glyphforge evaluate`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

import glyphforge
from glyphforge.cli.options import (
    AllowImport,
    Device,
    FolderRecipe,
    Json,
    Runs,
    Source,
    Target,
    print_json,
    print_rows,
)
from glyphforge.support.console import log

if TYPE_CHECKING:
    from glyphforge.evaluation.results import Evaluation


def _rows(results: Sequence[Evaluation]) -> Iterator[list[str]]:
    """A table for results on one data: the runs, the means over seeds, then the references."""
    from glyphforge.evaluation.results import shown

    names = list(dict.fromkeys(name for result in results for name in result.metrics))
    yield ["", "step", *names]
    for result in results:
        values = [shown(result.metrics[n]) if n in result.metrics else "" for n in names]
        yield [str(result.run), "" if result.step is None else f"{result.step:,}", *values]
        for band, each in result.by_strokes.items():
            values = [shown(each.metrics[n]) if n in each.metrics else "" for n in names]
            yield [f"  {band} strokes ({each.texts:,})", "", *values]
    for index, result in enumerate(results):
        seeds = result.over_seeds
        if seeds and not any(earlier.over_seeds is seeds for earlier in results[:index]):
            values = [
                shown(seeds.mean[n], seeds.spread[n]) if n in seeds.mean else "" for n in names
            ]
            yield [f"{len(seeds.seeds)} seeds like {result.run}", "", *values]
    for row in ("real", "control"):
        known = {n: v for result in results[::-1] for n, v in result.rows.get(row, {}).items()}
        if known:
            yield [row, "", *(shown(known[name]) if name in known else "" for name in names)]


def evaluate(
    runs: Runs,
    as_json: Json = False,
    metric: Annotated[
        list[str] | None,
        Option(help='One more metric: a name such as fid, or NAME={use="fid", samples=500}.'),
    ] = None,
    by_strokes: Annotated[
        bool, Option("--by-strokes", help="Also score hanzi of 1-7, 8-11 and more strokes apart.")
    ] = False,
    source: Source = None,
    target: Target = None,
    recipe: FolderRecipe = None,
    seed: Annotated[int, Option(help="The seed of the samples and the judges.")] = 0,
    device: Device = "auto",
    allow_import: AllowImport = None,
) -> None:
    """Score runs and image folders side by side, beside the real target and the control."""
    from glyphforge.core.recipe.loading import parse_setting
    from glyphforge.evaluation.comparing import metric_table

    results = glyphforge.compare(
        runs,
        source=source,
        target=target,
        metrics=dict(parse_setting(m) if "=" in m else metric_table(m) for m in metric or ()),
        by_strokes=by_strokes,
        recipe=recipe,
        seed=seed,
        device=device,
        allow_import=allow_import or (),
    )
    for note in dict.fromkeys(note for result in results for note in result.notes):
        log.warning("%s: %s", ", ".join(str(r.run) for r in results if note in r.notes), note)
    if as_json:
        print_json([result.as_json() for result in results])
        return
    for index, data in enumerate(dict.fromkeys(result.data for result in results)):
        alike = [result for result in results if result.data == data]
        widest = max(alike, key=lambda result: result.texts)
        print("\n" * bool(index) + f"On {widest.scope}, against {widest.target}:")
        print_rows(_rows(alike))
