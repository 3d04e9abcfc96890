"""A run's folder after some of its files were lost, damaged or edited."""

import json
import shutil

import pytest
import torch
from tiny import tiny_arguments, tiny_run

import glyphforge
from glyphforge import GlyphforgeError
from glyphforge.model.storage import load_metadata, load_tensors, save_tensors

MODEL, CHECKPOINT = "model.safetensors", "checkpoint.safetensors"


def with_nan(file):
    tensors = load_tensors(file)
    name = next(name for name in tensors if name.endswith("weight") and "optimizer" not in name)
    save_tensors(file, tensors | {name: tensors[name] * torch.nan}, load_metadata(file))


DAMAGE = {
    "deleted": lambda file: file.unlink(),
    "truncated": lambda file: file.write_bytes(file.read_bytes()[:-50]),
    "emptied": lambda file: file.write_bytes(b""),
    "not finite": with_nan,
}


@pytest.fixture
def run(glyph_run, tmp_path):
    return shutil.copytree(glyph_run, tmp_path / "run")


def pixels(run):
    return next(glyphforge.load_model(run).draw("永")).ink.tobytes()


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_lost_model_comes_back_from_the_checkpoint(run, glyph_run, glyph_folder, damage):
    DAMAGE[damage](run / MODEL)
    assert pixels(run) == pixels(glyph_run)
    tiny_run(run, glyph_folder)
    assert (run / MODEL).read_bytes() == (glyph_run / MODEL).read_bytes()


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_lost_checkpoint_costs_no_model(run, glyph_run, glyph_folder, tmp_path, damage):
    DAMAGE[damage](run / CHECKPOINT)
    (run / "report.html").unlink()
    assert tiny_run(run, glyph_folder).metrics == tiny_run(glyph_run, glyph_folder).metrics
    assert (run / MODEL).read_bytes() == (glyph_run / MODEL).read_bytes()
    tiny_run(run, glyph_folder, steps=6)
    assert (run / "model-4.safetensors").read_bytes() == (glyph_run / MODEL).read_bytes()
    fresh = tiny_run(tmp_path / "fresh", glyph_folder, steps=6).folder
    assert (run / MODEL).read_bytes() == (fresh / MODEL).read_bytes()


def test_another_tools_checkpoint_is_never_overwritten(glyph_folder, tmp_path):
    (tmp_path / CHECKPOINT).write_text("theirs")
    with pytest.raises(GlyphforgeError, match="holds other files"):
        tiny_run(tmp_path, glyph_folder)
    assert (tmp_path / CHECKPOINT).read_text() == "theirs"


def test_a_lone_model_with_nan_weights_is_refused(run, tmp_path):
    with_nan(file := shutil.move(run / MODEL, tmp_path / "m.safetensors"))
    with pytest.raises(GlyphforgeError, match="not finite"):
        glyphforge.load_model(file)


@pytest.mark.parametrize("junk", [b"", b"{", b"[1]\n", b"\xff\xfe\n", b'{"step": "x"}\n'])
def test_damaged_logs_and_scores_are_written_again(run, glyph_run, glyph_folder, junk):
    (run / "evaluation.json").write_bytes(junk)
    (run / "metrics.jsonl").write_bytes(junk + b"\n" + (run / "metrics.jsonl").read_bytes())
    assert tiny_run(run, glyph_folder).metrics == tiny_run(glyph_run, glyph_folder).metrics
    assert (run / "metrics.jsonl").read_bytes() == (glyph_run / "metrics.jsonl").read_bytes()


def test_other_metrics_are_measured_on_a_finished_run(run, glyph_folder):
    scores = tiny_run(run, glyph_folder, {"metrics": {"ssim": {"use": "ssim"}}}).metrics
    assert list(scores) == ["ssim"]
    assert glyphforge.evaluate(run).metrics == scores
    assert json.loads((run / "evaluation.json").read_bytes())["metrics"] == scores


def test_an_edited_recipe_is_kept(run):
    edited = "# my notes\n" + (run / "recipe.toml").read_text().replace("steps = 4", "steps = 5")
    (run / "recipe.toml").write_text(edited)
    assert glyphforge.run(run / "recipe.toml", out=run).steps == 5
    assert (run / "recipe.toml").read_text() == edited
    assert glyphforge.load_recipe(run / "recipe-resolved.toml").training.steps == 5


def test_an_untouched_recipe_follows_the_run(run, glyph_folder):
    tiny_run(run, glyph_folder, steps=5)
    assert glyphforge.load_recipe(run / "recipe.toml").training.steps == 5
    assert not (run / "recipe-resolved.toml").exists()


def test_an_export_never_outlives_its_model(run, glyph_folder):
    (run / "model.onnx").write_text("step 4")
    tiny_run(run, glyph_folder, steps=5)
    assert not (run / "model.onnx").exists()
    assert (run / "model-4.onnx").read_text() == "step 4"


def test_an_unfinished_model_says_so(run, cli, tmp_path):
    save_tensors(run / MODEL, load_tensors(run / MODEL), load_metadata(run / MODEL) | {"step": 2})
    for command in [("evaluate", run), ("generate", run, "--text", "永", "--out", tmp_path / "o")]:
        assert "unfinished: it has trained for 2 of 4 steps" in cli(*command)[2]


def test_a_run_inside_its_data_folder_is_not_data(glyph_folder, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(shutil.copytree(glyph_folder, tmp_path / "scans"))
    assert cli(*tiny_arguments("runs/a", "."))[0] == 0
    assert cli(*tiny_arguments("runs/a", ".", {"training.steps": 5}))[0] == 0
    assert glyphforge.evaluate("runs/a", metrics=["l1"]).step == 5
