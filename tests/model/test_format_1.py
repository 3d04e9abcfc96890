"""Files of format version 1, which every later release must open. Never rewrite the fixtures."""

import os
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from places import FIXTURES

import glyphforge
from glyphforge.model.storage import load_metadata, load_tensors, save_tensors

FORMAT_1 = FIXTURES / "format-1"


@pytest.mark.parametrize("generator", ["warp", "resnet", "ligature", "draft-warp"])
def test_a_model_draws_what_it_drew(generator):
    model = glyphforge.load_model(FORMAT_1 / f"{generator}.safetensors", device="cpu")
    inks = np.hstack([drawn.ink for drawn in model.draw("永和")])
    assert (
        np.abs(inks.astype(int) - np.asarray(Image.open(FORMAT_1 / f"{generator}.png"))).max() <= 1
    )


def test_a_checkpoint_opens_whole_and_continues(tmp_path):
    checkpoint = shutil.copy(FORMAT_1 / "checkpoint.safetensors", tmp_path)
    glyphforge.run(FORMAT_1 / "recipe.toml", out=tmp_path, device="cpu")
    before, after = (
        load_tensors(Path(file)) for file in (FORMAT_1 / Path(checkpoint).name, checkpoint)
    )
    assert before.keys() == after.keys()
    assert all(before[name].equal(after[name]) for name in before)
    assert glyphforge.run(FORMAT_1 / "recipe.toml", out=tmp_path, steps=8).steps == 8


def test_an_option_added_since_does_not_make_it_another_run(tmp_path):
    header = load_metadata(FORMAT_1 / "checkpoint.safetensors")
    del header["recipe"]["generator"]["spread"]
    state = load_tensors(FORMAT_1 / "checkpoint.safetensors")
    save_tensors(tmp_path / "checkpoint.safetensors", state, header)
    with pytest.raises(glyphforge.GlyphforgeError, match=r"generator\.spread"):
        glyphforge.run(FORMAT_1 / "recipe.toml", out=tmp_path, settings={"generator.spread": 0.2})
    assert glyphforge.run(FORMAT_1 / "recipe.toml", out=tmp_path, steps=7).steps == 7


@pytest.mark.parametrize("touched", [False, True])
def test_untouched_data_continues_though_it_is_now_read_differently(tmp_path, touched):
    data = shutil.copytree(FORMAT_1, tmp_path / "data")
    header = load_metadata(data / "checkpoint.safetensors") | {"data": "of other pixels"}
    for side in ("source", "target"):
        header["recipe"]["data"][side]["path"] = str(data / side)
    state = load_tensors(data / "checkpoint.safetensors")
    save_tensors(file := tmp_path / "run" / "checkpoint.safetensors", state, header)
    if touched:
        os.utime(next((data / "target").iterdir()), (0, file.stat().st_mtime + 1))
    with (
        pytest.raises(glyphforge.GlyphforgeError, match="data has changed")
        if touched
        else nullcontext()
    ):
        assert glyphforge.run(data / "recipe.toml", out=file.parent, steps=7).steps == 7
