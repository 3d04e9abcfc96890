"""Estimate how many strokes a glyph lacks, and how many it has to spare.

`stroke_faults` ranks glyphs that are already laid on their sources against their batch. This
takes the same centre lines, lays them on each other itself, and counts in one glyph alone.
"""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from glyphforge.core.frames import Ink
from glyphforge.evaluation.strokes.centre_lines import CentreLines, Points, centre_lines
from glyphforge.evaluation.strokes.matching import Matched, match
from glyphforge.support.errors import GlyphforgeError

# In pixels at the compared size.
_SHORTEST_STROKE = 4.0
_LONGEST_TERMINAL = 7.0
_FARTHEST_MOVE = 9.0


@frozen
class StrokeErrors:
    """The estimated faults of one glyph."""

    missing: int
    """How many strokes it lacks."""
    redundant: int
    """How many strokes it has too many."""

    @property
    def total(self) -> int:
        """Both counts together."""
        return self.missing + self.redundant


def count_stroke_errors(ink: Ink, references: Sequence[Ink], true_strokes: int) -> StrokeErrors:
    """A glyph's errors against whichever of the right glyphs in `references` gives the fewest.

    Images are squares of any size. A glyph in which no stroke shows lacks all `true_strokes`.
    """
    if not len(references) or any(each.shape != (len(each),) * 2 for each in (ink, *references)):
        raise GlyphforgeError("Cannot count strokes: pass a square image and square references.")
    image, counts = centre_lines(ink), []
    if not len(image.points):
        return StrokeErrors(true_strokes, 0)
    for reference in references:
        missing, redundant = _unmatched(centre_lines(reference), image)
        # Each leg of a bent stroke is counted, so there can be more legs than strokes.
        counts.append(StrokeErrors(min(len(missing), true_strokes), len(redundant)))
        if not counts[-1].total:
            break
    return min(counts, key=lambda count: count.total)


def _unmatched(reference: CentreLines, image: CentreLines) -> tuple[list[complex], list[complex]]:
    """The middles, in the image, of its missing strokes and of its redundant ones."""
    if not len(reference.points):
        strokes = np.flatnonzero(np.bincount(image.runs, image.lengths) > _SHORTEST_STROKE)
        return [], [image.points[image.runs == run].mean() for run in strokes]
    wanted, drawn = match(reference, image)
    missing, redundant = [], _lone_strokes(drawn, reference, image.points)
    for middle in _lone_strokes(wanted, image, wanted.places):
        # Missing here and redundant close by is one stroke that the bend did not reach.
        distances = [abs(middle - other) for other in redundant]
        if distances and min(distances) < _FARTHEST_MOVE:
            del redundant[distances.index(min(distances))]
        else:
            missing.append(middle)
    return missing, redundant


def _lone_strokes(side: Matched, other: CentreLines, in_image: Points) -> list[complex]:
    """The middles of the runs that have neither a partner nor ink in the other glyph."""
    runs, unpaired = side.lines.runs, side.unpaired > 0.5
    # Heavy strokes run together and lose their centre lines, but their ink is still there.
    bare = unpaired & ~other.has_stroke_at(side.places)
    length, unpaired_length, bare_length = (
        np.bincount(runs, side.lines.lengths * counted) for counted in (True, unpaired, bare)
    )
    is_lone = (bare_length > _LONGEST_TERMINAL) | (
        (bare_length > _SHORTEST_STROKE) & (unpaired_length > length / 2)
    )
    return [in_image[bare & (runs == run)].mean() for run in np.flatnonzero(is_lone)]
