"""StrokeGAN's Table 2 and Figure 8: its four methods and our two warp recipes, from Kai to brush.

    python scripts/fetch_standins.py
    python benchmarks/strokegan_table2.py --jobs 2

The same command continues where it stopped.
"""

from functools import partial

from experiment import Result, in_parallel, parser_for, report, start, table
from font_tasks import (
    FONTS,
    LOOK_ALIKES,
    TITLES,
    add_fonts_option,
    cells,
    glyph_rows,
    task_scores,
    training,
)

from glyphforge.apps.report.sheets import contact_sheet
from glyphforge.core.pictures import as_picture
from glyphforge.text.charsets import charset

# `complete` expects a designer's few glyphs. Here it gets the same split as the others.
SAME_SPLIT = {"data.target.charset": "gb2312-1", "data.held_out": 0.1, "data.held_out_limit": 1000}
RECIPES: dict[str, dict[str, dict[str, object]]] = {
    "cpu": {
        **{name: {} for name in ("cyclegan", "strokegan-resnet", "zi2zi", "ctt", "strokegan")},
        "complete": SAME_SPLIT,
    },
    "paper": {
        "paper/cyclegan": {},
        "paper/strokegan": {},
        "paper/zi2zi": {"data.size": 128, "generator.levels": 7},  # the table's image size
        "paper/ctt": {},
        "complete-gpu": SAME_SPLIT,
    },
}
# The paper's content accuracy and stroke error, in per cent.
PAPER = {
    "cyclegan": "89.6, 6.8",
    "strokegan-resnet": "90.5, 5.7",
    "paper/strokegan": "90.5, 5.7",
    "zi2zi": "90.1, 6.4",
    "ctt": "87.9, 7.5",
}
CHARACTERS = len(charset("gb2312-1"))
PICTURED = 16


def row(title: str, result: Result, part: str, with_paper: bool) -> list[str]:
    paper = PAPER.get(result["run"]) or PAPER.get(result["run"].removeprefix("paper/"), "")
    misread = "not judged"
    if (share := result[part]["content_accuracy"]) is not None:
        methods = result["methods"]["generated" if part == "metrics" else part]
        samples = methods["content_accuracy"]["samples"]
        misread = f"{round((1 - share) * samples)} of {samples:,}"
    return [title, *[paper * (part == "metrics")] * with_paper, misread, *cells([result], part)]


def main() -> None:
    parser = parser_for(__doc__)
    add_fonts_option(parser)
    parser.add_argument("--source", choices=FONTS, default="kai", help="the paper's is kai")
    parser.add_argument("--glyphs", type=int, help="train on about this many, and score the rest")
    parser.add_argument("--recipe", action="append", help="by default, all")
    options = parser.parse_args()
    task, recipes, split = f"{options.source}-to-brush", RECIPES[options.size], {}
    if unknown := set(options.recipe or ()) - recipes.keys():
        parser.error(f"no recipe {', '.join(unknown)}; at this size: {', '.join(recipes)}")
    if options.glyphs is not None:
        task += f"-{options.glyphs}"
        split = {
            "data.held_out": 1 - options.glyphs / CHARACTERS,
            "data.held_out_limit": CHARACTERS,
        }
    runs = [
        training(task, name, 0, options, recipes[name] | split)
        for name in options.recipe or recipes
    ]
    in_parallel(runs, options)
    (results,) = in_parallel([partial(task_scores, "table2", runs)], options)
    held_out = (runs[0].folder / "held-out.txt").read_text(encoding="utf-8").split()
    sheet = contact_sheet(glyph_rows(runs, held_out[len(LOOK_ALIKES) :][:PICTURED]))
    as_picture(sheet).save(options.out / options.size / f"{task}.png")
    with_paper = task == "kai-to-brush"
    rows = [row(f"`{result['run']}`", result, "metrics", with_paper) for result in results]
    rows += [row(part, results[0], part, with_paper) for part in ("real", "control")]
    header = ["", *["Paper: content, stroke error"] * with_paper, "Misread", *TITLES]
    report(f"strokegan_table2-{task}", results, [table(header, rows)], options)


if __name__ == "__main__":
    start(main)
