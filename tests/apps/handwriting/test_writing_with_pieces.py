"""A run on lines: its reader, its pieces, what it generates, and what that gains."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest
import torch
from attrs import evolve
from tiny import read_output
from written_lines import random_lines, write_lines

import glyphforge
from glyphforge import GlyphforgeError, Images, Model
from glyphforge.apps.handwriting.gain import new_texts
from glyphforge.model.header import load_header
from glyphforge.model.storage import load_tensors
from glyphforge.reading.scans.cleaning import connected_pieces

LINES, NEW = random_lines(80, seed=0), random_lines(30, seed=1)
ODD_ONE = "سم ك"  # the only line with a kaf, and held out
SETTINGS = {
    "data.source": {"use": "font", "path": "bundled:noto-naskh-arabic"},
    "data.held_out_texts": [ODD_ONE],
    "hand.reader_steps": 200,
    "generator.channels": 4,
    "discriminators.main.channels": 4,
    "metrics": {"error": {"use": "line-error", "steps": 2}},
    "training.batch_size": 2,
}


def train(scans, out, steps=2, settings=None):
    settings = SETTINGS | (settings or {})
    return glyphforge.run("handwriting", target=scans, out=out, steps=steps, settings=settings)


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("lines") / "scans", [*LINES, ODD_ONE])


@pytest.fixture(scope="module")
def run(scans):
    return train(scans, scans.parent / "run").folder


@pytest.fixture(scope="module")
def model(run):
    return glyphforge.load_model(run)


def with_mix(model, **options):
    hand = evolve(model.recipe.hand, **{"pieces": 0, "plain": 0, **options})
    return Model(
        evolve(model.recipe, hand=hand), model.header, model.generator, model.device, model.hand
    )


def test_new_lines_from_pieces_show_their_labels(model):
    results = list(with_mix(model, pieces=1, tolerance=1).draw(NEW))
    assert {each.kind for each in results} == {"pieces"}
    assert model.hand.reader.error_rate(Images([d.ink for d in results], NEW, [None] * 30)) < 0.1


def test_a_writer_gets_mostly_their_own_pieces(model):
    def darkness(style):
        inks = [each.ink for each in with_mix(model, pieces=1).draw(NEW, style=style)]
        return np.mean([np.median(ink[ink > 100]) for ink in inks])

    assert darkness("amal") > darkness("badr") + 10


def test_held_out_lines_reach_neither_the_pieces_nor_the_reader(model):
    assert "ك" not in model.hand.reader.alphabet
    assert "ك" not in {form.text for form in model.hand.forms}


def test_a_form_that_nobody_wrote_comes_from_the_template_and_is_kept(model):
    short, long = with_mix(model, pieces=1).draw(["سم ب", "سم ب ضغط 7"], style="amal")
    assert (short.kind, long.kind) == ("pieces", "pieces")
    # The word with its two dots, and the digit.
    assert len(connected_pieces(long.ink)[1]) == len(connected_pieces(short.ink)[1]) + 4


def test_a_letter_that_neither_has_is_named(model):
    (miss,) = model.draw(["سم ก"], count=3)
    assert miss.ink is None and "U+0E01" in miss.reason


def test_samples_that_the_reader_cannot_match_are_drawn_plain(model):
    hand = model.hand
    a, b = (next(i for i, f in enumerate(hand.forms) if f == (t, False, False)) for t in "او")
    forms = list(hand.forms)
    forms[a], forms[b] = forms[b], forms[a]
    wrong = Model(
        model.recipe, model.header, model.generator, model.device, evolve(hand, forms=forms)
    )
    assert {each.kind for each in with_mix(wrong, pieces=1).draw(["ا ا ا ا ا ا"], count=5)} == {
        "plain"
    }


@pytest.mark.parametrize("kind", ["pieces", "plain", "restyled", "restyled_pieces"])
def test_each_kind_is_framed_and_does_not_depend_on_its_neighbours(model, kind):
    mixed = with_mix(model, **{kind: 1, "tolerance": 1})
    results = list(mixed.draw(NEW[:6], seed=3))
    for each in results:
        assert (each.kind, len(each.ink)) == (kind, 48)
        assert each.ink[[0, -1]].max() < 25 and each.ink[:, [0, -1]].max() < 25
    (alone,) = with_mix(model, **{kind: 1, "tolerance": 1}).draw(NEW[5:6], seed=3)
    assert np.array_equal(alone.ink, results[5].ink)


def test_generate_says_which_kind_each_sample_is(run, tmp_path):
    glyphforge.generate(run, tmp_path / "out", text="\n".join(NEW), lines=True, count=2)
    kinds = Counter(row["kind"] for row in read_output(tmp_path / "out"))
    assert kinds.keys() == {"pieces", "plain"} and kinds["pieces"] > kinds["plain"]


def test_the_report_has_the_error_on_generated_and_on_held_out_lines(run):
    scores = json.loads((run / "evaluation.json").read_text(encoding="utf-8"))
    assert scores["held_out"] and scores["metrics"]["error"] > 0 and scores["real"]["error"] > 0


def test_a_run_keeps_its_pieces_when_it_goes_on_with_another_mix(scans, run, model, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    (copy / "model.safetensors").unlink()
    train(scans, copy, steps=3, settings={"hand.plain": 0})
    later = glyphforge.load_model(copy)
    assert later.recipe.hand.plain == 0
    assert all(map(torch.equal, later.hand.tensors().values(), model.hand.tensors().values()))
    assert str(scans.parent).encode() not in (copy / "model.safetensors").read_bytes()
    with pytest.raises(GlyphforgeError, match="reader_steps was 200"):
        train(scans, copy, steps=3, settings={"hand.reader_steps": 5})


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("pieces.shapes", lambda t: t * 10_000),
        ("pieces.corners", lambda t: t + 1e9),
        ("pieces.form", lambda t: t + 2**30),
        ("pieces.pixels", lambda t: t[:-1]),
        ("pieces.pens", lambda t: t * 0),
        ("reader.head.layer.weight", lambda t: t[:, :0]),
        ("facts", lambda t: t[:-9]),
    ],
)
def test_a_model_with_impossible_pieces_is_refused(run, tmp_path, name, change):
    tensors = load_tensors(run / "model.safetensors")
    tensors[f"hand.{name}"] = change(tensors[f"hand.{name}"])
    load_header(run / "model.safetensors").save(tmp_path / "odd.safetensors", tensors)
    with pytest.raises(GlyphforgeError, match="damaged"):
        glyphforge.load_model(tmp_path / "odd.safetensors")


@pytest.mark.parametrize(
    ("recipe", "hand", "reason"),
    [("handwriting", {"pieces": 0, "plain": 0}, "share above 0"), ("ligature", {}, "hand needs")],
)
def test_a_hand_table_that_cannot_work_is_refused(scans, recipe, hand, reason):
    with pytest.raises(GlyphforgeError, match=reason):
        glyphforge.load_recipe(recipe, target=scans, settings={"hand": hand})


def test_ocr_gain_has_three_rows_on_the_held_out_lines(run, tmp_path):
    (text := tmp_path / "text.txt").write_text("\n".join(NEW), encoding="utf-8")
    gain = glyphforge.ocr_gain(run, text, seeds=2, steps=3, count=8).as_json()
    assert (gain["real_images"], gain["test_images"]) in [(71, 10), (72, 9)]
    added = {name: row["added_images"] for name, row in gain["rows"].items()}
    assert added == {"real_only": 0, "plain_fonts": 8, "generated": 8}
    for row in gain["rows"].values():
        assert row["spread"] == pytest.approx(np.std(row["errors"], ddof=1))


def test_ocr_gain_tests_on_no_line_that_was_trained_on(scans, run, model, tmp_path):
    (text := tmp_path / "text.txt").write_text(NEW[0], encoding="utf-8")
    gain = glyphforge.ocr_gain(run, text, test=scans, seeds=1, steps=1, count=1)
    assert gain.real_images + gain.test_images == 81
    lines = Images([None] * 2, LINES[:2], [None] * 2)
    assert set(new_texts(model, "\n".join(LINES[:3]), lines, lines, 4)) == {LINES[2]}
    other = write_lines(tmp_path / "other", NEW[:3])
    with pytest.raises(GlyphforgeError, match="not the data"):
        glyphforge.ocr_gain(run, text, target=other)
