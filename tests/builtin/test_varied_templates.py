"""Handwriting templates that differ for each sample, and still show their text."""

import shutil

import numpy as np
import pytest
from fontTools import subset
from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables._g_l_y_f import Glyph
from glyphforge_builtin.datasets.template_jitter import Template
from glyphforge_builtin.datasets.varied import VariedFont
from scipy import ndimage

import glyphforge
from glyphforge import Frame, GlyphforgeError, load_recipe
from glyphforge.reading.fonts.font import Font, font_file
from glyphforge.reading.fonts.shaping import shape

FRAME, NASKH = Frame("word", 48), "bundled:noto-naskh-arabic"


def copies(text, count=40, frame=FRAME, **options):
    source, rng = VariedFont(**{"path": NASKH} | options).build(), np.random.default_rng(0)
    return [source.vary(frame, text, rng) for _ in range(count)]


def pieces(ink):
    return ndimage.find_objects(ndimage.label(ink > 127, np.ones((3, 3)))[0])


@pytest.mark.parametrize("text", ["ا", "ـ", ".", "المستضعفين", "سنة 1947 في بيروت"])
def test_copies_differ_and_keep_their_ink_inside_the_margins(text):
    inks = copies(text)
    assert len({ink.tobytes() for ink in inks}) > 30
    for ink in inks:
        assert len(ink) == 48 and ink.max() > 127
        assert ink[5:-5, 6:-6].sum() == ink.sum()


def test_a_word_keeps_its_pieces_and_no_dot_becomes_a_dash():
    for ink in copies("بخنفغ", frame=Frame("word", 96), relatives=False):
        sizes = sorted((x.stop - x.start, y.stop - y.start) for y, x in pieces(ink))
        assert len(sizes) == 6
        assert all(width < 2.2 * height for width, height in sizes[:-1])


def test_gaps_grow_in_a_word_and_not_in_a_line():
    ink = np.zeros((96, 60), np.uint8)
    ink[20:70, :8] = ink[20:70, 40:48] = 255
    assert Template.measured(ink, gaps_may_grow=True).slack.sum() == 30
    assert not Template.measured(ink, gaps_may_grow=False).slack.any()


def test_without_looseness_there_is_one_image_a_font(tmp_path):
    def distinct(text, **options):
        return len({ink.tobytes() for ink in copies(text, looseness=0.0, **options)})

    assert distinct("كتاب") == 4
    assert distinct("كتاب", relatives=False) == distinct("كتاب", path="bundled:aref-ruqaa") == 1
    assert distinct("٢٫٥") == 3  # Ruqaa lacks the separator, so Naskh stands in
    for name in ("aref-ruqaa", "book-arabic"):
        shutil.copyfile(font_file(f"bundled:{name}"), tmp_path / f"{name}.ttf")
    assert distinct("كتاب", path=str(tmp_path)) == 2
    source = load_recipe("handwriting", source=tmp_path, target=tmp_path).source
    assert (source.use, source.options.pinned(["كتاب"]).path) == ("varied-font", str(tmp_path))


def test_it_is_for_words():
    with pytest.raises(GlyphforgeError, match="draws words"):
        VariedFont(path="bundled:kai").build().load(Frame("character", 64), ["永"])


def test_each_sample_has_its_own_template_whatever_else_is_asked(word_folder, tmp_path):
    small = {"metrics": {}, "generator.channels": 4, "discriminators.main.channels": 4}
    run = glyphforge.run("handwriting", target=word_folder, out=tmp_path, steps=1, settings=small)
    model = glyphforge.load_model(run.folder)
    alone = list(model.draw(["نافذة"], count=4))
    assert len({each.source.tobytes() for each in alone}) == 4
    beside = list(model.draw(["باب", "نافذة"], count=4))[4:]
    assert all(np.array_equal(a.ink, b.ink) for a, b in zip(alone, beside, strict=True))


def test_a_font_that_cannot_help_is_named(tmp_path, caplog):
    for name, bundled in (("a", NASKH), ("b", "bundled:noto-sans-tc")):
        shutil.copyfile(font_file(bundled), tmp_path / f"{name}.ttf")
    VariedFont(path=str(tmp_path)).build().load(FRAME, ["كتاب"])
    assert "b.ttf) can draw none of the texts" in caplog.text


def test_a_letter_that_a_font_assembles_from_parts_is_not_missing(tmp_path):
    font = TTFont(font_file("bundled:kai"))
    cutter = subset.Subsetter()
    cutter.populate(text="一二三")
    cutter.subset(font)
    one, two, three = (font.getBestCmap()[ord(text)] for text in "一二三")
    font["glyf"][three] = Glyph()
    rule = f"sub {three} by {one} {two};"
    addOpenTypeFeaturesFromString(
        font, f"languagesystem DFLT dflt; feature ccmp {{ {rule} }} ccmp;"
    )
    font.save(tmp_path / "parts.ttf")
    assert len(shape(Font(tmp_path / "parts.ttf"), "三")) == 2
