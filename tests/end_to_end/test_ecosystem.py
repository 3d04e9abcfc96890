"""ONNX, TensorBoard, `init` and shell completion."""

import json
from importlib.metadata import version

import numpy as np
import pytest
from tiny import RESNET, tiny_run

import glyphforge

SHORT = {"metrics": {}, "training.steps": 3, "training.batch_size": 2, "generator.channels": 4}


def test_an_exported_model_draws_what_generate_draws(glyph_folder, tmp_path, cli):
    onnxruntime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnxscript")
    run = tiny_run(tmp_path, glyph_folder, RESNET | {"generator.norm": "instance"}).folder
    assert cli("export", run)[0] == 0
    model = glyphforge.load_model(run)
    session = onnxruntime.InferenceSession(run / "model.onnx")
    source = (
        np.stack(model.source.draw(model.frame, "永和九年岁").inks)[:, None] / np.float32(127.5) - 1
    )
    others = {"style": np.zeros(5, np.int64), "noise": np.zeros((5, 32), np.float32)}
    (images,) = session.run(None, {"source": source, **others})
    wanted = np.stack([each.ink for each in model.draw("永和九年岁")])
    assert np.abs((images[:, 0] + 1) * 127.5 - wanted).max() < 0.6
    assert json.loads(session.get_modelmeta().custom_metadata_map["glyphforge"])["size"] == 32


@pytest.mark.parametrize(
    ("recipe", "inputs"), [("handwriting", {"source": [0, 3]}), ("ligature", {"tokens": [0, 1]})]
)
def test_word_width_and_token_count_stay_free(recipe, inputs, word_folder, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnxscript")
    data = {"target": word_folder} if recipe == "handwriting" else {}
    settings = SHORT if data else SHORT | {"data.target.samples": 1}
    run = glyphforge.run(recipe, out=tmp_path, settings=settings, **data).folder
    given = onnxruntime.InferenceSession(glyphforge.export(run)).get_inputs()
    free = {i.name: [n for n, size in enumerate(i.shape) if isinstance(size, str)] for i in given}
    assert free == {"style": [0], "noise": [0]} | inputs


def test_tensorboard_gets_the_logged_losses(glyph_folder, tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    run = tiny_run(tmp_path, glyph_folder, tensorboard=True).folder
    board = events.EventAccumulator(str(run / "tensorboard")).Reload()
    logged = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    assert {e.step: e.value for e in board.Scalars("generator/cycle")} == pytest.approx(
        {line["step"]: line["generator/cycle"] for line in logged if line["step"] % 2 == 0}
    )
    assert board.Tags()["images"] == ["samples"]


def test_init_copies_a_recipe_with_its_comments_and_never_overwrites(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("init", "paper/strokegan")[0] == 0
    copy = tmp_path / "paper-strokegan.toml"
    assert copy.read_bytes() == glyphforge.bundled_recipes()["paper/strokegan"].read_bytes()
    copy.write_text("mine")
    assert cli("init", "paper/strokegan")[0] == 1
    assert copy.read_text() == "mine"


def test_version(cli):
    assert cli("--version")[:2] == (0, f"glyphforge {version('glyphforge')}\n")


def test_the_shell_completes_recipe_names(spawn):
    asked = {"_GLYPHFORGE_COMPLETE": "complete_bash", "COMP_CWORD": "2"}
    assert spawn(COMP_WORDS="glyphforge run hand", **asked).communicate()[0] == "handwriting\n"
