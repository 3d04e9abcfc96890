"""The ligature paper's Table 4: FID, Geometry Score and text accuracy of four ligature GANs.

    python benchmarks/ligature_table4.py --jobs 2

The data is synthetic, unless --ligatures names a folder of real ones. The same command continues
where it stopped.
"""

from functools import partial
from pathlib import Path

from experiment import Result, Training, cell, in_parallel, parser_for, report, scores, start, table

from glyphforge import load_model
from glyphforge.apps.report.sheets import contact_sheet
from glyphforge.core.pictures import as_picture
from glyphforge.core.recipe.loading import load_recipe
from glyphforge.model.training_data import load_training_data

# The paper's FID, and its Geometry Score times 10,000.
PAPER = {
    "ligature-dcgan": "21.45, 7.82",
    "ligature-wgan": "17.97, 7.46",
    "ligature-wgan-gp": "15.74, 7.14",
    "ligature": "",
}
SYNTHETIC_SAMPLES = {"cpu": 40, "paper": 100}
METRICS = {
    "fid": {"use": "fid"},
    "kid": {"use": "kid"},
    "geometry_score": {"use": "geometry-score", "hole_limit": 100},
    "content_accuracy": {"use": "reader", "steps": 2500},
}
# By metric: its column's title, and the factor on its figures.
COLUMNS = {
    "fid": ("FID", 1),
    "kid": ("KID ×10³", 1e3),
    "geometry_score": ("GS ×10⁴", 1e4),
    "content_accuracy": ("Text accuracy %", 100),
}
PICTURED = 16


def cells(result: Result, part: str) -> list[str]:
    return [cell([result[part][name]], scale) for name, (_, scale) in COLUMNS.items()]


def draw_sheet(runs: list[Training], file: Path) -> None:
    """A row for each model and one of the data, for ligatures spread evenly over the list."""
    first = runs[0]
    real = load_training_data(
        load_recipe(first.recipe, target=first.target, settings=first.settings)
    ).target
    texts = list(real.rows_by_text())
    texts = texts[:: max(1, len(texts) // PICTURED)][:PICTURED]
    rows = [[each.ink for each in load_model(run.folder).draw(texts)] for run in runs]
    as_picture(contact_sheet([*rows, real.first_of(texts).inks])).save(file)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--ligatures", type=Path, help="a labelled folder, as `segment` makes")
    parser.add_argument("--language", default="ur", help="that folder's language tag")
    options = parser.parse_args()
    folder = options.out / options.size / "ligatures"
    settings: dict[str, object] = {"data.language": options.language}
    if not options.ligatures:
        settings["data.target.samples"] = SYNTHETIC_SAMPLES[options.size]
    runs = [
        Training(
            f"paper/{name}" if options.size == "paper" and PAPER[name] else name,
            folder / name,
            target=options.ligatures,
            settings=settings,
        )
        for name in PAPER
    ]
    in_parallel(runs, options)
    (results,) = in_parallel([partial(scores, folder / "table4.json", runs, METRICS)], options)
    draw_sheet(runs, folder.with_name("ligature-methods.png"))
    rows = [
        [f"`{result['run']}`", paper, *cells(result, "metrics")]
        for result, paper in zip(results, PAPER.values(), strict=True)
    ]
    rows.append(["the data", "", *cells(results[0], "real")])
    header = ["", "Paper: FID, GS ×10⁴", *(title for title, _ in COLUMNS.values())]
    report("ligature_table4", results, [table(header, rows)], options)


if __name__ == "__main__":
    start(main)
