import numpy as np
import pytest
from box_fonts import box_font, saved, variable_font
from fontTools.ttLib import TTCollection
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from glyphforge_builtin.datasets.font import FontDataset
from tiny import drawn, tiny_run, write_folder

import glyphforge
from glyphforge import Frame, GlyphforgeError, Placement
from glyphforge.core.frames import fit_placement
from glyphforge.reading.fonts.font import Font, font_file
from glyphforge.reading.fonts.shaping import shape

GLYPH = Frame("character", 64)
NASTALIQ, NASKH = "bundled:noto-nastaliq-urdu", "bundled:noto-naskh-arabic"


def test_woff2_capitals_tall_ascent_and_a_legacy_first_cmap_draw_the_same(tmp_path):
    plain = drawn("口一𠮷", GLYPH, saved(box_font(), tmp_path / "a.ttf")).inks
    woff2, legacy = box_font().font, box_font().font
    woff2.flavor = "woff2"
    table = CmapSubtable.newSubtable(6)
    table.platformID, table.platEncID, table.language, table.cmap = 1, 0, 0, {65: "bar"}
    legacy["cmap"].tables.insert(0, table)
    for font, name in [(woff2, "b.woff2"), (box_font(ascent=3000), "字 C.TTF"), (legacy, "d.ttf")]:
        assert np.array_equal(drawn("口一𠮷", GLYPH, saved(font, tmp_path / name)).inks, plain)


def test_characters_keep_their_size_and_place_in_the_em(tmp_path):
    box, bar = drawn("口一", GLYPH, saved(box_font(), tmp_path / "a.ttf")).inks
    assert np.flatnonzero(box.any(axis=0))[[0, -1]].tolist() == [14, 49]  # 600 units are 36 px
    assert np.flatnonzero(bar.any(axis=1)).tolist() == [30, 31, 32, 33]


def test_a_glyph_that_would_leave_the_frame_is_shrunk_not_cut():
    plain, large = (drawn("回", Frame("character", 64, placement=Placement(s, s))) for s in (1, 2))
    assert large.inks[0].sum() > plain.inks[0].sum()
    assert (large.inks[0][[0, -1]] > 200).sum() + (large.inks[0][:, [0, -1]] > 200).sum() < 8


def test_empty_and_notdef_glyphs_count_as_missing(tmp_path):
    images = drawn("口二三四", GLYPH, saved(box_font(), tmp_path / "a.ttf"))
    assert images.texts == ["口"]
    assert "empty" in images.skipped["二"]
    assert ".notdef" in images.skipped["三"]
    assert "not in the font" in images.skipped["四"]


def test_a_collection_gives_the_face_for_the_region(tmp_path):
    collection = TTCollection()
    collection.fonts = [box_font(f"Boxes {region}").font for region in ("JP", "SC", "TC")]
    path = saved(collection, tmp_path / "a.ttc")
    assert Font(path, texts="汉语").face == 1
    assert "Boxes TC" in str(Font(path, texts="說體們"))
    assert Font(path, texts="한글 A").face == 0
    assert Font(path, face=0, texts="汉语").face == 0
    with pytest.raises(GlyphforgeError, match=r"no face 3.*2 \(Boxes TC\)"):
        Font(path, face=3)


def test_outlines_and_character_map_come_from_one_face(tmp_path):
    other = box_font(width=300)
    other.setupCharacterMap({ord("四"): "box"})
    collection = TTCollection()
    collection.fonts = [box_font().font, other.font]
    path = saved(collection, tmp_path / "a.ttc")
    images = FontDataset(path=path, face=1).build().draw(GLYPH, "口四")
    assert (images.texts, np.count_nonzero(images.inks[0].any(axis=0))) == (["四"], 18)
    (tmp_path / "a.ttc").write_bytes((tmp_path / "a.ttc").read_bytes()[:-20])
    with pytest.raises(GlyphforgeError, match=r"a\.ttc is not a readable.*cut short"):
        Font(path)


def test_a_variable_font_is_regular_unless_told(tmp_path):
    path = saved(variable_font(), tmp_path / "v.ttf")
    widths = {i: Font(path, instance=i).shaper.get_glyph_extents(1).width for i in (None, "Thin")}
    assert widths == {None: 600, "Thin": 100}
    assert "instance Regular" in str(Font(path))


@pytest.mark.parametrize("content", [b"", b"junk" * 100, b"ttcf" * 9, None])
def test_a_damaged_font_gets_one_line_naming_it(tmp_path, content):
    content = font_file("bundled:kai").read_bytes()[:90_000] if content is None else content
    (tmp_path / "bad.ttf").write_bytes(content)
    with pytest.raises(GlyphforgeError, match=r"^[^\n]*bad\.ttf is not a readable[^\n]*$"):
        Font(tmp_path / "bad.ttf")


@pytest.mark.parametrize("word", ["کھینچنے", "ٹیکنیشنز"])
def test_tall_nastaliq_keeps_all_its_ink(word):
    (ink,) = drawn([word], Frame("word", 48), NASTALIQ).inks
    assert ink[6:-6, 6:-6].sum() > 0.999 * ink.sum() > 0
    assert ink[6].any()
    assert ink[-7].any()


def glyph_order(font, text, fallback=None):
    return [
        (each.font, each.glyph)
        for each in sorted(shape(font, text, "ur", fallback), key=lambda g: g.x)
    ]


def test_digits_and_latin_inside_urdu_run_left_to_right():
    font, sans = Font(NASKH), Font("bundled:noto-sans-sc")
    digits = [glyph_order(font, digit)[0] for digit in "۱۹۴۷"]
    assert glyph_order(font, "سنہ۱۹۴۷") == digits + glyph_order(font, "سنہ")
    line = glyph_order(font, "یہ PDF ہے", sans)
    assert [each for each in line if each[0] is sans] == glyph_order(sans, "PDF")
    assert line[-len(glyph_order(font, "یہ")) :] == glyph_order(font, "یہ")


def test_zwnj_keeps_letters_apart():
    font = Font(NASKH)
    assert glyph_order(font, "ب\u200cب") == glyph_order(font, "ب") * 2 != glyph_order(font, "بب")


def test_no_box_or_unjoined_word_gets_a_label(tmp_path):
    images = drawn(["بب", "ب", "بت"], Frame("word", 32), saved(box_font(), tmp_path / "a.ttf"))
    assert images.texts == ["ب"]
    assert "no OpenType rules to join" in images.skipped["بب"]
    assert "Boxes" in images.skipped["بت"]


def test_a_fitted_placement_undoes_a_known_one():
    known = Placement(0.8, 0.9, 0.03, -0.02)
    plain, moved = (
        drawn("永和九年", f).inks for f in (GLYPH, Frame("character", 64, placement=known))
    )
    fitted = fit_placement(plain, moved)
    assert (fitted.scale_x, fitted.scale_y, fitted.shift_x, fitted.shift_y) == pytest.approx(
        (0.8, 0.9, 0.03, -0.02), abs=0.005
    )
    assert np.abs(known.resample(plain[0]).astype(int) - moved[0]).mean() < 3


def test_a_model_keeps_its_face_whatever_text_is_asked_for(tmp_path):
    collection = TTCollection()
    collection.fonts = [box_font(f"Boxes {r}", w).font for r, w in (("TC", 300), ("SC", 600))]
    path = saved(collection, tmp_path / "a.ttc")
    scans = write_folder(tmp_path / "scans", "口一汉语")
    run = tiny_run(tmp_path / "run", scans, {"data.held_out": 0.0, "metrics": {}}, source=path)
    for source in (None, path):
        model = glyphforge.load_model(run.folder, source=source)
        simplified, traditional = (next(model.draw(text)).source for text in ("口", "體說們"))
        assert "Boxes SC" in str(model.source)
        assert np.array_equal(simplified, traditional)
