import numpy as np
import pytest
from planting import plant_fault
from scipy import ndimage

from glyphforge.core.frames import Placement
from glyphforge.evaluation.strokes.faults import stroke_faults
from glyphforge.evaluation.strokes.skeleton import depth_in_ink
from glyphforge.reading.fonts.drawing import draw_character
from glyphforge.reading.fonts.font import Font
from glyphforge.support.errors import GlyphforgeError
from glyphforge.text.charsets import charset

SIZE = 128


def drawn(characters):
    font = Font("bundled:noto-sans-sc")
    return np.stack([draw_character(font, c, SIZE, Placement()) for c in characters])


def restyled(ink, rng, growth):
    """A stand-in for a model: strokes moved by up to 3 pixels, reweighted and rounded."""
    flow = ndimage.zoom(rng.uniform(-3, 3, (2, 6, 6)), (1, SIZE / 6, SIZE / 6), order=1)
    depth = ndimage.map_coordinates(
        depth_in_ink(ink), np.indices(ink.shape) + flow, order=1, mode="nearest"
    )
    return (255 * np.clip(ndimage.gaussian_filter(depth, 0.8) + growth + 0.5, 0, 1)).astype("u1")


@pytest.mark.parametrize("growth", [-1, 1])
def test_planted_faults_land_in_the_worst_tenth(growth):
    rng, source = np.random.default_rng(0), drawn(charset("gb2312-1")[::9][:400])
    generated = np.stack([restyled(ink, rng, growth) for ink in source])
    spoilt = range(0, 400, 20)
    for index in spoilt:
        generated[index] = plant_fault(generated[index], rng, "add" if index % 40 else "erase")
    scores = np.array([finding.score for finding in stroke_faults(source, generated)])
    assert np.isin(spoilt, np.argsort(-scores)[:40]).mean() >= 0.9


def test_each_fault_gets_its_reason():
    source = drawn("太大目十口" + "".join(charset("gb2312-1")[:40]))
    generated = source.copy()
    generated[:2] = drawn("大犬")
    counters, _ = ndimage.label(source[2] < 250)
    generated[2][counters == 2] = 255
    generated[3] = ndimage.grey_dilation(source[3], 9)
    generated[4] = 0
    findings = stroke_faults(source, generated)
    reasons = [finding.reason for finding in findings[:5]]
    assert reasons == ["lost stroke", "extra stroke", "merged strokes", "weight", "lost stroke"]
    assert min(f.score for f in findings[:5]) > 2 > max(f.score for f in findings[5:])


def test_one_glyph_or_none_can_be_judged():
    assert stroke_faults(drawn("太"), drawn("大"))[0].score > 2
    assert stroke_faults(drawn("太")[:0], drawn("大")[:0]) == []
    with pytest.raises(GlyphforgeError, match="one shape"):
        stroke_faults(drawn("太大"), drawn("大"))


def test_erasing_takes_one_whole_stroke_and_spares_the_one_it_crosses():
    (cross,) = drawn("十")
    for seed in range(10):
        left = plant_fault(cross, np.random.default_rng(seed), "erase") > 127
        rows, columns = np.nonzero(left)
        assert ndimage.label(left)[1] == 1
        assert min(np.ptp(rows), np.ptp(columns)) < 16


def test_planted_faults_include_dots():
    rng, (ink,) = np.random.default_rng(0), drawn("点")
    for kind, sign in (("erase", -1), ("add", 1)):
        changes = [sign * (plant_fault(ink, rng, kind).sum() / ink.sum() - 1) for _ in range(30)]
        assert 0 < min(changes) < 0.1 < max(changes)
