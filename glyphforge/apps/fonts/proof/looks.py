"""How unlike the drawn glyphs a generated one looks, close up."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy import ndimage

from glyphforge.core.frames import Ink
from glyphforge.evaluation.details import DETAIL_SIZE, KnownDetails, outline_windows
from glyphforge.evaluation.strokes.faults import at_compared_size
from glyphforge.support.console import tracked

Draw = Callable[[Sequence[str], int], Ink]
"""Gives the images of characters, at a size."""
_KNOWN_GLYPHS, _KNOWN_WINDOWS, _GLYPH_WINDOWS, _WORST_WINDOWS = 1000, 60_000, 300, 15
_AT_ONCE = 100


def known_details(draw: Draw, characters: Sequence[str]) -> KnownDetails:
    some = characters[:: len(characters) // _KNOWN_GLYPHS + 1]
    return KnownDetails(outline_windows(draw(some, DETAIL_SIZE), _KNOWN_WINDOWS, seed=0))


def measure_looks(draw: Draw, characters: Sequence[str], known: KnownDetails) -> list[list[float]]:
    """A row per glyph: its mean and its worst distance from the known details, and its density.

    The worst distances are where strokes fuse or collide, as no drawn glyph has such a corner. The
    more edge a glyph has, the more there is to misplace.
    """
    rows = []
    for start in tracked("Comparing with your glyphs", range(0, len(characters), _AT_ONCE)):
        inks = draw(characters[start : start + _AT_ONCE], DETAIL_SIZE)
        windows = [outline_windows([ink], _GLYPH_WINDOWS, seed=0) for ink in inks]
        distances = known.distances(torch.cat(windows)).split([len(each) for each in windows])
        blurred = ndimage.gaussian_filter(at_compared_size(inks) / np.float32(255), (0, 1, 1))
        densities = np.hypot(*np.gradient(blurred, axis=(1, 2))).mean((1, 2))
        for each, density in zip(distances, densities.tolist(), strict=True):
            worst = each.sort().values[-_WORST_WINDOWS:]
            means = [float(part.mean().nan_to_num()) for part in (each, worst)]
            rows.append([round(measure, 5) for measure in (*means, density)])
    return rows
