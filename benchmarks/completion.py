"""Measure `glyphforge complete`: cut real fonts down, complete them, and judge the built fonts.

    python benchmarks/completion.py --brush MaShanZheng_400Regular.ttf --rounded cwyen.ttf

The common characters are shuffled once. A font keeps the first 200, 800 or 2,000 that it has, and
is judged on up to 1,000 from beyond the 2,000th place, which no row trains on and no setting was
tuned on. Finished rows are kept in the results file, so the same command continues.
"""

import argparse
import json
import logging
import os
import platform
import time
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from fontTools import subset
from fontTools.ttLib import TTFont
from planting import plant_fault
from tracing import stored_points

import glyphforge
from glyphforge.apps.fonts.completion.drawings import TRACED_SIZE
from glyphforge.apps.fonts.completion.inking import GlyphTracer
from glyphforge.apps.fonts.completion.proofing import ranked, readings
from glyphforge.apps.fonts.completion.rendering import drawn, in_frame_of, resized
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.files.ufo_files import NEW_FONT_EM
from glyphforge.core.pictures import as_picture
from glyphforge.evaluation.results import score
from glyphforge.evaluation.strokes.faults import COMPARED_SIZE, measure_strokes
from glyphforge.model.training_data import load_training_data
from glyphforge.reading.fonts.font import Font, font_file
from glyphforge.support.files import write_text
from glyphforge.text.charsets import charset

CHARSET, SOURCE = "gb2312-1", "bundled:noto-sans-sc"
ROWS = (("rounded", 800), ("brush", 800), ("kai", 800), ("kai", 200), ("kai", 2000))
JUDGED_FROM, MOST_JUDGED, JUDGED_SIZE = 2000, 1000, 64
METRICS = {
    "content_accuracy": "ocr",
    "style_accuracy": "style",
    "shape_error": "shape-error",
    "l1": "l1",
    "ssim": "ssim",
    "specks": "specks",
}
FAULTS: tuple[Literal["erase", "add"], ...] = ("erase", "add")
PLANTED_SHARE, WORST_SHARE, PLANTING_SEED = 0.05, 0.1, 2027


def split(font: Font, count: int) -> tuple[list[str], list[str]]:
    """The characters that stay in the input, and those to judge."""
    shuffled = np.random.default_rng(0).permutation(charset(CHARSET)).tolist()
    kept, judged = (
        [c for c in part if not font.lacks(c)]
        for part in (shuffled[:JUDGED_FROM], shuffled[JUDGED_FROM:])
    )
    return kept[:count], judged[:MOST_JUDGED]


def cut_down(path: str, characters: list[str], out: Path) -> None:
    font, subsetter = TTFont(font_file(path)), subset.Subsetter()
    subsetter.populate(text="".join(characters))
    subsetter.subset(font)
    font.save(out)


def judge(real: Font, built: Font, learned: Font, judged: list[str]) -> dict[str, Any]:
    """The metrics of `glyphforge evaluate`, on the built font's own rendering."""
    metrics = {name: {"use": use} for name, use in METRICS.items()}
    settings = {"metrics": metrics, "data.size": JUDGED_SIZE}
    corpus = load_training_data(
        glyphforge.load_recipe("complete", target=learned.path, settings=settings)
    )

    def images(font: Font, placement: glyphforge.Placement | None = None) -> glyphforge.Images:
        inks = list(drawn(font, judged, JUDGED_SIZE, placement))
        return glyphforge.Images(inks, list(judged), [None] * len(judged))

    ours, truth = images(built), images(real)
    source = images(Font(SOURCE), corpus.placement)
    evidence = glyphforge.Evidence(corpus, ours, truth, corpus.target, source)
    return {
        **score(Path(), 0, corpus.recipe, evidence).rows,
        "ink_ratio": round(float(np.mean(ours.inks) / np.mean(truth.inks)), 3),
        "point_ratio": round(stored_points(built, judged) / stored_points(real, judged), 2),
    }


def find_planted(run: Path, built: Font, learned: Font, judged: list[str]) -> dict[str, Any]:
    """Spoil some of the built glyphs, and count those that the proof sheet's order puts first."""
    source = Font(SOURCE)
    tracer = GlyphTracer(glyphforge.load_model(run), Sources(source), learned, NEW_FONT_EM)
    inks, rng = drawn(built, judged, TRACED_SIZE), np.random.default_rng(PLANTING_SEED)
    rows = rng.choice(len(judged), round(PLANTED_SHARE * len(judged)), replace=False)
    kinds = {judged[row]: FAULTS[turn % 2] for turn, row in enumerate(rows)}
    for row in rows:
        inks[row] = plant_fault(inks[row], rng, kinds[judged[row]])
    inks = resized(inks, COMPARED_SIZE)
    read = readings(judged, drawn(source, judged, COMPARED_SIZE), inks)
    strokes = dict(zip(judged, measure_strokes(tracer.layouts(judged), inks).tolist(), strict=True))
    worst = ranked(judged, strokes, read).verdicts[: round(WORST_SHARE * len(judged))]
    found = [kinds[verdict.character] for verdict in worst if verdict.character in kinds]
    return {"planted": len(rows), "found": len(found), "found_erased": found.count("erase")}


def measure(path: str, name: str, count: int, work: Path) -> dict[str, Any]:
    real = Font(path)
    kept, judged = split(real, count)
    given, out = work / f"{name}-{count}.ttf", work / f"{name}-{count}-full.ttf"
    cut_down(path, kept, given)
    resumed = out.with_suffix(".run").exists()
    wall, cpu = time.perf_counter(), time.process_time()
    result = glyphforge.complete(given, out, charset=CHARSET, device="cpu")
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    learned = Font(given)
    real, built = (in_frame_of(font, learned) for font in (real, Font(out)))
    picture(real, built, judged, out.with_suffix(".png"))
    return {
        "font": real.face_names[real.face],
        "drawn": len(kept),
        "added": len(result.generated),
        "suspect": sum(bool(verdict.reasons) for verdict in result.generated),
        "judged": len(judged),
        # A run that had begun earlier would look quicker than it is.
        "wall_seconds": None if resumed else round(wall),
        "cpu_seconds": None if resumed else round(cpu),
        "threads": torch.get_num_threads(),
        **judge(real, built, learned, judged),
        **find_planted(result.run, built, learned, judged),
    }


def picture(real: Font, built: Font, judged: list[str], file: Path) -> None:
    """The first judged characters, none picked by eye: the built font's above the real font's."""
    rows = [np.hstack(list(drawn(font, judged[:10], 128))) for font in (built, real)]
    as_picture(np.vstack(rows)).quantize(16).save(file, optimize=True)


def table(rows: list[dict[str, Any]]) -> str:
    lines = [
        "| Font | Drawn | Content (real font) | Style | Shape error | Ink | Planted faults found "
        "| CPU time | Wall time |",
        "|---" * 9 + "|",
    ]
    for row in rows:
        ours, real = row["generated"], row["real"]
        cells = [
            row["font"],
            f"{row['drawn']:,}",
            f"{ours['content_accuracy']:.1%} ({real['content_accuracy']:.1%})",
            f"{ours['style_accuracy']:.1%}",
            f"{ours['shape_error']:.3f}",
            f"{row['ink_ratio']:.2f}×",
            f"{row['found']} of {row['planted']}",
            *(
                "resumed" if row[key] is None else f"{row[key] / 60:.1f} min"
                for key in ("cpu_seconds", "wall_seconds")
            ),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kai", default="bundled:kai")
    parser.add_argument("--brush", help="Ma Shan Zheng")
    parser.add_argument("--rounded", help="cwTeX Yen")
    parser.add_argument("--work", type=Path, default=Path("runs/completion"))
    parser.add_argument(
        "--results", type=Path, default=Path(__file__).parent / "results/completion.json"
    )
    parser.add_argument("--note", default="", help="what to record about the machine")
    options = parser.parse_args()
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    for folder in (options.work, options.results.parent):
        folder.mkdir(parents=True, exist_ok=True)
    machine = f"{platform.machine()}, {os.cpu_count()} cores, torch {torch.__version__}"
    results: dict[str, Any] = {"machine": machine, "note": options.note, "rows": {}}
    if options.results.exists():
        results = json.loads(options.results.read_text(encoding="utf-8"))
    for name, count in ROWS:
        if (path := getattr(options, name)) and (key := f"{name}-{count}") not in results["rows"]:
            results["rows"][key] = measure(path, name, count, options.work)
            write_text(options.results, json.dumps(results, ensure_ascii=False, indent=2) + "\n")
    print(table(list(results["rows"].values())))


if __name__ == "__main__":
    main()
