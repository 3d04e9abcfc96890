"""Does the proof sheet put the glyphs that are really worst first?

    python scripts/fetch_standins.py && python benchmarks/ranking.py

It completes the fonts of `benchmarks/completion.py`, or uses those that are in its work folder, and
compares each generated glyph with the true font's, which the ranking never sees:

- shape: the glyph's own term of the shape error, a blurred distance to the true glyph at 64 px.
- detail: its own term of the detail distance. A window on its outline is compared with 150,000
  windows of the drawn glyphs, and with every window of the true glyph.

The worst tenth is by the sum of the two, each in standard deviations from the font's mean. The
figure is the share of that tenth in the first fifth of the sheet, where chance gives 20%. The other
columns take the worst tenth by each measure alone, and by both relative to the character: shape
over the control's for that character, and detail over the true glyph's.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from completion import CONTROL, FONTS, JUDGED_SIZE, cut_font, parser_for
from numpy.typing import NDArray
from scipy.stats import zscore

import glyphforge
from glyphforge.apps.fonts.completion.rendering import drawn, in_frame_of
from glyphforge.evaluation.details import (
    DETAIL_SIZE,
    KnownDetails,
    outline_windows,
    squared_distances,
)
from glyphforge.reading.fonts.font import Font
from glyphforge.support.files import write_text

TUNED_ON = ("song", "kai")
KNOWN_WINDOWS, GLYPH_WINDOWS, ALL_WINDOWS, SEED, AT_ONCE = 150_000, 500, 10**4, 2027, 100
WORST_SHARE, FIRST_SHARE = 0.1, 0.2
Scores = NDArray[np.float64]


def shape_errors(font: Font, real: Font, judged: Sequence[str]) -> Scores:
    pairs = zip(drawn(font, judged, JUDGED_SIZE), drawn(real, judged, JUDGED_SIZE), strict=True)
    return np.array([glyphforge.shape_distance([ours], [truth]) for ours, truth in pairs])


def detail_errors(built: Font, real: Font, learned: Font, judged: Sequence[str]) -> Scores:
    """For each glyph: its distance, and its and the true glyph's from the drawn glyphs alone."""
    own = drawn(learned, learned.letters, DETAIL_SIZE)
    known, rows = KnownDetails(outline_windows(own, KNOWN_WINDOWS, SEED)), []
    for start in range(0, len(judged), AT_ONCE):
        ours, truths = (
            [
                outline_windows([ink], count, SEED)
                for ink in drawn(font, judged[start : start + AT_ONCE], DETAIL_SIZE)
            ]
            for font, count in ((built, GLYPH_WINDOWS), (real, ALL_WINDOWS))
        )
        sampled = [*ours, *(truth[:GLYPH_WINDOWS] for truth in truths)]
        found = known.distances(torch.cat(sampled)).split([len(each) for each in sampled])
        for at, (windows, truth) in enumerate(zip(ours, truths, strict=True)):
            least = found[at].minimum(squared_distances(windows, truth).amin(1))
            rows.append([float(each.mean()) for each in (least, found[at], found[len(ours) + at])])
    return np.array(rows)


def badness(built: Font, real: Font, learned: Font, judged: Sequence[str]) -> dict[str, Scores]:
    shape, control = (shape_errors(font, real, judged) for font in (built, Font(CONTROL)))
    detail, ours, truth = detail_errors(built, real, learned, judged).T
    return {
        "shape and detail": zscore(shape) + zscore(detail),
        "shape": shape,
        "detail": detail,
        "relative": zscore(shape / control) + zscore(np.log(ours / truth)),
    }


def share_found(scores: Scores) -> float:
    """`scores` are in the sheet's order."""
    worst = np.argsort(-scores)[: round(WORST_SHARE * len(scores))]
    return float(np.mean(worst < FIRST_SHARE * len(scores)))


def measure(name: str, options: argparse.Namespace) -> dict[str, float]:
    real, given, judged = cut_font(name, options)
    out, text = options.work / f"{name}{given.suffix}", options.work / f"{name}.txt"
    write_text(text, "".join(judged))
    result = glyphforge.complete(given, out, text_file=text, device="cpu")
    order, learned = [verdict.character for verdict in result.generated], Font(given)
    scores = badness(in_frame_of(Font(out), learned), real, learned, order)
    return {"glyphs": len(order)} | {key: share_found(each) for key, each in scores.items()}


def main() -> None:
    parser = parser_for(__doc__, "ranking.json")
    names = [name for name in FONTS if not name.endswith("suggested")]
    parser.add_argument("--rows", nargs="+", choices=FONTS, default=names)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    results: Path = options.results
    rows = json.loads(results.read_bytes()) if results.exists() else {}
    for name in options.rows:
        rows[name] = measure(name, options) | {"tuned on": name in TUNED_ON}
        write_text(results, json.dumps(rows, indent=2) + "\n")
        print(name, rows[name])


if __name__ == "__main__":
    main()
