"""How well simulated photos of filled-in sheets are read.

python benchmarks/photos.py --font LongCang-Regular.ttf

With --keep, it only saves one photo of each page of the default template, for `complete`.
"""

import argparse
import io
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict
from PIL import Image
from simulated_photos import PENS, photograph, printed, random_camera, write_on, written

import glyphforge
from glyphforge import Cell, Ink
from glyphforge.apps.fonts.sheets.photos import Shot, read_picture
from glyphforge.reading.fonts.font import Font

SIDES = (1280, 1600, 2000, 3000, 4000)
RESULTS = Path(__file__).parent / "results" / "photos.json"


def filled(
    pdf: Path, cells: Sequence[Cell], font: Font, pen: str, random: np.random.Generator, gaps: float
) -> tuple[Image.Image, dict[str, Ink]]:
    """A page, and what was written on it. A share `gaps` is left empty, and as many stray."""
    page, truth = printed(pdf, cells[0].page), {}
    for cell in cells:
        if not font.lacks(cell.text) and random.random() >= gaps:
            shift = random.uniform(-1, 1, 2) * (0.2 if random.random() < gaps else 0.04)
            truth[cell.text] = written(font, cell, page.size, random.uniform(0.92, 1.0), shift)
            write_on(page, cell, truth[cell.text], pen)
    return page, truth


def compared(cut: dict[str, Ink], truth: dict[str, Ink]) -> dict[str, Any]:
    """Ink overlap in place on the page, with no alignment. A glyph that is not found scores 0.

    A glyph is wrong if its cell was empty, or if it overlaps another cell's writing better.
    """
    real = np.array([ink.ravel() > 127 for ink in truth.values()], np.float32)
    areas, names = real.sum(axis=1), list(truth)
    overlaps, wrong = dict.fromkeys(truth, 0.0), [c for c in cut if c not in truth]
    for character in truth.keys() & cut.keys():
        margin = (len(truth[character]) - len(cut[character])) // 2
        found = (np.pad(cut[character], margin).ravel() > 127).astype(np.float32)
        shared = real @ found
        ious = shared / (areas + found.sum() - shared)
        overlaps[character] = float(ious[names.index(character)])
        if ious.max() > overlaps[character]:
            wrong.append(character)
    return {"ious": overlaps, "wrong": wrong, "missed": [c for c in truth if c not in cut]}


def summary(rows: Sequence[dict[str, Any]]) -> dict[str, float]:
    ious = [iou for row in rows for iou in row["ious"].values()]
    return {
        "photos": len(rows),
        "read": sum(row["read"] for row in rows),
        "glyphs": len(ious),
        "wrong": sum(len(row["wrong"]) for row in rows),
        "missed": sum(len(row["missed"]) for row in rows),
        "mean_iou": round(float(np.mean(ious)), 3),
        "first_percentile_iou": round(float(np.quantile(ious, 0.01)), 3),
        "cpu_seconds_a_photo": round(float(np.mean([row["seconds"] for row in rows])), 1),
    }


def trial(pdf: Path, cells: Sequence[Cell], font: Font, seed: int) -> dict[str, Any]:
    random, pen = np.random.default_rng(seed), list(PENS)[seed % len(PENS)]
    camera = random_camera(random, SIDES[seed % len(SIDES)])
    page, truth = filled(pdf, cells, font, pen, random, gaps=0.1)
    photo = Image.open(io.BytesIO(photograph(page, camera, random))).convert("L")
    start = time.process_time()
    shots = [each for each in read_picture(photo) if isinstance(each, Shot)]
    row = {"seconds": time.process_time() - start, "pen": pen, **asdict(camera)}
    row["read"] = [shot.page.characters for shot in shots] == ["".join(c.text for c in cells)]
    return row | compared({c: ink for shot in shots for c, ink in shot.cut.glyphs.items()}, truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--font", required=True, help="stands in for the handwriting")
    parser.add_argument("--photos", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1000, help="of the first photo")
    parser.add_argument("--out", type=Path, default=RESULTS)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    font, rows = Font(options.font), []
    with tempfile.TemporaryDirectory() as scratch:
        cells = glyphforge.template(pdf := Path(scratch, "sheets.pdf"))
        pages = [[c for c in cells if c.page == n + 1] for n in range(cells[-1].page)]
        if options.keep:
            options.keep.mkdir(parents=True)
            random = np.random.default_rng(options.seed)
            for number, on_page in enumerate(pages, 1):
                page, _ = filled(pdf, on_page, font, "black", random, gaps=0)
                photo = photograph(page, random_camera(random, 3000), random)
                (options.keep / f"IMG_{number:04}.jpg").write_bytes(photo)
            return
        for seed in range(options.seed, options.seed + options.photos):
            rows.append(row := trial(pdf, pages[seed % len(pages)], font, seed))
            print(seed, row["side"], row["pen"], summary([row]), *row["wrong"], *row["missed"])
    groups = {"all": rows}
    groups |= {f"{side} px": [row for row in rows if row["side"] == side] for side in SIDES}
    groups |= {pen: [row for row in rows if row["pen"] == pen] for pen in PENS}
    results = {name: summary(each) for name, each in groups.items() if each}
    record = {"font": str(font), "first_seed": options.seed, "results": results}
    options.out.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    print(*(f"{name}: {each}" for name, each in results.items()), sep="\n")


if __name__ == "__main__":
    main()
