"""`training.init`."""

import shutil

import pytest
import torch
from tiny import tiny_run

import glyphforge
from glyphforge import GlyphforgeError
from glyphforge.apps.bench.steps import noise_data
from glyphforge.model.storage import EMA, load_metadata, load_tensors
from glyphforge.training.first_weights import BASE_MODELS, start_from
from glyphforge.training.trainer import Trainer

STILL = {"training.learning_rate": 1e-12, "training.seed": 5}


def weights(run, prefix):
    return load_tensors(run / "checkpoint.safetensors", prefix)


@pytest.mark.parametrize("file", ["", "checkpoint.safetensors", "model.safetensors"])
def test_a_run_starts_where_another_ended(tmp_path, glyph_folder, glyph_run, file):
    run = tiny_run(tmp_path, glyph_folder, STILL | {"training.init": str(glyph_run / file)}).folder
    for prefix in (EMA, "networks.writer."):
        torch.testing.assert_close(weights(run, prefix), weights(glyph_run, EMA))
    head = "networks.critics.onward.main.heads.score.conv."
    same = weights(run, head)["weight"].allclose(weights(glyph_run, head)["weight"])
    assert same == (file != "model.safetensors")
    assert load_metadata(run / "model.safetensors")["step"] == 4


def test_the_first_model_is_not_named_by_path_nor_needed_again(tmp_path, glyph_folder, glyph_run):
    first = shutil.copytree(glyph_run, tmp_path / "private" / "first")
    settings = {"training.init": str(first), "training.decay_from": 1.0}
    whole = tiny_run(tmp_path / "whole", glyph_folder, settings, steps=6).folder
    run = tiny_run(tmp_path / "run", glyph_folder, settings).folder
    tiny_run(first, glyph_folder, steps=5)
    assert tiny_run(run, glyph_folder, settings).steps == 4
    shutil.rmtree(first)
    for shared in ("model.safetensors", "report.html"):
        assert b"private" not in (run / shared).read_bytes()
    assert next(glyphforge.load_model(run).draw("永")).ink.any()
    assert glyphforge.evaluate(run).metrics["l1"] is not None
    tiny_run(run, glyph_folder, settings, steps=6)
    torch.testing.assert_close(weights(run, ""), weights(whole, ""), rtol=0, atol=0)


def test_other_first_weights_make_another_run(tmp_path, glyph_folder, glyph_run):
    plain = tiny_run(tmp_path / "plain", glyph_folder, seed=3).folder
    with pytest.raises(GlyphforgeError, match=r"training\.init was None"):
        tiny_run(plain, glyph_folder, {"training.init": str(glyph_run)}, seed=3)
    tiny_run(tmp_path / "run", glyph_folder, {"training.init": str(glyph_run)})
    with pytest.raises(GlyphforgeError, match=r"the file of training\.init has changed"):
        tiny_run(tmp_path / "run", glyph_folder, {"training.init": str(plain)})


@pytest.mark.parametrize(
    ("init", "settings", "cause"),
    [
        ("absent", {}, "training.init: .*absent does not exist"),
        ("recipe.toml", {}, "not a safetensors file"),
        ("", {"generator.channels": 6, "generator.flow_channels": 6}, "another design or size"),
        ("bundled:hanzi", {}, "no bundled model 'hanzi'.*hanzi-base"),
    ],
)
def test_unusable_weights_are_refused(tmp_path, glyph_folder, glyph_run, init, settings, cause):
    init = init if ":" in init else str(glyph_run / init)
    with pytest.raises(GlyphforgeError, match=cause):
        tiny_run(tmp_path, glyph_folder, settings | {"training.init": init})
    assert tiny_run(tmp_path, glyph_folder).steps == 4


def complete_trainer(**settings):
    recipe = glyphforge.load_recipe("complete", target="bundled:kai", settings=settings)
    return Trainer(noise_data(recipe), torch.device("cpu"))


def test_the_base_model_has_every_weight_of_the_complete_recipe():
    trainer = complete_trainer()
    start_from(trainer, trainer.training.init)
    base = load_tensors(BASE_MODELS / "hanzi-base.safetensors", EMA)
    torch.testing.assert_close(trainer.ema.state_dict(), base, check_dtype=False, rtol=0, atol=0)


def test_a_generator_that_the_base_model_does_not_fit_still_trains(caplog):
    trainer = complete_trainer(**{"generator.flow_channels": 8, "generator.channels": 8})
    start_from(trainer, trainer.training.init)
    assert "starts from random weights" in caplog.text
    assert not trainer.ema.generator.flow.output.weight.any()
