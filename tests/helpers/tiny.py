"""Recipes shrunk until they train in a moment, and the small data they train on."""

import json
import time

import numpy as np
import torch
from glyphforge_builtin.datasets.font import FontDataset
from PIL import Image

import glyphforge
from glyphforge import Frame
from glyphforge.core.recipe.loading import load_recipe
from glyphforge.model.storage import load_metadata
from glyphforge.model.training_data import load_training_data
from glyphforge.training.trainer import Trainer

HANZI = "永和九年岁在癸丑暮春之初会于山阴兰亭修事也群贤毕"
WORDS = ["كتاب", "مدرسة", "قلم", "شمس", "المستشفى", "بيت"]
TINY = {
    "data.size": 32,
    "generator.channels": 4,
    "discriminators.main.channels": 4,
    "discriminators.main.layers": 2,
    "metrics": {"l1": {"use": "l1"}, "shape_error": {"use": "shape-error"}},
    "training.batch_size": 2,
    "training.steps": 4,
    "training.log_every": 2,
}
RESNET = {
    "generator": {"use": "resnet", "channels": 4, "blocks": 1, "reverse": "separate"},
    "losses.lost_ink.weight": 0,
    "losses.smoothness.weight": 0,
}


def drawn(texts, frame, font="bundled:kai"):
    return FontDataset(path=font).build().draw(frame, list(texts))


def write_folder(folder, characters, font="bundled:kai", name="{text}.png"):
    folder.mkdir(exist_ok=True)
    for index, (text, ink) in enumerate(
        zip(characters, drawn(characters, Frame("character", 32), font).inks, strict=True)
    ):
        Image.fromarray(255 - ink).save(folder / name.format(text=text, index=index))
    return folder


def write_words(folder, words):
    """Each word by two writers, one faint, in several widths."""
    folder.mkdir(exist_ok=True)
    inks = drawn(words, Frame("word", 48), "bundled:noto-naskh-arabic").inks
    rows = ["file\ttext\twriter"]
    for word, ink in zip(words, inks, strict=True):
        for copy in range(6):
            writer, darkness = ("amal", 1.0) if copy % 2 else ("badr", 0.7)
            picture = Image.fromarray(255 - (ink * darkness).astype(np.uint8))
            picture.resize((ink.shape[1] + 3 * copy, 48)).save(folder / f"scan-{len(rows)}.png")
            rows.append(f"scan-{len(rows)}.png\t{word}\t{writer}")
    (folder / "labels.tsv").write_text("\n".join(rows), encoding="utf-8")
    return folder


def tiny_run(out, target, settings=None, **options):
    settings = TINY | (settings or {})
    return glyphforge.run("strokegan", target=target, out=out, settings=settings, **options)


def tiny_arguments(out, target, settings=None):
    """The same run as `tiny_run`, for the command line."""
    arguments = ["run", "strokegan", "--target", target, "--out", out]
    for key, value in (TINY | {"metrics": {}} | (settings or {})).items():
        arguments += ["--set", f"{key}={json.dumps(value)}"]
    return arguments


def tiny_trainer(target, settings=None, recipe="strokegan", base=TINY):
    checked = load_recipe(recipe, target=target, settings=base | (settings or {}))
    return Trainer(load_training_data(checked), torch.device("cpu"))


def read_output(folder):
    """A generated folder's rows, each with its pixels."""
    lines = (folder / "metadata.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    return [row | {"pixels": np.asarray(Image.open(folder / row["file_name"]))} for row in rows]


def wait_for_step(process, folder, step):
    file = folder / "model.safetensors"
    while not (file.exists() and load_metadata(file)["step"] >= step):
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.005)
