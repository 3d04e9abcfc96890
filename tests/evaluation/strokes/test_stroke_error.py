import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from glyphforge_builtin.metrics.stroke_error import StrokeError
from planting import plant_fault
from scipy import ndimage

from glyphforge import (
    Evidence,
    GlyphforgeError,
    Images,
    NotJudged,
    Placement,
    at_every_weight,
    count_stroke_errors,
    load_recipe,
)
from glyphforge.evaluation.strokes.counting import StrokeErrors
from glyphforge.reading.fonts.drawing import draw_character
from glyphforge.reading.fonts.font import Font
from glyphforge.text.charsets import charset

SANS, KAI = "bundled:noto-sans-sc", "bundled:kai"
HANZI = charset("gb2312-1")[::125]


def drawn(characters, font=SANS, size=64, texts=None):
    font, images = Font(font), Images()
    for character, text in zip(characters, texts or characters, strict=True):
        images.add(draw_character(font, character, size, Placement(0.9, 0.9)), text)
    return images


@pytest.fixture(scope="module")
def score():
    corpus = SimpleNamespace(recipe=load_recipe("strokegan"))

    def score(images, source=None, real=None):
        evidence = Evidence(corpus, images, real or Images(), Images(), source)
        return StrokeError().score(images, evidence)

    return score


@pytest.mark.parametrize("size", [64, 128])
def test_characters_that_differ_by_known_strokes(score, size):
    wanted = "太目三大日十王"
    result = score(drawn("大口二犬田十王", size=size, texts=wanted), drawn(wanted, size=size))
    assert result.facts == {"samples": 7, "missing": 4, "redundant": 2, "true_strokes": 25}
    assert result == 6 / 25


@pytest.mark.parametrize(
    "change",
    [
        lambda ink: at_every_weight(ink)[2],
        lambda ink: at_every_weight(ink)[8],
        lambda ink: ndimage.gaussian_filter(ink, 1),
        lambda ink: ink // 2,
        lambda ink: np.maximum(ink, 255 * (np.indices(ink.shape) % 19 == 2).all(0).astype("u1")),
        Placement(0.9, 1.05, 0.05, -0.03).resample,
    ],
    ids=["thin", "heavy", "blurred", "pale", "specks", "moved"],
)
def test_right_strokes_are_right_however_they_are_drawn(score, change):
    source = drawn(HANZI)
    assert score(source.with_inks(map(change, source.inks)), source) < 0.015


@pytest.mark.parametrize(("kind", "fact"), [("erase", "missing"), ("add", "redundant")])
def test_most_planted_faults_are_counted_though_every_glyph_has_two(score, kind, fact):
    rng, source = np.random.default_rng(0), drawn(HANZI)
    spoilt = [plant_fault(plant_fault(ink, rng, kind), rng, kind) for ink in source.inks]
    assert 0.7 < score(source.with_inks(spoilt), source).facts[fact] / (2 * len(source)) < 1.2


@pytest.mark.parametrize("grey", [0, 40, 255])
def test_a_flat_image_lacks_every_stroke(score, grey):
    source = drawn("永字")
    result = score(source.with_inks([np.full((64, 64), grey, np.uint8)] * 2), source)
    assert (result, result.facts["missing"]) == (1, 11)


def test_either_layout_is_right_but_the_real_row_is_held_against_the_source(score):
    source, real = drawn("太"), drawn("大", KAI, texts="太")
    assert score(source.select([0]), source, real) == score(real.select([0]), source, real) == 0
    assert score(real, source, real) == 1 / 4


def test_the_reference_is_of_the_glyphs_own_style(score):
    real = drawn("太大", texts="太太")
    real.styles = ["dotted", "plain"]
    assert score(real.select([1, 0]), real=real) == 0


def test_only_known_hanzi_with_a_reference_are_judged(score):
    images = drawn("十大A口", texts=["十", "大", "A", None])
    assert score(images, drawn("十A"), drawn("大")).facts["samples"] == 2
    with pytest.raises(NotJudged, match="whose strokes are known"):
        score(drawn("A"), drawn("A"))
    with pytest.raises(NotJudged, match="to compare with"):
        score(images, drawn("口"))
    with pytest.raises(NotJudged, match="to compare with"):
        score(images, real=images)


def test_odd_references():
    (ink,) = drawn("二").inks
    assert count_stroke_errors(ink, [ink * 0], 2) == StrokeErrors(0, 2)
    for references in ([], [ink[:32]]):
        with pytest.raises(GlyphforgeError, match="square"):
            count_stroke_errors(ink, references, 2)


def test_counting_loads_no_font_library_and_font_building_no_torch():
    code = """import sys
from glyphforge import count_stroke_errors
assert not {"fontTools", "ufoLib2"} & set(sys.modules)
import glyphforge.apps.fonts.files.build, glyphforge.apps.fonts.tracing.trace
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)
