import struct

import numpy as np
import pytest
from glyphforge_builtin.datasets.gnt import GntDataset
from glyphforge_builtin.datasets.pairs import PairsDataset
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from tiny import HANZI, TINY, drawn, tiny_run, tiny_trainer

import glyphforge
from glyphforge import Frame, GlyphforgeError
from glyphforge.model.training_data import load_training_data
from glyphforge.reading.datasets.gnt import list_records
from glyphforge.testing import check_component

GLYPH = Frame("character", 32)
PAIRED = {"data.paired": 1.0, "losses.stroke.weight": 0, "losses.pixel": {"use": "pixel"}}


def record(code, ink):
    code = code.encode("gbk").ljust(2, b"\0") if isinstance(code, str) else code
    height, width = ink.shape
    return struct.pack("<I2sHH", 10 + ink.size, code, width, height) + (255 - ink).tobytes()


def tight(ink):
    rows, columns = np.nonzero(ink)
    return ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


INKS = [tight(ink) for ink in drawn(HANZI, Frame("character", 40)).inks]
RECORDS = [record(text, ink) for text, ink in zip(HANZI, INKS, strict=True)]


@pytest.fixture
def writers(tmp_path):
    folder = tmp_path / "HWDB 1.1"
    folder.mkdir()
    (folder / "1001-c.gnt").write_bytes(b"".join(RECORDS))
    mirrored = [record(text, ink[:, ::-1]) for text, ink in zip(HANZI, INKS, strict=True)]
    (folder / "1002-c.GNT").write_bytes(b"".join(mirrored))
    (folder / "readme.txt").touch()
    return folder


def test_gnt_records_read_back_exactly(writers):
    records, damage = list_records(writers / "1001-c.gnt")
    assert ("".join(each.text for each in records), damage) == (HANZI, None)
    assert all(np.array_equal(each.read(), ink) for each, ink in zip(records, INKS, strict=True))


def test_a_gnt_file_or_folder_trains_with_its_files_as_writers(writers, tmp_path):
    one = load_training_data(glyphforge.load_recipe("strokegan", target=writers / "1002-c.GNT"))
    assert (one.recipe.target.use, one.context().styles) == ("gnt", ("1002-c",))
    run = tiny_run(tmp_path / "run", writers)
    assert glyphforge.load_model(run.folder).context.styles == ("1001-c", "1002-c")


def test_one_sample_a_character_comes_from_several_writers(writers):
    every, one = (GntDataset(path=writers, samples=s).build().load(GLYPH) for s in ("all", "one"))
    assert (sorted(one.texts), set(one.styles)) == (sorted(HANZI), {None})
    rows = every.rows_by_text()
    nearest = {
        min(rows[text], key=lambda row: np.abs(every.inks[row] - ink.astype(int)).sum())
        for text, ink in zip(one.texts, one.inks, strict=True)
    }
    assert {every.styles[row] for row in nearest} == {"1001-c", "1002-c"}


def test_damage_in_gnt_files_is_named_and_the_rest_is_kept(tmp_path):
    odd = record(b"\xff\xff", INKS[0]) + record("永", np.zeros((0, 0), np.uint8))
    (tmp_path / "a.gnt").write_bytes(odd + record("A", INKS[0]) + RECORDS[0] + RECORDS[1][:-1])
    (tmp_path / "b.gnt").write_bytes(b"PK\3\4 an archive")
    (tmp_path / "c.gnt").touch()
    images = GntDataset(path=tmp_path).build().load(GLYPH)
    assert images.texts == ["A", "永"]
    assert images.skipped == {
        "a.gnt": "it is cut short after 4 records",
        "b.gnt": "it is not in CASIA's format from byte 0 on",
        "c.gnt": "it is empty",
        "a.gnt@0": "its label holds a control code or undecoded bytes",
        f"a.gnt@{len(RECORDS[0])}": "it is blank",
    }
    with pytest.raises(GlyphforgeError, match=r"no images to train on.*b\.gnt: it is not in CASIA"):
        tiny_trainer(tmp_path / "b.gnt")


any_record = st.tuples(st.integers(0, 5), st.integers(0, 5)).flatmap(
    lambda shape: st.builds(
        lambda code, grey: record(code, np.frombuffer(grey, np.uint8).reshape(shape)),
        st.sampled_from(HANZI) | st.binary(min_size=2, max_size=2),
        st.binary(min_size=shape[0] * shape[1], max_size=shape[0] * shape[1]),
    )
)


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(any_record, max_size=5), st.integers(0, 200), st.binary(max_size=24))
def test_any_bytes_give_whole_glyphs_or_reasons(tmp_path_factory, records, cut, junk):
    file = tmp_path_factory.getbasetemp() / "fuzzed.gnt"
    file.write_bytes(RECORDS[0] + b"".join(records)[:cut] + junk)
    listed, damage = list_records(file)
    images = GntDataset(path=file).build().load(GLYPH)
    assert images.texts[0] == HANZI[0]
    assert all(ink.shape == (32, 32) for ink in images.inks)
    assert all(len(text) == 1 for text in images.texts)
    assert len(images) + len(images.skipped) == len(listed) + bool(damage)
    covered = sum(10 + each.read().size for each in listed)
    assert (covered == file.stat().st_size) == (damage is None)


@pytest.fixture
def pairs(tmp_path):
    """As zi2zi's font2img.py writes them: RGB JPEG, target left, named by font and serial."""
    folder = tmp_path / "pairs"
    folder.mkdir()
    target, source = (drawn(HANZI, GLYPH, f"bundled:{f}").inks for f in ("kai", "noto-sans-sc"))
    for serial, halves in enumerate(zip(target, source, strict=True)):
        picture = Image.fromarray(255 - np.hstack(halves)).convert("RGB")
        picture.save(folder / f"{serial % 2}_{serial:04d}.jpg", quality=95)
    return folder


def test_pair_images_give_both_sides_of_a_paired_recipe(pairs):
    Image.new("L", (64, 32), 255).save(pairs / "1_0999.jpg")
    changes = TINY | PAIRED | {"data.align": False}
    training_data = load_training_data(
        glyphforge.load_recipe("strokegan", target=pairs, settings=changes)
    )
    assert training_data.source.texts == training_data.target.texts
    assert (training_data.context().styles, training_data.context().alphabet) == (("0", "1"), "")
    assert len(training_data.held_out_source) == len(training_data.held_out_target) == 3
    assert training_data.target.skipped == {"1_0999.jpg": "it has a blank half"}
    text = HANZI[int(training_data.target.texts[0][-9:-5])]
    for images, font in ((training_data.target, "kai"), (training_data.source, "noto-sans-sc")):
        (expected,) = drawn(text, GLYPH, f"bundled:{font}").inks
        assert np.abs(images.inks[0] - expected.astype(int)).mean() < 3


def test_a_model_from_pairs_evaluates_and_draws_from_a_font(pairs, tmp_path):
    run = tiny_run(tmp_path / "run", pairs, PAIRED)
    assert "--source" in glyphforge.generate(run.folder, tmp_path / "none", text="永").missed["永"]
    moved = pairs.rename(tmp_path / "moved")
    assert glyphforge.evaluate(run.folder, source=moved, target=moved).metrics["l1"] > 0
    result = glyphforge.generate(
        run.folder, tmp_path / "out", text="永和", source="bundled:noto-sans-sc"
    )
    assert (result.written, result.missed) == (2, {})


def test_pairs_have_text_only_where_a_table_gives_it(pairs):
    with pytest.raises(GlyphforgeError, match=r"--set losses\.stroke\.weight=0\.$"):
        tiny_trainer(pairs, {"data.paired": 1.0})
    rows = [f"{serial % 2}_{serial:04d}.jpg\t{text}" for serial, text in enumerate(HANZI)]
    (pairs / "labels.tsv").write_text("\n".join(rows), encoding="utf-8")
    assert set(tiny_trainer(pairs, {"data.paired": 1.0}).networks.context.alphabet) < set(HANZI)


def test_words_twice_as_wide_as_high_are_not_pairs(pairs):
    assert glyphforge.load_recipe("handwriting", target=pairs).target.use == "folder"


def test_both_datasets_keep_the_contract(writers, pairs, glyph_folder):
    for dataset in (GntDataset(path=str(writers)), PairsDataset(path=str(pairs))):
        check_component(dataset, target=glyph_folder)
