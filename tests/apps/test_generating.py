import json
import shutil
import sys

import numpy as np
import pytest
import torch
from glyphforge_builtin.datasets.folder import FolderDataset
from PIL import Image
from safetensors.torch import save_file
from tiny import HANZI, read_output, tiny_run

import glyphforge
from glyphforge import Frame, GlyphforgeError
from glyphforge.reading.fonts.font import font_file
from glyphforge.text.charsets import charset


def test_outputs_come_in_the_order_asked_and_read_back_as_a_dataset(glyph_run, tmp_path):
    text = "".join(charset("gb2312-1")[:51]) + "啊"
    result = glyphforge.generate(glyph_run, tmp_path, text=f" {text[:9]}\u200b\n{text[9:]}\ufe0f")
    rows = read_output(tmp_path)
    assert ("".join(row["text"] for row in rows), result.missed) == (text, {})
    with Image.open(tmp_path / rows[0]["file_name"]) as image:
        assert (image.mode, image.size) == ("L", (32, 32))
    assert np.median(rows[0]["pixels"]) > 200 > rows[0]["pixels"].min()
    images = FolderDataset(path=str(tmp_path)).build().load(Frame("character", 32))
    assert "".join(images.texts) == text


def test_a_glyph_is_the_same_alone_in_a_batch_and_in_the_preview(glyph_run):
    model = glyphforge.load_model(glyph_run)
    character = (glyph_run / "held-out.txt").read_text(encoding="utf-8")[0]
    (alone,) = model.draw([character])
    *_, last = model.draw([*charset("gb2312-1")[:44], character])
    preview = np.asarray(Image.open(glyph_run / "samples" / "0000004.png"))
    assert np.array_equal(alone.ink, last.ink)
    assert np.array_equal(alone.ink, 255 - preview[32:64, :32])


def test_misses_are_listed_with_a_reason_and_a_status(glyph_run, tmp_path, cli):
    status, out, err = cli("generate", glyph_run, "--text", "永𠀀한A", "--out", tmp_path)
    assert (status, out) == (1, "")
    assert "Could not generate 𠀀 한: it is not in the font" in err
    assert [row["text"] for row in read_output(tmp_path)] == ["永", "A"]  # A needs no stroke code


def test_a_conditioned_generator_refuses_a_character_without_a_code(glyph_folder, tmp_path):
    run = tiny_run(tmp_path, glyph_folder, {"generator.encoder": "strokes"})
    assert [each.reason for each in glyphforge.load_model(run.folder).draw("永A")] == [
        None,
        "it has no stroke data",
    ]


def test_a_gbk_file_needs_its_encoding_named(glyph_run, tmp_path, cli):
    (tmp_path / "t.txt").write_bytes("永和".encode("gbk"))
    arguments = "generate", glyph_run, "--text-file", tmp_path / "t.txt", "--out", tmp_path / "o"
    assert "--encoding" in cli(*arguments)[2]
    assert cli(*arguments, "--encoding", "gbk", "--count", 2)[0] == 0
    assert [row["text"] for row in read_output(tmp_path / "o")] == list("永永和和")


def test_an_ascii_locale_gives_the_same_answer(spawn):
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    out, _ = spawn("encode", "stroke32", "十", "--json", **locale).communicate()
    assert json.loads(out) == [{"text": "十", "code": [1, 0, 1] + [0] * 29}]


def test_images_are_restyled_under_their_labels(glyph_run, glyph_folder, tmp_path):
    glyphforge.generate(glyph_run, tmp_path / "all", images=glyph_folder)
    assert sorted(row["text"] for row in read_output(tmp_path / "all")) == sorted(HANZI)
    assert (
        glyphforge.generate(glyph_run, tmp_path / "one", images=glyph_folder / "永.png").written
        == 1
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one of"),
        ({"text": "永", "charset": "gb2312"}, "exactly one of"),
        ({"text": " \n"}, "empty"),
        ({"charset": "runes"}, "no charset 'runes'"),
        ({"text": "永", "count": 0}, "--count"),
        ({"text": "永", "lines": True}, "needs a handwriting model"),
        ({"text": "永", "style": "x"}, "no style 'x'"),
        ({"text": "永", "device": "tpu"}, "not a device"),
    ],
)
def test_a_mistake_writes_nothing(glyph_run, tmp_path, options, message):
    with pytest.raises(GlyphforgeError, match=message):
        glyphforge.generate(glyph_run, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_other_output_is_never_overwritten(glyph_run, tmp_path):
    glyphforge.generate(glyph_run, tmp_path, text="永")
    with pytest.raises(GlyphforgeError, match="not an empty folder"):
        glyphforge.generate(glyph_run, tmp_path, text="和")
    assert [row["text"] for row in read_output(tmp_path)] == ["永"]


def test_a_moved_model_asks_only_for_the_users_own_source(glyph_folder, tmp_path):
    font = shutil.copy(font_file("bundled:noto-sans-sc"), tmp_path / "mine.otf")
    data = shutil.copytree(glyph_folder, tmp_path / "data")
    run = tiny_run(tmp_path / "run", data, source=font).folder
    (before,) = glyphforge.load_model(run).draw("永")
    model = shutil.move(run / "model.safetensors", tmp_path / "m.safetensors")
    moved = shutil.move(font, tmp_path / "moved.otf")
    shutil.rmtree(data)
    with pytest.raises(GlyphforgeError, match=r"mine\.otf.*--source"):
        glyphforge.generate(model, tmp_path / "out", text="永")
    (after,) = glyphforge.load_model(model, source=moved).draw("永")
    assert np.array_equal(before.ink, after.ink)


def rewritten(run, path, change):
    from glyphforge.model.storage import load_metadata, load_tensors

    header = load_metadata(run / "model.safetensors")
    change(header)
    save_file(load_tensors(run / "model.safetensors"), path, {"glyphforge": json.dumps(header)})
    return path


def test_a_model_imports_nothing_that_was_not_allowed(glyph_run, tmp_path, monkeypatch):
    (tmp_path / "own_net.py").write_text("from glyphforge_builtin.generators.warp import Warp")
    monkeypatch.chdir(tmp_path)

    def change(header):
        header["recipe"]["generator"]["use"] = "own_net:Warp"
        header["recipe"]["losses"]["cycle"]["use"] = "absent:Loss"

    file = rewritten(glyph_run, tmp_path / "m.safetensors", change)
    with pytest.raises(GlyphforgeError, match="--allow-import own_net"):
        glyphforge.load_model(file)
    assert "own_net" not in sys.modules
    assert next(glyphforge.load_model(file, allow_import=["own_net"]).draw("永")).ink.any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda h: h["recipe"]["generator"].update(use="gone"), "No installed plugin has the gen"),
        (lambda h: h["recipe"]["generator"].update(channels=8), "do not fit its generator"),
        (
            lambda h: (h["recipe"]["generator"].update(use="gone"), h["plugins"].update(acme="1")),
            "trained with acme, which is not installed",
        ),
        (lambda h: h.update(format_version=2), "Upgrade glyphforge"),
        (lambda h: h.pop("recipe"), "was not saved by glyphforge"),
    ],
)
def test_a_model_that_cannot_open_says_why(glyph_run, tmp_path, change, message):
    with pytest.raises(GlyphforgeError, match=message):
        glyphforge.load_model(rewritten(glyph_run, tmp_path / "m.safetensors", change))


def test_truncated_and_foreign_files_get_one_line(glyph_run, tmp_path, cli):
    (tmp_path / "cut").write_bytes((glyph_run / "model.safetensors").read_bytes()[:-9])
    save_file({"x": torch.zeros(1)}, tmp_path / "foreign")
    torch.save({"x": 1}, tmp_path / "pickle")
    for name, message in [
        ("cut", "truncated"),
        ("foreign", "not saved by"),
        ("pickle", "not a safet"),
        ("no", "exist"),
    ]:
        status, _, err = cli("generate", tmp_path / name, "--text", "永", "--out", tmp_path / "o")
        assert (status, err.count("\n")) == (1, 1)
        assert message in err


def test_a_request_that_draws_nothing_leaves_the_folder_free(glyph_run, tmp_path):
    assert list(glyphforge.generate(glyph_run, tmp_path, text="한").missed) == ["한"]
    assert glyphforge.generate(glyph_run, tmp_path, text="永").written == 1


def test_a_checkpoint_is_not_taken_for_a_model(glyph_run):
    with pytest.raises(GlyphforgeError, match="is a checkpoint"):
        glyphforge.load_model(glyph_run / "checkpoint.safetensors")
