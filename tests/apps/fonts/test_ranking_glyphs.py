from functools import partial

import numpy as np
import torch
from scipy import ndimage

from glyphforge.apps.fonts.completion.rendering import drawn
from glyphforge.apps.fonts.parts.composer import Origin
from glyphforge.apps.fonts.proof.looks import known_details, measure_looks
from glyphforge.apps.fonts.proof.ranking import ranked
from glyphforge.evaluation.details import KnownDetails, outline_windows, squared_distances
from glyphforge.reading.fonts.font import Font
from glyphforge.text.charsets import charset

SONG = Font("bundled:song-sc")
OWN, NEW = charset("gb2312-1")[:600:10], charset("gb2312-1")[605:805:10]


def test_the_clustered_search_is_near_the_exact_one():
    known, new = (outline_windows(drawn(SONG, c, 256), n, 0) for c, n in ((OWN, 9000), (NEW, 500)))
    exact, found = squared_distances(new, known).amin(1), KnownDetails(known).distances(new)
    assert torch.all(found >= exact - 1e-3)
    assert found.mean() < 1.05 * exact.mean()


def test_soft_corners_fused_strokes_and_collisions_are_in_the_first_fifth():
    soft, colliding, fused = NEW[:3]

    def spoiled(characters, size):
        inks = drawn(SONG, characters, size)
        inks[0] = 255 * (ndimage.gaussian_filter(inks[0], 4.5) > 70)
        inks[2] = ndimage.grey_closing(inks[2], 19)
        return inks

    rows = measure_looks(spoiled, NEW, known_details(partial(drawn, SONG), OWN))
    looks, origins = dict(zip(NEW, rows, strict=True)), {colliding: Origin(faults=("collision",))}
    verdicts = ranked(NEW, {}, looks, {}, origins).verdicts
    assert (verdicts[0].character, verdicts[0].reasons) == (colliding, ("collision",))
    assert {verdict.character for verdict in verdicts[: len(NEW) // 5]} > {soft, fused}
    assert not any(verdict.reasons for verdict in verdicts[3:])
    assert np.all(np.diff([verdict.score for verdict in verdicts]) <= 0)
