"""StrokeGAN's Table 2 and Figure 8: its four methods and our two warp recipes, from Kai to brush.

    python scripts/fetch_standins.py
    python benchmarks/strokegan_table2.py --jobs 2

The same command continues where it stopped.
"""

from functools import partial

from experiment import in_parallel, parser_for, report, start, table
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

from glyphforge.generation.formats import as_picture
from glyphforge.report.sheets import contact_sheet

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
# The paper's content accuracy and stroke error, in per cent, in the order of the recipes.
PAPER = ("89.6, 6.8", "90.5, 5.7", "90.1, 6.4", "87.9, 7.5")
PICTURED = 16


def main() -> None:
    parser = parser_for(__doc__)
    add_fonts_option(parser)
    parser.add_argument("--source", choices=FONTS, default="kai", help="the paper's is kai")
    options = parser.parse_args()
    task = f"{options.source}-to-brush"
    recipes = RECIPES[options.size].items()
    runs = [training(task, recipe, 0, options, settings) for recipe, settings in recipes]
    in_parallel(runs, options)
    (results,) = in_parallel([partial(task_scores, "table2", runs)], options)
    held_out = (runs[0].folder / "held-out.txt").read_text(encoding="utf-8").split()
    sheet = contact_sheet(glyph_rows(runs, held_out[len(LOOK_ALIKES) :][:PICTURED]))
    as_picture(sheet).save(options.out / options.size / f"{task}.png")
    papers = [*PAPER * (options.source == "kai"), *[""] * len(runs)]
    rows = [
        [f"`{r['run']}`", paper, *cells([r])] for r, paper in zip(results, papers, strict=False)
    ]
    rows += [[part, "", *cells(results[:1], part)] for part in ("real", "control")]
    header = ["", "Paper: content, stroke error", *TITLES]
    report(f"strokegan_table2-{task}", results, [table(header, rows)], options)


if __name__ == "__main__":
    start(main)
