"""Find generated glyphs whose strokes differ from their source's.

Each check lays one image's centre lines over the other image and sums how far they fall from
where they should be, within a small window that may slide a little. Sliding forgives a stroke
that has moved, and centre lines forgive another weight or other terminals.
"""

import itertools
from collections.abc import Sequence
from typing import Literal

import numpy as np
from attrs import frozen
from PIL import Image

from glyphforge.core.frames import Ink
from glyphforge.evaluation.strokes.skeleton import Floats, Mask, depth_in_ink, ridges, stroke_width
from glyphforge.support.errors import GlyphforgeError

Reason = Literal["lost stroke", "extra stroke", "merged strokes", "weight"]
REASONS: tuple[Reason, ...] = ("lost stroke", "extra stroke", "merged strokes", "weight")

COMPARED_SIZE = 64  # Images are compared at this size, and lengths below are in its pixels.
_SLIDE = 3
_WINDOW = 3.0
_FARTHEST = 3.0
_CHUNK = 64
# Per reason, the least spread that a batch is credited with, lest trifles stand out in a good one.
_LEAST_SPREAD = np.array([0.25, 0.25, 0.4, 0.12])
_SMALLEST_BATCH = 8


@frozen
class Finding:
    """The likeliest fault of one glyph. Sort by `score`, highest first.

    A score of 0 is the batch's median, and 1 is as far above it as the batch's ordinary glyphs
    reach. Every glyph has a `reason`, which means little at a score below about 2.
    """

    score: float
    reason: Reason


def stroke_faults(source: Ink, generated: Ink) -> list[Finding]:
    """One finding per glyph, for two ink batches of one shape (glyph, row, column).

    `source` should be warped onto the generated layout, to within about 3% of the image's side.
    Pass a whole font at once: what is usual for the batch, such as its weight, is no fault.
    """
    if source.shape != generated.shape or source.ndim != 3:
        raise GlyphforgeError(
            f"Cannot compare images of shapes {source.shape} and {generated.shape}: "
            "pass two batches of one shape (glyph, row, column)."
        )
    return findings(measure_strokes(source, generated))


def measure_strokes(source: Sequence[Ink] | Ink, generated: Ink) -> Floats:
    """A row for `findings` per glyph, which depends on that glyph alone."""
    chunks = [
        _measure(
            *(at_compared_size(np.array(each[at : at + _CHUNK])) for each in (source, generated))
        )
        for at in range(0, len(source), _CHUNK)
    ]
    return np.concatenate([np.zeros((0, len(REASONS)), np.float32), *chunks])


def findings(rows: Sequence[Sequence[float]] | Floats) -> list[Finding]:
    """Rank each row of `measure_strokes` against the others."""
    if not len(rows):
        return []
    measures = np.array(rows, np.float32)
    measures[:, 3] = np.abs(measures[:, 3] - np.median(measures[:, 3]))
    usual, high = np.quantile(measures, [0.5, 0.85], axis=0)
    if len(measures) < _SMALLEST_BATCH:
        usual = high = np.zeros(len(REASONS))
    scores = (measures - usual) / np.maximum(high - usual, _LEAST_SPREAD)
    return [_finding(dict(zip(REASONS, row, strict=True))) for row in scores.tolist()]


def _finding(scores: dict[Reason, float]) -> Finding:
    reason = max(scores, key=scores.__getitem__)
    # A gap that has filled in is extra ink too, but it is the more telling reason.
    if reason == "extra stroke" and scores["merged strokes"] > scores[reason] / 2:
        return Finding(scores[reason], "merged strokes")
    return Finding(scores[reason], reason)


def at_compared_size(batch: Ink) -> Ink:
    method = Image.Resampling.BOX if batch.shape[-1] > COMPARED_SIZE else Image.Resampling.BILINEAR
    return np.array(
        [Image.fromarray(ink).resize((COMPARED_SIZE, COMPARED_SIZE), method) for ink in batch]
    )


def _measure(source: Ink, generated: Ink) -> Floats:
    """A row per glyph and a column per reason; for weight, the log ratio of stroke widths."""
    source_depth = np.stack([depth_in_ink(ink) for ink in source])
    generated_depth = np.stack([depth_in_ink(ink) for ink in generated])
    source_width = stroke_width(source)[:, None, None]
    generated_width = stroke_width(generated)[:, None, None]
    lost = _worst_window(ridges(source_depth), -generated_depth)
    extra = _worst_window(ridges(generated_depth), -source_depth)
    # A gap between strokes should survive where it is wider than the strokes have grown.
    gaps = ridges(-source_depth - np.maximum(generated_width - source_width, 0) / 2 - 0.5)
    merged = _worst_window(gaps, generated_depth - generated_width / np.float32(4))
    weight = np.log((generated_width + 0.5) / (source_width + 0.5))[:, 0, 0]
    return np.stack([lost, extra, merged, weight], axis=1)


def _worst_window(lines: Mask, miss: Floats) -> Floats:
    """Per glyph, the most `miss` that `lines` gather in any window, at that window's best slide."""
    centres = np.arange(1, COMPARED_SIZE, 2)[:, None]
    window = np.exp(-0.5 * ((np.arange(COMPARED_SIZE) - centres) / _WINDOW) ** 2).astype(np.float32)
    margin = (_SLIDE, _SLIDE)
    padded = np.pad(np.clip(miss, 0, _FARTHEST), [(0, 0), margin, margin], mode="edge")
    weights = lines.astype(np.float32)
    least = np.full((len(lines), len(centres), len(centres)), np.inf, np.float32)
    for y, x in itertools.product(range(2 * _SLIDE + 1), repeat=2):
        gathered = (
            window @ (weights * padded[:, y : y + COMPARED_SIZE, x : x + COMPARED_SIZE]) @ window.T
        )
        np.minimum(least, gathered, out=least)
    worst: Floats = np.sqrt(least.max((1, 2)))
    return worst
