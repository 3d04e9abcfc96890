"""StrokeGAN's Table 1 and Figures 1 and 7: CycleGAN against StrokeGAN, on stand-in fonts.

    python scripts/fetch_standins.py
    python benchmarks/strokegan_table1.py --jobs 2

The same command continues where it stopped.
"""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from experiment import Result, Training, cell, in_parallel, parser_for, report, start, table
from font_tasks import (
    COLUMNS,
    LOOK_ALIKES,
    TITLES,
    add_fonts_option,
    cells,
    glyph_rows,
    task_scores,
    training,
)

from glyphforge import read_hanzi
from glyphforge.apps.report.sheets import contact_sheet
from glyphforge.core.pictures import as_picture

# In the order of the paper's rows, with its content accuracy for CycleGAN and StrokeGAN.
PAPER = {
    "kai-to-brush": (89.56, 90.48),
    "kai-to-amber": (86.88, 88.68),
    "kai-to-oblique": (87.64, 88.24),
    "kai-to-fangsong": (90.28, 91.72),
    "kai-to-hand": (87.08, 87.64),
    "round-to-doll": (87.00, 87.60),
    "sans-to-round": (86.60, 87.76),
    "fangsong-to-sans": (89.56, 88.96),
    "fangsong-to-kai": (89.96, 90.32),
}
TASKS = (*PAPER, "sans-to-brush")  # the last is Figure 1's
REPEATED = ("sans-to-brush", "kai-to-brush")
SEEDS = (0, 1, 2)
# The first two differ in the stroke loss alone.
RECIPES = {
    "cpu": ("cyclegan", "strokegan-resnet", "strokegan"),
    "paper": ("paper/cyclegan", "paper/strokegan"),
}
Results = Mapping[str, Sequence[Result]]


def runs_of(task: str, options: argparse.Namespace) -> list[Training]:
    recipes = RECIPES[options.size]
    repeats = [(recipe, seed) for recipe in recipes[:2] for seed in SEEDS[1:] if task in REPEATED]
    wanted = [(recipe, SEEDS[0]) for recipe in recipes] + repeats
    return [training(task, recipe, seed, options) for recipe, seed in wanted]


def first_seed(results: Results, task: str, recipe: str) -> Result:
    return next(result for result in results[task] if result["run"] == recipe)


def by_task(results: Results, recipes: Sequence[str]) -> str:
    def row(task: str) -> list[str]:
        ours = [first_seed(results, task, recipe) for recipe in recipes]
        paper = " / ".join(f"{value:.1f}" for value in PAPER.get(task, ()))
        joined = [
            " / ".join(cell([result["metrics"][metric]]) for result in ours)
            for metric in ("content_accuracy", "style_accuracy", "stroke_error")
        ]
        real = cell([ours[0]["real"]["content_accuracy"]])
        return [task.replace("-", " "), paper, real, *joined]

    header = [
        "Task",
        "Paper, content %",
        "Real, content %",
        "Content %",
        "Style %",
        "Stroke error %",
    ]
    return f"Seed 0 of {' / '.join(recipes)}:\n\n" + table(header, map(row, results))


def means(results: Results, recipes: Sequence[str]) -> str:
    def row(recipe: str, part: str) -> list[str]:
        of_tasks = [first_seed(results, task, recipe) for task in results if task in PAPER]
        shares = [r[part]["content_accuracy"] / r["real"]["content_accuracy"] for r in of_tasks]
        figures = [figure.split(" ± ")[0] for figure in cells(of_tasks, part)]
        return [
            f"`{recipe}`" if part == "metrics" else part,
            f"{100 * np.mean(shares):.1f}",
            *figures,
        ]

    rows = [row(recipe, "metrics") for recipe in recipes]
    rows += [row(recipes[0], part) for part in ("real", "control")]
    return "Means over the paper's tasks:\n\n" + table(["", "Content, % of real", *TITLES], rows)


def stroke_loss(results: Results, recipes: Sequence[str]) -> Iterator[list[str]]:
    for task in (task for task in REPEATED if task in results):
        for recipe in recipes[:2]:
            repeats = [result for result in results[task] if result["run"] == recipe]
            yield [f"{task.replace('-', ' ')}, `{recipe}`", *cells(repeats)]
    gains = []
    for metric, (_, scale, digits) in COLUMNS.items():
        without, with_loss = (
            np.array(
                [first_seed(results, task, recipe)["metrics"][metric] for task in results], float
            )
            for recipe in recipes[:2]
        )
        change = with_loss - without
        gains.append(cell(change.tolist(), scale, digits))
    yield [f"change from the stroke loss at seed 0, over {len(results)} tasks", *gains]


def look_alikes(runs: Mapping[str, Sequence[Training]], options: argparse.Namespace) -> Result:
    """Draw Figure 7, with a row for each task, and count the glyphs that OCR reads correctly."""
    names = ["source", *RECIPES[options.size], "real"]
    texts, sheet = list(LOOK_ALIKES), []
    read = {name: {"right": 0, "glyphs": 0} for name in names}
    for of_task in runs.values():
        rows = glyph_rows([run for run in of_task if run.seed == SEEDS[0]], texts)
        whole = [at for at in range(len(texts)) if all(row[at] is not None for row in rows)]
        for name, row in zip(names, rows, strict=True):
            inks = [ink for at in whole if (ink := row[at]) is not None]
            readings = zip(read_hanzi(inks), whole, strict=True)
            read[name]["right"] += sum(reading == texts[at] for reading, at in readings)
            read[name]["glyphs"] += len(whole)
        gap = np.zeros_like(rows[0][whole[0]])[:, :24]
        sheet.append([ink for row in rows[1:] for ink in (*row, gap)][:-1])
    as_picture(contact_sheet(sheet)).save(options.out / options.size / "look-alikes.png")
    return read


def main() -> None:
    parser = parser_for(__doc__)
    add_fonts_option(parser)
    parser.add_argument("--task", action="append", choices=TASKS, help="by default, all")
    options = parser.parse_args()
    runs = {task: runs_of(task, options) for task in options.task or TASKS}
    in_parallel((run for of_task in runs.values() for run in of_task), options)
    scoring = (partial(task_scores, "table1", of_task) for of_task in runs.values())
    results = dict(zip(runs, in_parallel(scoring, options), strict=True))
    recipes, read = RECIPES[options.size], look_alikes(runs, options)
    tables = [
        by_task(results, recipes),
        *([means(results, recipes)] if results.keys() & PAPER.keys() else []),
        table(["", *TITLES], stroke_loss(results, recipes)),
        table(
            ["Look-alikes", *read],
            [["read", *("{right} of {glyphs}".format(**r) for r in read.values())]],
        ),
    ]
    report("strokegan_table1", {"tasks": results, "look_alikes": read}, tables, options)


if __name__ == "__main__":
    start(main)
