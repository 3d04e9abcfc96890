"""What users bring, through `load_training_data` and the commands."""

import json

import numpy as np
import pytest
from box_fonts import box_font, saved
from glyphforge_builtin.datasets.folder import FolderDataset
from glyphforge_builtin.datasets.font import FontDataset
from PIL import Image
from tiny import HANZI, TINY, drawn, read_output, tiny_arguments, tiny_run, write_folder

import glyphforge
from glyphforge import Frame, GlyphforgeError, Placement
from glyphforge.model.training_data import load_training_data
from glyphforge.reading import limits
from glyphforge.support.console import by_reason

GLYPH, WORD = Frame("character", 32), Frame("word", 32)
NASKH = "bundled:noto-naskh-arabic"


def training_data_of(recipe="strokegan", settings=None, **options):
    settings = {"data.size": 32, "data.held_out": 0} | (settings or {})
    return load_training_data(glyphforge.load_recipe(recipe, settings=settings, **options))


def labelled(folder, labels, **columns):
    """One glyph under each of the labels."""
    write_folder(folder, "永" * len(labels), name="scan{index}.png")
    rows = [{"file_name": f"scan{i}.png", "text": t} | columns for i, t in enumerate(labels)]
    (folder / "metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


def test_unlabelled_images_train_from_a_font_as_the_message_says(tmp_path, cli):
    folder = write_folder(tmp_path / "trainB", HANZI, name="scan {index} b.png")
    source = saved(box_font(), tmp_path / "a.ttf")
    arguments = [*tiny_arguments(tmp_path / "run", folder), "--source", source]
    status, _, err = cli(*arguments)
    assert status == 1
    assert cli(*arguments, *err.rpartition("or pass ")[2].rstrip(".\n").split())[0] == 0
    assert glyphforge.generate(tmp_path / "run", tmp_path / "out", text="口").written == 1


def test_unlabelled_words_cannot_choose_a_template(tmp_path):
    folder = write_folder(tmp_path / "trainB", HANZI[:3], name="scan{index}.png")
    with pytest.raises(GlyphforgeError, match="by-script chooses a font by the target's texts"):
        training_data_of("handwriting", {"data.paired": 0}, target=folder)


def test_a_traditional_target_is_told_its_charset_and_source(caplog):
    FontDataset(path="bundled:noto-sans-tc", charset="gb2312-1").build().load(GLYPH)
    assert "--set data.target.charset=big5-1 --source bundled:noto-sans-tc" in caplog.text


def test_a_font_for_another_script_is_refused_but_an_unfinished_one_is_not(tmp_path):
    with pytest.raises(GlyphforgeError, match=r"Naskh.* only 0 of 3,755 .*data\.target\.charset="):
        training_data_of(target=NASKH)
    unfinished = box_font()
    unfinished.setupCharacterMap({ord("口"): "box", ord("一"): "bar", ord("二"): "empty"})
    training_data = training_data_of(target=saved(unfinished, tmp_path / "a.ttf"))
    assert training_data.target.texts == ["口", "一"]


def test_a_source_that_lacks_the_targets_characters_names_one_that_has_them(tmp_path, caplog):
    folder = write_folder(tmp_path / "scans", "說體們永", "bundled:noto-sans-tc")
    assert training_data_of(target=folder).source.texts == ["永"]
    assert "3 of 4 texts cannot be drawn" in caplog.text
    assert "such as bundled:noto-sans-tc" in caplog.text


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("بب", "Boxes .* no OpenType rules to join"),
        ("تا", r"ت \(U\+062A\) is not in the font Boxes"),
    ],
)
def test_a_template_that_cannot_write_the_words_is_an_error(tmp_path, word, cause):
    folder = labelled(tmp_path / "scans", ["ب", word])
    with pytest.raises(GlyphforgeError, match=f"1 of 2 .*{cause}.*such as {NASKH}"):
        training_data_of("handwriting", source=saved(box_font(), tmp_path / "a.ttf"), target=folder)


def test_labels_have_one_spelling_or_a_reason(tmp_path):
    kept = ["永\n", "永\x00\x1a", "永\U000e0100", "\ufeff永\u200c"]
    left_out = ["永\n和", "\u200b", "永\u0301", "\ud800", "\ufffd", "\x1b[1m永"]
    images = training_data_of(target=labelled(tmp_path / "scans", kept + left_out)).target
    assert images.texts == ["永"] * 4
    assert {reason: len(names) for reason, names in by_reason(images.skipped).items()} == {
        "its label has several lines": 1,
        "its label is empty": 1,
        "its label is not one character": 1,
        "its label holds a control code or undecoded bytes": 3,
    }


@pytest.mark.parametrize(("language", "folded"), [("ur", "کی"), ("ar", "كي")])
def test_word_labels_keep_marks_and_zwnj_in_base_letters(tmp_path, language, folded):
    labels = ["\ufefb", "ا\u0653ب", "ب\u064eب", "ب\u200cب", "كي", "ھے", "ب" * 501]
    folder = labelled(tmp_path / "scans", labels)
    training_data = training_data_of("handwriting", {"data.language": language}, target=folder)
    assert training_data.target.texts == ["لا", "آب", "ب\u064eب", "ب\u200cب", folded, "ھے"]
    assert list(training_data.source.rows_by_text()) == training_data.target.texts
    assert training_data.target.skipped == {"scan6.png": "its label is longer than 500 characters"}


def test_a_mark_in_the_label_is_in_the_image():
    plain, marked = drawn(["بب", "ب\u064eب"], WORD, NASKH).inks
    assert marked.sum() > 1.02 * plain.sum()


def test_a_ligature_font_splits_the_words_of_its_text_file(tmp_path):
    (tmp_path / "words.txt").write_text("پاکستان کم\u200cتر", encoding="utf-8")
    font = FontDataset(path=NASKH, text_file=tmp_path / "words.txt").build()
    assert font.load(Frame("ligature", 32)).texts == ["پا", "کستا", "ن", "کم", "تر"]


def test_a_text_file_takes_an_encoding_and_may_move_after_training(glyph_folder, tmp_path):
    file = tmp_path / "more.txt"
    file.write_bytes("汉字".encode("gbk"))
    settings = {"data.source.text_file": str(file)}
    with pytest.raises(GlyphforgeError, match="--encoding"):
        tiny_run(tmp_path / "run", glyph_folder, settings)
    run = tiny_run(tmp_path / "run", glyph_folder, settings, encoding="gbk")
    file.unlink()
    for number, source in enumerate((None, "bundled:kai")):
        out = tmp_path / f"out{number}"
        assert glyphforge.generate(run.folder, out, text="汉", source=source).written == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [("# 楷体".encode("gbk"), "Save the recipe as UTF-8"), (rb'a = "C:\Users"', "single quotes")],
)
def test_a_recipe_from_windows_that_cannot_be_read_says_how_to_mend_it(tmp_path, content, message):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(GlyphforgeError, match=message):
        glyphforge.load_recipe(tmp_path / "a.toml")


def test_hanzi_file_names_are_labels_in_an_ascii_locale(glyph_folder, tmp_path, spawn):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    script = "import sys; from glyphforge.reading.labels import scan_folder as scan; "
    script += "print(ascii(sorted(entry.text for entry in scan(sys.argv[1]).entries)))"
    out, _ = spawn(glyph_folder, python=("-c", script), **ascii_only).communicate()
    assert out.strip() == ascii(sorted(HANZI))


def test_markup_and_paths_in_names_stay_text(tmp_path):
    hostile = "../<script>alert(1)</script>"
    folder = labelled(tmp_path / "scans", [hostile, "口", "一", "體"], writer=hostile)
    source = saved(box_font(hostile), tmp_path / "a.ttf")
    settings = {k: v for k, v in TINY.items() if k != "metrics"} | {"metrics": {}}
    settings |= {"data.held_out": 0, "data.width": 32}
    run = glyphforge.run(
        "handwriting", source=source, target=folder, out=tmp_path / "run", settings=settings
    )
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page
    assert "&lt;script&gt;alert" in page
    glyphforge.generate(run.folder, tmp_path / "out", text=hostile, format="gt-txt")
    assert [(r["file_name"], r["text"]) for r in read_output(tmp_path / "out")] == [
        ("0000000.png", hostile)
    ]
    assert {each.name for each in tmp_path.iterdir()} == {"scans", "a.ttf", "run", "out"}


def test_a_square_word_grows_with_its_placement():
    square, wider = np.full((32, 32), 255, np.uint8), Placement(scale_x=1.5)
    assert Frame("word", 32, placement=wider).place(square).shape == (32, 48)
    assert Frame("character", 32, placement=wider).place(square).shape == (32, 32)


def test_faint_stains_and_hairlines_are_not_words(tmp_path):
    Image.fromarray(255 - 9 * np.eye(32, dtype=np.uint8)).save(tmp_path / "faint.png")
    line = np.pad(np.zeros((1, 2000), np.uint8), 20, constant_values=255)
    Image.fromarray(line).save(tmp_path / "line.png")
    assert FolderDataset(path=tmp_path).build().load(WORD).skipped == {
        "faint.png": "it is blank",
        "line.png": "its ink is over 500 times as wide as it is high",
    }


def test_data_too_large_for_memory_is_refused_before_it_is_drawn():
    with pytest.raises(GlyphforgeError, match=r"317,000 images .* over the limit of 16 GB"):
        training_data_of("ligature", {"data.size": 256, "data.target.samples": 1000})


@pytest.mark.parametrize("limit", ["MAX_IMAGES", "MAX_DATASET_BYTES"])
def test_a_folder_or_font_past_a_limit_is_refused(glyph_folder, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 10)
    for target in (glyph_folder, "bundled:kai"):
        with pytest.raises(GlyphforgeError, match=r"over the limit.*Use fewer"):
            training_data_of(target=target)
