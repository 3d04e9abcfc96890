"""The stand-ins for StrokeGAN's fonts, and how its two tables train and score them."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from experiment import Result, Training, cell, scores

from glyphforge import GlyphforgeError, Ink, load_model, load_recipe
from glyphforge.reading.fonts.font import BUNDLED

FONTS = {
    "sans": "bundled:noto-sans-sc",
    "kai": "bundled:kai",
    "fangsong": "FandolFang-Regular.otf",
    "brush": "MaShanZheng_400Regular.ttf",
    "doll": "ZCOOLKuaiLe_400Regular.ttf",
    "hand": "long-cang-chinese-simplified-400-normal.woff2",
    "amber": "zcool-qingke-huangyou-chinese-simplified-400-normal.woff2",
    "oblique": "SmileySans-Oblique.ttf",
    "round": "cwyen.ttf",
}
LOOK_ALIKES = "刀力刃办己已巳"
METRICS = {
    "content_accuracy": {"use": "ocr"},
    "style_accuracy": {"use": "style"},
    "shape_error": {"use": "shape-error"},
    "stroke_error": {"use": "stroke-error"},
    "collapse": {"use": "collapse"},
    "specks": {"use": "specks"},
    "l1": {"use": "l1"},
    "ssim": {"use": "ssim"},
}
# By metric: its column's title, and the factor and decimals of its figures.
COLUMNS = {
    "content_accuracy": ("Content %", 100, 1),
    "style_accuracy": ("Style %", 100, 1),
    "shape_error": ("Shape error", 1, 3),
    "stroke_error": ("Stroke error %", 100, 1),
    "collapse": ("Collapse %", 100, 1),
    "specks": ("Specks %", 100, 1),
}
TITLES = [title for title, _, _ in COLUMNS.values()]


def add_fonts_option(parser: argparse.ArgumentParser) -> None:
    default = Path(__file__).parents[1] / "build" / "standins"
    parser.add_argument("--fonts", type=Path, default=default, help="from fetch_standins.py")


def font(name: str, options: argparse.Namespace) -> str:
    if FONTS[name].startswith(BUNDLED):
        return FONTS[name]
    if not (file := options.fonts / FONTS[name]).exists():
        raise GlyphforgeError(f"{file} is missing. Run python scripts/fetch_standins.py first.")
    return str(file)


def training(
    task: str,
    recipe: str,
    seed: int,
    options: argparse.Namespace,
    settings: Mapping[str, object] | None = None,
) -> Training:
    """`task` starts as `kai-to-brush` does. The tables share the runs that they have in common."""
    source, target = (font(name, options) for name in task.split("-")[0:3:2])
    folder = options.out / options.size / task / f"{recipe.removeprefix('paper/')}-{seed}"
    settings = {"data.held_out_texts": list(LOOK_ALIKES), **(settings or {})}
    return Training(recipe, folder, seed, source, target, settings)


def task_scores(name: str, runs: Sequence[Training], options: argparse.Namespace) -> list[Result]:
    return scores(runs[0].folder.with_name(f"{name}.json"), runs, METRICS, options)


def cells(results: Sequence[Result], row: str = "metrics") -> list[str]:
    return [
        cell((result[row][metric] for result in results), scale, digits)
        for metric, (_, scale, digits) in COLUMNS.items()
    ]


def glyph_rows(runs: Sequence[Training], texts: Sequence[str]) -> list[list[Ink | None]]:
    """The source, each run's output and the real font. A glyph that a font lacks is None."""
    models = [load_model(run.folder, device="cpu") for run in runs]
    drawn = [list(model.draw(texts)) for model in models]
    target = load_recipe(runs[0].recipe, target=runs[0].target).datasets["target"].options.build()
    real = target.draw(models[0].recipe.data.frame(), texts)
    truths = dict(zip(real.texts, real.inks, strict=True))
    outputs = [[each.ink for each in row] for row in drawn]
    return [[each.source for each in drawn[0]], *outputs, [truths.get(text) for text in texts]]
