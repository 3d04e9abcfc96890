import json
import shutil

import numpy as np
import pytest
from glyphforge_builtin.metrics import pixels
from glyphforge_builtin.metrics.ocr import Ocr
from glyphforge_builtin.metrics.style import Style
from tiny import HANZI, drawn, tiny_run

import glyphforge
from glyphforge import Evidence, Frame, NotJudged, at_every_weight, load_recipe, shape_distance
from glyphforge.evaluation.results import score
from glyphforge.model.training_data import load_training_data


@pytest.fixture(scope="module")
def evidence():
    """Sans to Kai on 24 held-out characters, with the real glyphs standing in as generated."""
    settings = {"data.held_out": 0.0, "data.held_out_texts": list(HANZI)}
    corpus = load_training_data(load_recipe("strokegan", settings=settings))
    real = corpus.held_out_target
    return Evidence(corpus, real, real, corpus.target, corpus.held_out_source)


def test_ocr_reads_real_glyphs_and_not_wrong_or_blank_ones(evidence):
    pytest.importorskip("onnxruntime")
    real = evidence.real
    assert Ocr().score(real, evidence) >= 23 / 24
    assert Ocr().score(real.with_inks(real.inks[1:] + real.inks[:1]), evidence) == 0
    one = drawn("一", Frame("character", 64))
    blank = one.with_inks([one.inks[0] * 0])
    assert Ocr().score(blank, Evidence(evidence.corpus, blank, one, one, None)) == 0


def test_ocr_does_not_judge_what_it_cannot_read(evidence):
    hangul = evidence.real.select([0])
    hangul.texts = ["한"]
    with pytest.raises(NotJudged):
        Ocr().score(hangul, evidence)


def test_the_style_judge_takes_the_real_font_and_not_the_control(evidence):
    assert Style().score(evidence.real, evidence) >= 23 / 24
    assert Style().score(evidence.control, evidence) <= 0.25


def test_shape_error_is_0_for_the_truth_and_1_for_the_best_control(evidence):
    assert pixels.ShapeError().score(evidence.real, evidence) == pytest.approx(0, abs=1e-6)
    assert pixels.ShapeError().score(evidence.control, evidence) == 1
    assert pixels.ShapeError().score(evidence.source, evidence) >= 1


def test_shape_distance_ignores_how_dark_the_ink_is(evidence):
    inks = evidence.real.inks
    assert shape_distance([ink // 2 for ink in inks], inks) < 0.001


def test_each_control_weight_moves_an_edge_by_a_quarter_pixel():
    bar = np.zeros((64, 64), np.uint8)
    bar[:, 28:36] = 255
    widths = [ink[32].sum() / 255 for ink in at_every_weight(bar)]
    assert widths == pytest.approx([8 + weight / 2 for weight in range(-5, 9)], abs=0.05)


def test_l1_and_ssim_of_flat_greys(evidence):
    flat = evidence.real.with_inks([np.full((64, 64), 51, np.uint8)] * 24)
    darker = flat.with_inks([np.full((64, 64), 153, np.uint8)] * 24)
    against_flat = Evidence(evidence.corpus, darker, flat, flat, None)
    assert pixels.L1().score(darker, against_flat) == pytest.approx(0.4)
    assert pixels.Ssim().score(darker, against_flat) == pytest.approx(0.8, abs=1e-3)
    assert pixels.Ssim().score(evidence.real, evidence) == pytest.approx(1)


def test_a_speck_is_told_from_a_dot(evidence):
    (ink,) = drawn("主", Frame("character", 64)).inks
    assert not pixels.has_speck(ink)
    ink[2, 2] = 90
    assert pixels.has_speck(ink)


def test_sharpness_and_diversity_of_known_images(evidence):
    left, right = np.zeros((2, 8, 8), np.uint8)
    left[:, :4], right[:, 2:6] = 255, 255
    pair = glyphforge.Images([left, right], ["a", "a"], [None, None])
    assert pixels.Sharpness().score(pair, evidence) == 1
    assert pixels.Diversity().score(pair, evidence) == 0.5


@pytest.mark.parametrize(("grey", "word"), [(0, "blank"), (255, "inverted"), (255, "collapsed")])
def test_poor_output_is_named(evidence, tmp_path, grey, word):
    import attrs

    poor = evidence.real.with_inks([np.full((64, 64), grey, np.uint8)] * 24)
    recipe = attrs.evolve(evidence.corpus.recipe, metrics={})
    notes = score(tmp_path, 1, recipe, Evidence(evidence.corpus, poor, poor, poor, None)).notes
    assert word in " ".join(notes)


def test_evaluate_repeats_the_runs_own_scores(glyph_run, cli):
    status, out, _ = cli("evaluate", glyph_run, glyph_run / "model.safetensors", "--json")
    first, second = json.loads(out)
    saved = json.loads((glyph_run / "evaluation.json").read_text(encoding="utf-8"))
    assert (status, first["run"]) == (0, str(glyph_run))
    assert first["metrics"] == second["metrics"] == saved["metrics"]
    assert (first["real"]["l1"], first["control"]["shape_error"]) == (0, 1)
    assert "shape_error" in cli("evaluate", glyph_run)[1]


def test_evaluate_refuses_changed_data(glyph_run):
    with pytest.raises(glyphforge.GlyphforgeError, match="has changed since it trained"):
        glyphforge.evaluate(glyph_run, target="bundled:kai")


def test_the_report_is_self_contained_and_escapes_names(glyph_folder, tmp_path):
    data = shutil.copytree(glyph_folder, tmp_path / "a&b'c")
    page = (tiny_run(tmp_path / "run", data).folder / "report.html").read_text(encoding="utf-8")
    assert "a&amp;b&#39;c" in page
    assert page.count('src="') == page.count('src="data:') == 3 * 3 + 1
