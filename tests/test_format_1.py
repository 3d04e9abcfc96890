"""Files of format version 1, which every later release must open. Never rewrite the fixtures."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import glyphforge
from glyphforge.model.storage import load_header, load_tensors, save_tensors

FIXTURES = Path(__file__).parent / "fixtures" / "format-1"


@pytest.mark.parametrize("generator", ["warp", "resnet", "ligature", "draft-warp"])
def test_a_model_draws_what_it_drew(generator):
    model = glyphforge.load_model(FIXTURES / f"{generator}.safetensors", device="cpu")
    inks = np.hstack([drawn.ink for drawn in model.draw("永和")])
    assert (
        np.abs(inks.astype(int) - np.asarray(Image.open(FIXTURES / f"{generator}.png"))).max() <= 1
    )


def test_a_checkpoint_opens_whole_and_continues(tmp_path):
    checkpoint = shutil.copy(FIXTURES / "checkpoint.safetensors", tmp_path)
    glyphforge.run(FIXTURES / "recipe.toml", out=tmp_path, device="cpu")
    before, after = (
        load_tensors(Path(file)) for file in (FIXTURES / Path(checkpoint).name, checkpoint)
    )
    assert before.keys() == after.keys()
    assert all(before[name].equal(after[name]) for name in before)
    assert glyphforge.run(FIXTURES / "recipe.toml", out=tmp_path, steps=8).steps == 8


def test_an_option_added_since_does_not_make_it_another_run(tmp_path):
    header = load_header(FIXTURES / "checkpoint.safetensors")
    del header["recipe"]["generator"]["spread"]
    state = load_tensors(FIXTURES / "checkpoint.safetensors")
    save_tensors(tmp_path / "checkpoint.safetensors", state, header)
    with pytest.raises(glyphforge.GlyphforgeError, match=r"generator\.spread"):
        glyphforge.run(FIXTURES / "recipe.toml", out=tmp_path, settings={"generator.spread": 0.2})
    assert glyphforge.run(FIXTURES / "recipe.toml", out=tmp_path, steps=7).steps == 7
