"""Measure `glyphforge complete`: cut real fonts down, complete them, and judge the built fonts.

    python scripts/fetch_standins.py && python benchmarks/completion.py

The common characters are shuffled once. A font keeps the first 800 that it has, and is judged on
400 from beyond the 2,000th place, which no row trains on and no setting was tuned on.
Finished rows are kept in the results file, so the same command continues.

Each row leaves sheets of 100 glyphs at 300 px in the work folder, for counting faults by eye.
`--beside FOLDER` also judges the fonts there, named like `song.ttf`, that another version built.
"""

import argparse
import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve
from einops import rearrange
from fontTools import subset
from fontTools.ttLib import TTFont
from tracing import stored_points

import glyphforge
from glyphforge.apps.fonts.completion.rendering import drawn, in_frame_of
from glyphforge.core.pictures import as_picture
from glyphforge.core.recipe.loading import checked_metrics, parse_setting
from glyphforge.evaluation.results import score
from glyphforge.evaluation.stroke_counts import scores_by_strokes
from glyphforge.model.training_data import load_training_data
from glyphforge.reading.fonts.font import BUNDLED, Font, font_file
from glyphforge.support.files import write_text
from glyphforge.support.memo import Memo
from glyphforge.text.charsets import charset

RESULTS = Path(__file__).parent / "results"
CHARSET, CONTROL = "gb2312-1", "bundled:noto-sans-sc"
FONTS = {
    "song": "gbsn00lp.ttf",
    "kai": "bundled:kai",
    "fang": "FandolFang-Regular.otf",
    "rounded": "cwyen.ttf",
    "brush": "MaShanZheng_400Regular.ttf",
}
DRAWN, JUDGED_FROM, MOST_JUDGED = 800, 2000, 400
JUDGED_SIZE, DETAIL_SIZE, PICTURED_SIZE = 64, 256, 300
METRICS = {
    JUDGED_SIZE: {"content_accuracy": "ocr", "shape_error": "shape-error", "specks": "specks"},
    DETAIL_SIZE: {"detail_distance": "detail"},
}


def font_path(name: str, folder: Path) -> str:
    return FONTS[name] if FONTS[name].startswith(BUNDLED) else str(folder / FONTS[name])


def split(font: Font) -> tuple[list[str], list[str]]:
    """The characters that stay in the input, and those to judge."""
    shuffled = np.random.default_rng(0).permutation(charset(CHARSET)).tolist()
    kept, judged = (
        [c for c in part if not font.lacks(c)]
        for part in (shuffled[:JUDGED_FROM], shuffled[JUDGED_FROM:])
    )
    return kept[:DRAWN], judged[:MOST_JUDGED]


def cut_down(path: str, characters: list[str], out: Path) -> None:
    font, subsetter = TTFont(font_file(path)), subset.Subsetter()
    subsetter.populate(text="".join(characters))
    subsetter.subset(font)
    font.save(out)


class Judge:
    """The metrics of `glyphforge evaluate`, on a built font's own rendering."""

    def __init__(self, real: Font, learned: Font, judged: list[str]) -> None:
        self.real, self.learned, self.judged = real, learned, judged
        recipe = glyphforge.load_recipe("complete", source=CONTROL, target=learned.path)
        self.data = load_training_data(recipe)
        self.shared = {size: Memo() for size in METRICS}

    def _evidence(self, built: Font, size: int) -> glyphforge.Evidence:
        def images(
            font: Font, texts: list[str], to: glyphforge.Placement | None = None
        ) -> glyphforge.Images:
            return glyphforge.Images(
                list(drawn(font, texts, size, to)), [*texts], [None] * len(texts)
            )

        ours, truth = images(built, self.judged), images(self.real, self.judged)
        control = (
            images(Font(CONTROL), self.judged, self.data.placement) if size == JUDGED_SIZE else None
        )
        evidence = glyphforge.Evidence(
            self.data, ours, truth, images(self.learned, self.learned.letters), control
        )
        evidence.shared = self.shared[size]
        return evidence

    def __call__(self, built: Font, *, by_strokes: bool) -> dict[str, Any]:
        rows: dict[str, dict[str, float | None]] = defaultdict(dict)
        for size, names in METRICS.items():
            evidence, tables = (
                self._evidence(built, size),
                {n: {"use": use} for n, use in names.items()},
            )
            recipe = evolve(self.data.recipe, metrics=checked_metrics(tables))
            for row, values in score(Path(), 0, recipe, evidence).rows.items():
                rows[row] |= values
            if size == DETAIL_SIZE:  # A band has a third of the glyphs, so a third of the windows.
                fewer = {name: table | {"windows": 2000} for name, table in tables.items()}
                recipe = evolve(recipe, metrics=checked_metrics(fewer))
            for band, each in scores_by_strokes(recipe, evidence) if by_strokes else ():
                rows[f"{band} strokes"] |= each.metrics
        ink = np.mean(evidence.generated.inks) / np.mean(evidence.real.inks)
        points = stored_points(built, self.judged) / stored_points(self.real, self.judged)
        return {**rows, "ink_ratio": round(float(ink), 3), "point_ratio": round(points, 2)}


def cut_font(
    name: str, options: argparse.Namespace, drawn: int = DRAWN
) -> tuple[Font, Path, list[str]]:
    """The real font, the input that is cut from it, and the characters to judge."""
    real = Font(path := font_path(name, options.fonts))
    kept, judged = split(real)
    given = options.work / f"{name}-{drawn}{font_file(path).suffix}"
    cut_down(path, kept[:drawn], given)
    return in_frame_of(real, Font(given)), given, judged


def measure(name: str, options: argparse.Namespace) -> dict[str, Any]:
    real, given, judged = cut_font(name, options, options.drawn)
    out, text = options.work / f"{name}{given.suffix}", options.work / f"{name}.txt"
    write_text(text, "".join(judged))
    settings = dict(map(parse_setting, options.set))
    result = glyphforge.complete(given, out, text_file=text, settings=settings, device="cpu")
    learned = Font(given)
    built = in_frame_of(Font(out), learned)
    pictures(built, learned, judged, out)
    origins = [result.origins[character] for character in judged]
    judge = Judge(real, learned, judged)
    row = {
        "font": real.face_names[real.face],
        "source": glyphforge.load_model(result.run).header.recipe["data"]["source"]["path"],
        "judged": len(judged),
        "whole_from_parts": round(float(np.mean([each.share == 1 for each in origins])), 3),
        "outline_from_parts": round(float(np.mean([each.share for each in origins])), 3),
        "failed_check": sum(bool(each.faults) for each in origins),
        **judge(built, by_strokes=True),
    }
    if options.beside:
        other = in_frame_of(Font(options.beside / f"{name}.ttf"), learned)
        row["beside"] = judge(other, by_strokes=False)
    return row


def pictures(built: Font, learned: Font, judged: list[str], out: Path) -> None:
    """Of the first judged characters, none picked by eye. The guide's has drawn ones between."""

    def save(characters: Sequence[str], columns: int, name: str) -> None:
        inks = drawn(built, characters, PICTURED_SIZE)
        sheet = rearrange(inks, "(row column) h w -> (row h) (column w)", column=columns)
        as_picture(sheet).quantize(16).save(out.with_name(f"{out.stem}-{name}.png"), optimize=True)

    for page in range(5):
        save(judged[20 * page : 20 * page + 20], 5, f"page-{page + 1}")
    own = np.random.default_rng(0).permutation(learned.letters).tolist()
    save([(judged, own)[at % 2][at // 2] for at in range(15)], 5, "mixed")


def table(rows: dict[str, dict[str, Any]]) -> str:
    def cells(row: dict[str, Any]) -> list[str]:
        ours = row["generated"]
        figures = ours["detail_distance"], ours["shape_error"], row["point_ratio"]
        return [*map("{:.3g}".format, figures), f"{ours['content_accuracy']:.1%}"]

    titles = "Font", "Detail", "Shape error", "Points", "Content", "Real content", "Wholly parts"
    lines = [titles, ("---",) * len(titles)]
    for name, row in rows.items():
        others = cells(row["beside"]) if "beside" in row else ["-"] * 4
        pairs = (f"{ours} ({other})" for ours, other in zip(cells(row), others, strict=True))
        shares = row["real"]["content_accuracy"], row["whole_from_parts"]
        lines.append((name, *pairs, *map("{:.1%}".format, shares)))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def parser_for(description: str | None, results: str) -> argparse.ArgumentParser:
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--fonts", type=Path, default=Path("build/standins"))
    parser.add_argument("--work", type=Path, default=Path("runs/completion"))
    parser.add_argument("--results", type=Path, default=RESULTS / results)
    return parser


def main() -> None:
    parser = parser_for(__doc__, "completion.json")
    parser.add_argument("--rows", nargs="+", choices=FONTS, default=list(FONTS))
    parser.add_argument("--beside", type=Path, help="a folder of fonts that another version built")
    parser.add_argument("--drawn", type=int, default=DRAWN, help="fewer glyphs to start from")
    parser.add_argument("--set", action="append", default=[], help="as for `complete`")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    rows = json.loads(options.results.read_bytes()) if options.results.exists() else {}
    for name in options.rows:
        rows[name] = rows.get(name) or measure(name, options)
        write_text(options.results, json.dumps(rows, ensure_ascii=False, indent=2) + "\n")
    print(table(rows))


if __name__ == "__main__":
    main()
