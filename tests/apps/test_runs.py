"""A run's folder through stops, crashes and changes of mind."""

import json
import shutil
import signal
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.torch import save_file
from tiny import HANZI, tiny_arguments, tiny_run, wait_for_step, write_folder

import glyphforge
from glyphforge import GlyphforgeError, load_recipe
from glyphforge.core.recipe.schema import Data, Training
from glyphforge.model.storage import load_metadata, load_tensors
from glyphforge.model.training_data import hold_out, load_training_data
from glyphforge.training.trainer import learning_rate_factor

LONG = {
    "training.steps": 60,
    "training.checkpoint_seconds": 0.05,
    "discriminators.main.norm": "batch",
}
OWN_LOSS = """
import attrs, glyphforge, torch

@attrs.frozen(kw_only=True)
class Own(glyphforge.Loss):
    fails_at: int = 0

    def build(self, context, training, device):
        CALLS.clear()
        return self

    def generator_term(self, p):
        CALLS.append(1)
        return p.fake.mean() * (torch.nan if len(CALLS) == self.fails_at else torch.rand(()))

CALLS = []
"""


def contents(folder):
    return {f.name: f.read_bytes() for f in folder.rglob("*") if f.is_file() and f.name[0] != "."}


def logged_steps(folder):
    return [
        json.loads(line)["step"] for line in (folder / "metrics.jsonl").read_text().splitlines()
    ]


@pytest.fixture
def copied_run(glyph_run, tmp_path):
    return shutil.copytree(glyph_run, tmp_path / "run")


@pytest.fixture
def own_loss(tmp_path, monkeypatch):
    (tmp_path / "own_loss.py").write_text(OWN_LOSS)
    monkeypatch.chdir(tmp_path)
    yield {"losses.own": {"use": "own_loss:Own"}}
    sys.modules.pop("own_loss", None)


def test_a_run_holds_what_the_manual_lists(glyph_run):
    assert {file.name for file in glyph_run.iterdir()} >= {
        "recipe.toml",
        "model.safetensors",
        "checkpoint.safetensors",
        "metrics.jsonl",
        "held-out.txt",
        "samples",
        "report.html",
    }
    assert logged_steps(glyph_run) == [1, 2, 4]
    header = load_metadata(glyph_run / "model.safetensors")
    assert header["format_version"] == 1
    resolved = load_recipe(glyph_run / "recipe.toml").table()
    resolved["data"]["target"]["path"] = Path(resolved["data"]["target"]["path"]).name
    assert header["recipe"] == resolved
    assert list(header["plugins"]) == ["glyphforge"]


def test_held_out_texts_reach_neither_side(glyph_run):
    held_out = (glyph_run / "held-out.txt").read_text(encoding="utf-8").split()
    training_data = load_training_data(load_recipe(glyph_run / "recipe.toml"))
    assert len(held_out) == 3
    assert (
        set(training_data.source.texts)
        == set(training_data.target.texts)
        == set(HANZI) - set(held_out)
    )
    assert hold_out(HANZI[::-1], Data()) == held_out


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_killed_and_stopped_runs_end_bit_identical(spawn, cli, glyph_folder, tmp_path):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    assert cli(*tiny_arguments(whole, glyph_folder, LONG))[0] == 0
    for step, stop in [(10, signal.SIGKILL), (25, signal.SIGINT), (40, signal.SIGTERM)]:
        process = spawn(*tiny_arguments(broken, glyph_folder, LONG))
        wait_for_step(process, broken, step)
        process.send_signal(stop)
        errors = process.communicate()[1]
        assert process.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
        assert stop == signal.SIGKILL or "Stopped and saved" in errors
        assert "Traceback" not in errors
    assert cli(*tiny_arguments(broken, glyph_folder, LONG))[0] == 0
    for name in ("model.safetensors", "checkpoint.safetensors", "metrics.jsonl"):
        assert (whole / name).read_bytes() == (broken / name).read_bytes()


def test_a_full_disk_loses_nothing_even_with_a_plugins_randomness(
    glyph_folder, tmp_path, monkeypatch, own_loss
):
    settings = own_loss | {"training.steps": 14}
    whole = tiny_run(tmp_path / "whole", glyph_folder, settings).folder

    def fills_up(tensors, path, metadata):
        if '"step": 14' in metadata["glyphforge"]:
            path.write_bytes(b"half")
            raise SafetensorError("I/O error: No space left on device (os error 28)")
        save_file(tensors, path, metadata)

    with monkeypatch.context() as patch:
        patch.setattr("glyphforge.model.storage.save_file", fills_up)
        with pytest.raises(GlyphforgeError, match="No space left"):
            tiny_run(tmp_path / "run", glyph_folder, settings)
    assert load_metadata(tmp_path / "run" / "checkpoint.safetensors")["step"] == 10
    folder = tiny_run(tmp_path / "run", glyph_folder, settings).folder
    assert contents(folder)["model.safetensors"] == contents(whole)["model.safetensors"]
    assert logged_steps(folder) == logged_steps(whole)


def test_a_non_finite_loss_keeps_the_last_good_model(glyph_folder, tmp_path, own_loss):
    settings = own_loss | {"losses.own.fails_at": 23, "training.steps": 20}
    with pytest.raises(GlyphforgeError, match=r"step 12: the loss .* is not finite.*from step 10"):
        tiny_run(tmp_path / "run", glyph_folder, settings)
    weights = load_tensors(tmp_path / "run" / "model.safetensors")
    assert all(weight.isfinite().all() for weight in weights.values())


def test_changed_plugin_code_is_refused(glyph_folder, tmp_path, own_loss):
    tiny_run(tmp_path / "run", glyph_folder, own_loss)
    (tmp_path / "own_loss.py").write_text(OWN_LOSS.replace("mean", "sum"))
    with pytest.raises(GlyphforgeError, match=r"the code of losses\.own has changed"):
        tiny_run(tmp_path / "run", glyph_folder, own_loss, steps=8)


def test_a_finished_run_says_so_and_is_left_alone(copied_run, glyph_folder, caplog):
    before = contents(copied_run)
    with caplog.at_level("INFO", "glyphforge"):
        assert tiny_run(copied_run, glyph_folder).steps == 4
    assert "is finished" in caplog.text
    assert contents(copied_run) == before


def test_more_steps_extend_a_run_and_keep_the_earlier_model(copied_run, glyph_folder):
    earlier = contents(copied_run)["model.safetensors"]
    assert tiny_run(copied_run, glyph_folder, steps=8).steps == 8
    assert contents(copied_run)["model-4.safetensors"] == earlier
    assert logged_steps(copied_run) == [1, 2, 4, 6, 8]


def test_moved_data_continues(copied_run, glyph_folder, tmp_path):
    assert (
        tiny_run(copied_run, shutil.copytree(glyph_folder, tmp_path / "moved"), steps=5).steps == 5
    )


@pytest.mark.parametrize(
    ("settings", "characters", "message"),
    [
        ({"training.seed": 1}, HANZI, "training.seed was 0 and is now 1"),
        ({"training.steps": 2}, HANZI, "it runs to step 4, not 2"),
        ({}, HANZI + "少长咸集", "its training data has changed"),
    ],
)
def test_a_different_run_is_refused(copied_run, tmp_path, settings, characters, message):
    before = contents(copied_run)
    with pytest.raises(GlyphforgeError, match=message):
        tiny_run(copied_run, write_folder(tmp_path / "data", characters), settings)
    assert contents(copied_run) == before


def test_a_folder_of_other_files_is_refused(glyph_folder, tmp_path):
    (tmp_path / "recipe.toml").write_text("mine")
    with pytest.raises(GlyphforgeError, match="holds other files"):
        tiny_run(tmp_path, glyph_folder)
    assert contents(tmp_path) == {"recipe.toml": b"mine"}


def test_a_second_run_into_one_folder_is_refused(copied_run, glyph_folder):
    with FileLock(copied_run / ".lock"), pytest.raises(GlyphforgeError, match="Another run"):
        tiny_run(copied_run, glyph_folder, steps=8)


def test_the_learning_rate_falls_linearly_to_the_end():
    factors = [learning_rate_factor(step, Training(steps=8, decay_from=0.5)) for step in range(8)]
    assert factors == [1, 1, 1, 1, 1, 0.75, 0.5, 0.25]


def test_the_model_is_the_average_and_not_the_live_generator(glyph_run):
    state = load_tensors(glyph_run / "checkpoint.safetensors")
    name = "generator.texture.output.weight"
    saved = glyphforge.load_model(glyph_run).generator.state_dict()[name]
    assert saved.equal(state[f"average.{name}"])
    assert not saved.equal(state[f"networks.writer.{name}"])
