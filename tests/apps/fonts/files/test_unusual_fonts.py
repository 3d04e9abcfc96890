"""Fonts as editors and old tools really save them."""

import pytest
import ufoLib2
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from fontTools.ttLib.tables.DefaultTable import DefaultTable
from small_fonts import block, designer_ufo, hinted_ttf, left_edge, sanitized, saved

from glyphforge.apps.fonts.files.build import build_font
from glyphforge.apps.fonts.files.provenance import outline_hash

NEW = {"五": block(101)}
both_formats = pytest.mark.parametrize("suffix", [".ttf", ".otf"])


def compiled(ufo, folder, suffix):
    """The font that a UFO gives, which is the same by way of an output UFO in another folder."""
    base = saved(ufo, folder / "in.ufo")
    for _ in range(2):
        build_font(base, NEW, folder / "elsewhere/out.ufo")
    build_font(folder / "elsewhere/out.ufo", NEW, folder / f"indirect{suffix}")
    build_font(base, NEW, folder / f"out{suffix}")
    font, indirect = (sanitized(folder / f"{name}{suffix}") for name in ("out", "indirect"))
    assert font.getBestCmap().keys() == indirect.getBestCmap().keys()
    assert font.keys() == indirect.keys()
    return font


def features(font, tag):
    return {record.FeatureTag for record in font[tag].table.FeatureList.FeatureRecord}


@both_formats
def test_a_glyphs_export_gets_its_mark_feature(tmp_path, suffix, caplog):
    ufo = designer_ufo()
    ufo["A"].appendAnchor({"name": "top", "x": 300, "y": 700})
    mark = ufo.newGlyph("acutecomb")
    mark.unicode = 0x301
    block(1).draw(mark.getPen())
    mark.appendAnchor({"name": "_top", "x": 0, "y": 0})
    module = "glyphsLib.featureWriters.markFeatureWriter"
    ufo.lib["com.github.googlei18n.ufo2ft.featureWriters"] = [
        {"class": "KernFeatureWriter"},
        {"class": "ContextualMarkFeatureWriter", "module": module},
        {"class": "Writer", "module": "some.studio"},
    ]
    ufo.lib["com.github.googlei18n.ufo2ft.filters"] = [
        {"name": "eraseOpenCorners", "namespace": "glyphsLib.filters", "pre": True},
        {"name": "roughen", "namespace": "some.studio"},
    ]
    assert features(compiled(ufo, tmp_path, suffix), "GPOS") == {"kern", "mark"}
    assert not any(record.exc_info for record in caplog.records)
    assert (
        "without roughen, Writer"
        in build_font(tmp_path / "in.ufo", NEW, tmp_path / "a.ttf").notes[1]
    )


@both_formats
def test_chinese_names_stay(tmp_path, suffix):
    ufo = designer_ufo()
    ufo.info.familyName, ufo.info.styleName, ufo.info.postscriptWeightName = (
        "测试体",
        "常规",
        "常规",
    )
    ufo.info.postscriptFontName = "CeShi-Regular"
    ufo.info.openTypeNameRecords = [
        {"nameID": 16, "platformID": 3, "encodingID": 1, "languageID": language, "string": text}
        for language, text in ((0x404, "測試體"), (0x409, "CeShi"))
    ]
    names = compiled(ufo, tmp_path, suffix)["name"]
    families = [str(names.getName(16, 3, 1, language)) for language in (0x409, 0x804, 0x404)]
    assert families == ["CeShi", "测试体", "測試體"]
    assert (names.getDebugName(6), names.getDebugName(17)) == ("CeShi-Regular", "常规")


@both_formats
def test_glyph_names_in_hanzi_production_names_and_stale_sequences(tmp_path, suffix):
    ufo = designer_ufo()
    ufo.renameGlyph("one", "一")
    ufo.kerning["一", "two"] = -30
    ufo["A_V"].getPen().addComponent("一", (1, 0, 0, 1, 0, 0))
    ufo.lib["public.postscriptNames"] = {"two": "uni4E8C"}
    ufo.lib["public.unicodeVariationSequences"] = {"FE00": {"4E00": "gone", "4E8C": "一"}}
    font = compiled(ufo, tmp_path, suffix)
    assert [font.getBestCmap()[ord(c)] for c in "一二"] == ["uni4E00", "uni4E8C"]
    assert font["cmap"].getcmap(0, 5).uvsDict == {0xFE00: [(0x4E8C, "uni4E00")]}


@pytest.mark.parametrize("kind", ["skipped", "skipped and empty", "empty component"])
def test_a_glyph_that_would_not_show_is_missing(tmp_path, kind):
    ufo = designer_ufo()
    glyph = ufo.newGlyph("uni4E94")
    glyph.unicode = ord("五")
    if kind == "empty component":
        glyph.getPen().addComponent(ufo.newGlyph("_part").name, (1, 0, 0, 1, 0, 0))
    else:
        ufo.lib["public.skipExportGlyphs"] = ["uni4E94"]
    if kind == "skipped":
        block(5).draw(glyph.getPen())
    assert left_edge(compiled(ufo, tmp_path, ".ttf"), "五") == 101
    assert build_font(tmp_path / "in.ufo", NEW, tmp_path / "new.ufo").added == ["五"]


def test_included_features_follow_the_font(tmp_path):
    ufo = designer_ufo()
    ufo.features.text = "# include(absent.fea);\ninclude( shared.fea );"
    (tmp_path / "shared.fea").write_text("feature ss01 { include(rules.fea) } ss01; # end")
    (tmp_path / "rules.fea").write_text("sub A by V;")
    assert features(compiled(ufo, tmp_path, ".otf"), "GSUB") == {"ss01"}
    build_font(tmp_path / "in.ufo", NEW, tmp_path / "beside.ufo")
    assert ufoLib2.Font.open(tmp_path / "beside.ufo").features.text == ufo.features.text


def test_a_glyph_named_for_its_character_is_mapped_and_not_duplicated(tmp_path):
    ufo = designer_ufo()
    block(5).draw(ufo.newGlyph("uni4E94").getPen())
    font = compiled(ufo, tmp_path, ".ttf")
    assert (left_edge(font, "五"), len(font.getGlyphOrder())) == (5, len(ufo))
    del font["meta"]
    for table in font["cmap"].tables:
        table.cmap.pop(ord("五"), None)
    assert build_font(saved(font, tmp_path / "in.ttf"), NEW, tmp_path / "b.ttf").kept == ["五"]
    assert left_edge(TTFont(tmp_path / "b.ttf"), "五") == 5


@pytest.mark.parametrize(("tag", "extra"), [("vmtx", -6), ("hmtx", -2), ("head", 2), ("hhea", 4)])
@both_formats
def test_tables_of_a_wrong_length(tmp_path, tag, extra, suffix):
    font = TTFont(saved(hinted_ttf(), tmp_path / "sound.ttf"), recalcTimestamp=False)
    table, raw = DefaultTable(tag), font.reader[tag]
    table.data = raw[:extra] if extra < 0 else raw + bytes(extra)
    font[tag] = table
    for name in ("sound", "odd"):
        base = tmp_path / "sound.ttf" if name == "sound" else saved(font, tmp_path / "odd.ttf")
        build_font(base, NEW, tmp_path / f"{name}-out{suffix}")
    sound, mended = (sanitized(tmp_path / f"{name}-out{suffix}") for name in ("sound", "odd"))
    assert all(sound[each].metrics == mended[each].metrics for each in ("hmtx", "vmtx"))


def test_a_gbk_character_map_is_extended(tmp_path):
    font, table = hinted_ttf(), CmapSubtable.newSubtable(2)
    table.platformID, table.platEncID, table.language, table.cmap = 3, 3, 0, {0xD2BB: "one"}
    font["cmap"].tables.append(table)
    build_font(saved(font, tmp_path / "in.ttf"), NEW | {"國": block(1)}, tmp_path / "out.ttf")
    mapped = sanitized(tmp_path / "out.ttf")["cmap"].getcmap(3, 3).cmap
    assert mapped == {0xD2BB: "one", 0xCEE5: "uni4E94", 0x87F8: "uni570B"}


def test_names_and_classification_go_through_a_ufo(tmp_path):
    font = hinted_ttf()
    for name_id, language, text in (
        (1, 0x804, "样本"),
        (2, 0x409, "Bold"),
        (5, 0x409, "Version 2"),
    ):
        font["name"].setName(text, name_id, 3, 1, language)
    table = font["OS/2"]
    table.achVendID, table.panose.bWeight, table.sFamilyClass = "TEST", 8, 0x805
    table.fsSelection, font["head"].macStyle = 0x20, 1
    build_font(saved(font, tmp_path / "in.ttf"), NEW, tmp_path / "out.ufo")
    build_font(tmp_path / "out.ufo", NEW, tmp_path / "out.otf")
    built = sanitized(tmp_path / "out.otf")
    old, new = ({(r.nameID, r.langID): str(r) for r in f["name"].names} for f in (font, built))
    assert new == old
    for field in ("achVendID", "sFamilyClass", "fsSelection", "yStrikeoutSize"):
        assert getattr(built["OS/2"], field) == getattr(table, field)
    assert built["OS/2"].panose.bWeight == 8


def test_the_hash_sees_a_reversed_contour_but_not_a_resaved_glyph():
    def hash_of(*contours):
        glyph = ufoLib2.objects.Glyph()
        pen = glyph.getPointPen()
        for contour in contours:
            pen.beginPath()
            for point in contour:
                pen.addPoint(point, "line")
            pen.endPath()
        return outline_hash(glyph)

    outer, inner = [(0, 0), (9, 0), (0, 9)], [(1, 1), (1, 3), (3, 1)]
    same = {hash_of(outer, inner), hash_of(inner, outer[1:] + outer[:1])}
    assert same == {hash_of(outer[::-1], inner[::-1])} != {hash_of(outer, inner[::-1])}
