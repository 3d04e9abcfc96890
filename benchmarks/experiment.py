"""What the papers' four experiments share: options, resumable work and Markdown tables."""

import argparse
import json
import multiprocessing
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import torch
from attrs import Factory, frozen
from glyphforge_builtin import metrics as builtin_metrics

import glyphforge
from glyphforge import evaluation
from glyphforge.evaluation.comparing import Metrics, mean_and_spread
from glyphforge.reading.cache import code_version, digest
from glyphforge.support.devices import choose_device, describe_device
from glyphforge.support.files import write_text

T = TypeVar("T")
Result = dict[str, Any]


@frozen
class Training:
    """One `glyphforge run`."""

    recipe: str
    folder: Path
    seed: int = 0
    source: str | Path | None = None
    target: str | Path | None = None
    settings: Mapping[str, object] = Factory(dict)

    def __call__(self, options: argparse.Namespace) -> None:
        print(f"Training {self.folder}", file=sys.stderr)
        glyphforge.run(
            self.recipe,
            source=self.source,
            target=self.target,
            out=self.folder,
            seed=self.seed,
            steps=options.steps,
            device=options.device,
            settings={**self.settings, "metrics": {}},  # scoring comes later, with shared judges
        )


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", choices=("cpu", "paper"), default="cpu")
    parser.add_argument("--out", type=Path, default=Path("runs/experiments"))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time, one thread each")
    parser.add_argument("--steps", type=int, help="for every run, to try the command out")
    return parser


def in_parallel(
    jobs: Iterable[Callable[[argparse.Namespace], T]], options: argparse.Namespace
) -> list[T]:
    """Each job has one thread, so that its result does not depend on --jobs."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(options.jobs, context, torch.set_num_threads, (1,)) as pool:
        try:
            return [each.result() for each in [pool.submit(job, options) for job in jobs]]
        finally:
            pool.shutdown(cancel_futures=True)


def remembered(file: Path, inputs: Iterable[object], compute: Callable[[], T]) -> T:
    """What `compute` gave for these inputs, or gives now."""
    key = digest(inputs)
    saved = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    if saved.get("key") != key:
        saved = {"key": key, "result": compute()}
        file.parent.mkdir(parents=True, exist_ok=True)
        write_text(file, json.dumps(saved, ensure_ascii=False))
    result: T = saved["result"]
    return result


def scores(
    file: Path, runs: Sequence[Training], metrics: Metrics, options: argparse.Namespace
) -> list[Result]:
    def compute() -> list[Result]:
        print(f"Scoring {file.parent}", file=sys.stderr)
        folders = [run.folder for run in runs]
        results = glyphforge.compare(folders, metrics=metrics, device=options.device)
        return [
            result.as_json() | {"run": run.recipe, "seed": run.seed}
            for run, result in zip(runs, results, strict=True)
        ]

    models = [(run.folder / "model.safetensors").stat().st_mtime_ns for run in runs]
    code = code_version(*(Path(each.__path__[0]) for each in (evaluation, builtin_metrics)))
    return remembered(file, [models, metrics, code], compute)


def cell(values: Iterable[float | None], scale: float = 100, digits: int = 1) -> str:
    """The mean, and where there are several values their standard deviation."""
    mean, spread = mean_and_spread(values)
    if mean is None:
        return "not judged"
    return f"{scale * mean:.{digits}f}" + (
        "" if spread is None else f" ± {scale * spread:.{digits}f}"
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])


def report(name: str, results: object, tables: Iterable[str], options: argparse.Namespace) -> None:
    """Print the tables, and save every score behind them."""
    torch.set_num_threads(1)  # as the jobs had
    file = options.out / options.size / f"{name}.json"
    device = describe_device(choose_device(options.device))
    record = {
        "size": options.size,
        "device": device,
        "torch": torch.__version__,
        "results": results,
    }
    write_text(file, json.dumps(record, ensure_ascii=False, indent=1) + "\n")
    print(*tables, sep="\n")
    print(f"Every score is in {file}", file=sys.stderr)


def start(main: Callable[[], None]) -> None:
    try:
        main()
    except glyphforge.GlyphforgeError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command continues from what was saved.")
