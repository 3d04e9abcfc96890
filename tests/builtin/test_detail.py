import numpy as np
import pytest
from glyphforge_builtin.metrics.detail import DetailDistance
from scipy import ndimage
from tiny import HANZI, drawn

from glyphforge import Evidence, Frame, NotJudged


def evidence_at(size):
    frame, font = Frame("character", size), "bundled:noto-sans-sc"
    real, learned = drawn(HANZI[:6], frame, font), drawn(HANZI[6:], frame, font)
    return Evidence(None, real, real, learned, None)


def test_real_glyphs_score_1_and_rounded_corners_more():
    evidence, metric = evidence_at(256), DetailDistance(known_windows=10_000, windows=1000)
    real = evidence.real
    soft = real.with_inks(ndimage.gaussian_filter(ink, 4) for ink in real.inks)
    assert metric.score(real, evidence) == 1
    assert metric.score(soft, evidence) > 1.3
    with pytest.raises(NotJudged, match="blank"):
        metric.score(real.with_inks(map(np.zeros_like, real.inks)), evidence)


def test_small_images_are_not_judged():
    with pytest.raises(NotJudged, match="under 128 px"):
        DetailDistance().score((evidence := evidence_at(64)).real, evidence)
