"""What a shared file gives away, and what a stranger's file can make us do."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import tomli_w
import torch
from tiny import HANZI, RESNET, tiny_run, write_folder

import glyphforge
from glyphforge import GlyphforgeError
from glyphforge.model.storage import load_metadata, load_tensors, save_tensors
from glyphforge.reading.fonts.font import font_file

MODEL = "model.safetensors"


@pytest.fixture
def own(glyph_folder, tmp_path):
    """A run on the user's own source font and scans."""
    font = shutil.copy(font_file("bundled:noto-sans-sc"), tmp_path / "mine.otf")
    scans = shutil.copytree(glyph_folder, tmp_path / "scans")
    (scans / "亭.png").write_bytes(b"broken")
    return tiny_run(tmp_path / "run", scans, RESNET, source=font).folder


@pytest.fixture
def opened():
    """Every file that is opened from now on."""
    files, listening = [], [True]

    def hook(event, args):
        if listening and event == "open" and isinstance(args[0], str | Path):
            files.append(Path(args[0]))

    sys.addaudithook(hook)
    yield files
    listening.clear()


def rewrite(file, change):
    header = load_metadata(file)
    change(header)
    save_tensors(file, load_tensors(file), header)
    return header


def test_shared_files_hold_no_local_path(own, tmp_path):
    pytest.importorskip("onnxscript")
    glyphforge.export(own)
    places = [tmp_path, Path(glyphforge.__file__).parents[1], Path(torch.__file__).parents[1]]
    for name in (MODEL, "checkpoint.safetensors", "report.html", "evaluation.json", "model.onnx"):
        assert not [p for p in places if os.fsencode(p) in (own / name).read_bytes()], name


def test_a_moved_run_still_finds_its_data(own, tmp_path):
    moved = shutil.move(own, tmp_path / "elsewhere")
    (tmp_path / "scans" / "notes.md").write_text("added since")
    saved = json.loads((moved / "evaluation.json").read_bytes())["metrics"]
    assert glyphforge.evaluate(moved).metrics == saved


def test_a_model_takes_its_font_from_beside_it(own, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    shutil.copy(own / MODEL, shared)
    with pytest.raises(GlyphforgeError, match=r"mine\.otf.*--source"):
        next(glyphforge.load_model(shared).draw("永"))
    shutil.copy(tmp_path / "mine.otf", shared)
    assert next(glyphforge.load_model(shared).draw("永")).ink.any()


def test_a_replaced_source_font_is_refused_until_it_is_named(own, tmp_path):
    font = shutil.copyfile(font_file("bundled:kai"), tmp_path / "mine.otf")
    with pytest.raises(GlyphforgeError, match=r"has changed since.*--source"):
        next(glyphforge.load_model(own).draw("永"))
    assert next(glyphforge.load_model(own, source=font).draw("永")).ink.any()


@pytest.mark.parametrize(
    ("spelling", "with_digests"),
    [("{}", True), ("{}", False), ("../private", False), ("~/private", True)],
)
def test_a_strangers_model_reads_nothing(
    own, tmp_path, opened, monkeypatch, spelling, with_digests
):
    monkeypatch.setenv("HOME", str(tmp_path))
    private = write_folder(tmp_path / "private", HANZI)
    dataset = {"use": "folder", "path": spelling.format(private)}

    data = load_metadata(own / MODEL)["recipe"]["data"]

    def change(header):
        header["recipe"]["data"] |= {"source": dataset, "target": dataset}
        header["recipe"]["metrics"]["reader"] = {"use": "reader", "reference": dataset["path"]}
        if not with_digests:
            del header["files"]

    rewrite(own / MODEL, change)
    record = {
        f"data.{side}.path": {"path": str(private), "inode": 1} for side in ("source", "target")
    }
    (own / "local-paths.json").write_text(json.dumps(record))
    opened.clear()
    with pytest.raises(GlyphforgeError, match="--source"):
        glyphforge.generate(own, tmp_path / "out", text="永")
    with pytest.raises(GlyphforgeError, match="--target"):
        glyphforge.evaluate(own)
    rewrite(own / MODEL, lambda header: header["recipe"].update(data=data))
    named = glyphforge.evaluate(own, source=tmp_path / "mine.otf", target=tmp_path / "scans")
    assert named.metrics["reader"] is None
    assert not [file for file in opened if private in file.resolve().parents]


def test_a_run_without_digests_finds_its_own_data_and_uses_no_other(glyph_folder, tmp_path):
    source = write_folder(tmp_path / "source", HANZI, "bundled:noto-sans-sc")
    run = tiny_run(tmp_path / "run", glyph_folder, source=source).folder
    (run / "local-paths.json").unlink()

    def with_source(folder):
        def change(header):
            header.pop("files", None)
            header["recipe"]["data"]["source"]["path"] = str(folder)
            header["recipe"]["data"]["target"]["path"] = str(glyph_folder)

        (run / "recipe.toml").write_text(tomli_w.dumps(rewrite(run / MODEL, change)["recipe"]))
        return glyphforge.load_model(run)

    assert next(with_source(source).draw("永")).ink.any()
    assert glyphforge.evaluate(run).metrics["l1"] > 0
    with pytest.raises(GlyphforgeError, match="--source"):
        next(with_source(write_folder(tmp_path / "private", HANZI)).draw("永"))


@pytest.mark.parametrize("size", [{"channels": 512, "blocks": 32}, {"channels": 1024}])
def test_a_huge_generator_is_refused_before_it_is_built(own, size):
    rewrite(own / MODEL, lambda header: header["recipe"]["generator"].update(size))
    made = []
    hook = torch.nn.modules.module.register_module_parameter_registration_hook(
        lambda module, name, parameter: made.append(parameter.numel())
    )
    with hook, pytest.raises(GlyphforgeError, match=r"do not fit|must be"):
        glyphforge.load_model(own)
    assert sum(made) < 2**26


@pytest.mark.parametrize(
    "damage",
    [
        {"recipe": []},
        {"recipe": {"data": {}}},
        {"alphabet": 5},
        {"styles": "abc"},
        {"step": "4"},
        {"placement": {"scale_x": 0}},
        {"placement": {"turn": 1}},
        {"trained_texts": 3},
        {"plugins": None},
        {"files": {"data.source.path": 1}},
        {"format_version": None},
    ],
)
def test_a_damaged_header_gets_one_line(glyph_run, tmp_path, damage):
    file = shutil.copy(glyph_run / MODEL, tmp_path / "m.safetensors")
    rewrite(Path(file), lambda header: header.update(damage))
    with pytest.raises(GlyphforgeError, match="damaged"):
        glyphforge.load_model(file)


@pytest.mark.parametrize(("given", "seen"), [(None, "1 1"), ("0", "0 1")])
def test_telemetry_is_off_unless_the_user_turned_it_on(spawn, monkeypatch, given, seen):
    names = "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"
    for name in names:
        monkeypatch.delenv(name)
    code = f"import glyphforge, os; print(*map(os.environ.get, {names}))"
    process = spawn(python=("-c", code), **({names[0]: given} if given else {}))
    assert process.communicate()[0].strip() == seen
