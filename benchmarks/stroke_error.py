"""Check the stroke-error estimate on planted errors: python benchmarks/stroke_error.py

Its thresholds were chosen on Kai, Noto Sans and Ma Shan Zheng, with the even-numbered characters
of GB 2312 level 1. The glyphs judged here are odd-numbered characters in six other fonts.
Two rules (contrast, and the widest crossing) were revised after a first run on another sample.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from attrs import evolve, frozen
from PIL import Image
from planting import plant_fault
from scipy import ndimage

from glyphforge import Ink, Placement, at_every_weight, count_stroke_errors
from glyphforge.core.frames import fit_placement
from glyphforge.evaluation.strokes.skeleton import depth_in_ink, stroke_width
from glyphforge.reading.fonts.drawing import draw_character
from glyphforge.reading.fonts.font import Font
from glyphforge.text.charsets import charset
from glyphforge.text.strokes import stroke_sequences

RESULTS = Path(__file__).parent / "results" / "stroke_error.json"
JUDGED_FONTS = (
    "FandolFang-Regular.otf",
    "SmileySans-Oblique.ttf",
    "ZCOOLKuaiLe_400Regular.ttf",
    "cwyen.ttf",
    "long-cang-chinese-simplified-400-normal.woff2",
    "zcool-qingke-huangyou-chinese-simplified-400-normal.woff2",
)
RATES = (0, 0.03, 0.06, 0.12, 0.25)
GLYPHS_A_FONT = 60
DRAWN_SIZE = 128  # Glyphs are bent and spoilt at this size, and judged at half of it.


@frozen
class Case:
    """A right glyph, the two that it is held against, and the blur that it gets once spoilt."""

    font: str
    ink: Ink
    references: tuple[Ink, Ink]
    true_strokes: int
    blur: float = 0

    def count(self, ink: Ink) -> tuple[int, int]:
        small = np.asarray(Image.fromarray(ink).reduce(2))
        blurred = ndimage.gaussian_filter(small, self.blur)
        errors = count_stroke_errors(blurred, self.references, self.true_strokes)
        return errors.missing, errors.redundant


def drawn(font: Font, characters: list[str], placement: Placement) -> list[Ink]:
    return [draw_character(font, each, DRAWN_SIZE, placement) for each in characters]


def font_cases(path: Path, rng: np.random.Generator) -> list[Case]:
    """A font's own glyphs, to be held against Kai's and Noto Sans's in its frame."""
    font = Font(str(path))
    known = [c for c in charset("gb2312-1")[1::2] if c in stroke_sequences() and not font.lacks(c)]
    characters = [known[row] for row in rng.choice(len(known), GLYPHS_A_FONT, replace=False)]
    own = drawn(font, characters, Placement())
    kai, sans = (
        drawn(other, characters, fit_placement(drawn(other, characters, Placement()), own))
        for other in (Font("bundled:kai"), Font("bundled:noto-sans-sc"))
    )
    return [
        Case(path.name, own[row], (kai[row], sans[row]), len(stroke_sequences()[character]))
        for row, character in enumerate(characters)
    ]


def bent(case: Case, farthest: float, rng: np.random.Generator, blur: float = 0) -> Case:
    """As a generator might draw it: moved by up to a share of the side, and 0.7 to 1.6 as heavy."""
    flow = ndimage.zoom(rng.normal(size=(2, 4, 4)), (1, DRAWN_SIZE / 4, DRAWN_SIZE / 4))
    flow *= farthest * DRAWN_SIZE / np.hypot(*flow).max()
    places = np.indices(case.ink.shape) + flow
    depth = ndimage.map_coordinates(depth_in_ink(case.ink), places, order=1, mode="nearest")
    growth = rng.uniform(-0.15, 0.3) * stroke_width(case.ink)
    cover = np.clip(ndimage.gaussian_filter(depth, 0.8) + growth + 0.5, 0, 1)
    references = case.ink, case.references[0]
    return evolve(case, ink=(255 * cover).astype(np.uint8), references=references, blur=blur)


def spoilt(case: Case, rate: float, rng: np.random.Generator) -> tuple[Ink, tuple[int, int]]:
    """The glyph with faults at about this rate, and how many strokes were erased and added."""
    ink, (erased, added) = case.ink, rng.binomial(case.true_strokes, rate / 2, 2).tolist()
    erased = min(erased, case.true_strokes - 1)
    # Erasing comes first, lest it take an added stroke away again.
    for _ in range(erased):
        ink = plant_fault(ink, rng, "erase")
    for _ in range(added):
        ink = plant_fault(ink, rng, "add")
    return ink, (erased, added)


def planted_rows(cases: list[Case], rng: np.random.Generator) -> list[dict[str, float]]:
    """A row for each rate. Faults are matched to counts by glyph and kind, not by place.

    A fault is found if the count rose above the clean glyph's. Every other count is a false alarm.
    """
    true_strokes, rows = sum(case.true_strokes for case in cases), []
    clean = np.array([case.count(case.ink) for case in cases])
    for rate in RATES:
        inks, faults = zip(*(spoilt(case, rate, rng) for case in cases), strict=True)
        planted, counted = np.array(faults), clean.copy()
        for row in np.flatnonzero(planted.any(1)):
            counted[row] = cases[row].count(inks[row])
        found = np.clip(counted - clean, 0, planted)
        measures = {
            "planted": planted.sum() / true_strokes,
            "estimated": counted.sum() / true_strokes,
            "false_alarms": (counted - found).sum() / true_strokes,
        }
        if rate:
            erased, added = found.sum(0) / planted.sum(0)
            measures |= {"found": found.sum() / planted.sum()}
            measures |= {"erased_found": erased, "added_found": added}
        rows.append({name: round(float(value), 4) for name, value in measures.items()})
    return rows


def estimate(cases: list[Case], change: Callable[[Ink], Ink] = lambda ink: ink) -> float:
    errors = sum(sum(case.count(change(case.ink))) for case in cases)
    return round(errors / sum(case.true_strokes for case in cases), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fonts", type=Path, default=Path("build/standins"), metavar="FOLDER")
    folder, rng = parser.parse_args().fonts, np.random.default_rng(2)
    if absent := [name for name in JUDGED_FONTS if not (folder / name).exists()]:
        parser.error(f"{folder} lacks {absent[0]}: run scripts/fetch_standins.py")
    cases = [case for name in JUDGED_FONTS for case in font_cases(folder / name, rng)]
    conditions = {
        "moved up to 3%": [bent(case, 0.03, rng) for case in cases],
        "moved up to 12%": [bent(case, 0.12, rng) for case in cases],
        "moved up to 5% and blurred": [bent(case, 0.05, rng, blur=1) for case in cases],
        "a third font": cases,
    }
    planted = {name: planted_rows(each, rng) for name, each in conditions.items()}
    own = [evolve(case, references=(case.ink, case.references[0])) for case in cases]
    wrong = [evolve(case, ink=own[row - 1].ink) for row, case in enumerate(own)]
    start = time.process_time()
    unplanted = {"another character": estimate(wrong)}  # The slowest case: no reference fits.
    seconds = time.process_time() - start
    unplanted |= {
        "blank": estimate(own, np.zeros_like),
        "thinned by 1 px": estimate(own, lambda ink: at_every_weight(ink)[3]),
        "thickened by 2 px": estimate(own, lambda ink: at_every_weight(ink)[9]),
    }
    results = {
        "glyphs": len(cases),
        "true_strokes": sum(case.true_strokes for case in cases),
        "planted": planted,
        "unplanted": unplanted,
        "false_alarms_by_font": {
            name: {font: estimate([c for c in each if c.font == font]) for font in JUDGED_FONTS}
            for name, each in conditions.items()
        },
        "most_cpu_ms_a_glyph": round(1000 * seconds / len(cases), 1),
    }
    RESULTS.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
    print(RESULTS.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
