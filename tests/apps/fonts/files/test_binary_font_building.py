import io
import subprocess
import sys

import pytest
import uharfbuzz as hb
from fontTools import subset
from fontTools.ttLib import TTCollection, TTFont
from fontTools.ttLib.woff2 import WOFF2FlavorData
from small_fonts import (
    DRAWN,
    EMPTY,
    NOTDEF_COPY,
    block,
    cff_otf,
    designer_ufo,
    hinted_ttf,
    left_edge,
    sanitized,
    saved,
    variable_font,
)

from glyphforge.apps.fonts.files import sfnt
from glyphforge.apps.fonts.files.build import build_font
from glyphforge.apps.fonts.files.coverage import code_pages, set_character_map
from glyphforge.apps.fonts.files.drawn import drawn_font
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.reading.fonts.font import font_file, sfnt_bytes
from glyphforge.support.errors import GlyphforgeError
from glyphforge.text.charsets import charset

NEW = {"五": block(101), "𠮷": block(102, top=750), EMPTY: block(103), NOTDEF_COPY: block(104)}
BASES = {"in.ttf": hinted_ttf, "in.otf": cff_otf, "in.ufo": designer_ufo}


@pytest.fixture
def ttf(tmp_path):
    return saved(hinted_ttf(), tmp_path / "in.ttf")


def drawn_characters(path, face=None):
    return set(map(chr, hb.Face(drawn_font(path, face)).unicodes))


def shaped(path, text, direction="ltr", **features):
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    buffer.direction = direction
    hb.shape(hb.Font(hb.Face(sfnt_bytes(path))), buffer, features)
    return [(p.x_advance, p.y_advance, p.y_offset) for p in buffer.glyph_positions]


@pytest.mark.parametrize("suffix", [".ttf", ".otf", ".woff2"])
@pytest.mark.parametrize("name", BASES)
def test_every_route_adds_glyphs_and_keeps_the_designers_work(tmp_path, name, suffix):
    base, out = saved(BASES[name](), tmp_path / name), tmp_path / f"字 体{suffix}"
    report = build_font(base, NEW | {"一": block(1), "六": Outline()}, out)
    assert (set(report.added), report.kept, report.blank) == (set(NEW), ["一"], ["六"])
    assert bool(report.notes) == (base.suffix == ".ufo" or suffix not in (base.suffix, ".woff2"))

    font = sanitized(out)
    assert [left_edge(font, c) for c in (*NEW, "一")] == [101, 102, 103, 104, 50]
    assert len(font.getGlyphOrder()) == len(designer_ufo()) + 2
    assert shaped(out, "AV") == [(520, 0, 0), (620, 0, 0)]
    assert shaped(out, "AV", dlig=True) == [(900, 0, 0)]
    assert set(shaped(out, "一" + "".join(NEW))) == {(960, 0, 0)}
    assert set(shaped(out, "一" + "".join(NEW), "ttb")) == {(0, -1020, -860)}
    assert font["head"].yMax == 750
    assert {0, 18} <= font["OS/2"].getCodePageRanges()
    assert {0, 57, 59} <= font["OS/2"].getUnicodeRanges()
    assert drawn_characters(out) == set(DRAWN + " ")


def test_truetype_keeps_its_bytes_and_extends_per_glyph_tables(ttf, tmp_path):
    before = ttf.read_bytes()
    build_font(ttf, NEW, tmp_path / "out.ttf")
    old, new = TTFont(ttf), TTFont(tmp_path / "out.ttf")
    assert ttf.read_bytes() == before
    for tag in ("GPOS", "GSUB", "name"):
        assert new.reader[tag] == old.reader[tag]
    for name in ("A", "one", "two"):
        assert new["glyf"].glyphs[name].data == old["glyf"].glyphs[name].data
        assert (new["hmtx"][name], new["vmtx"][name]) == (old["hmtx"][name], old["vmtx"][name])
    assert (new["hdmx"].hdmx[10]["one"], new["hdmx"].hdmx[10]["uni4E94"]) == (7, 10)
    assert (new["LTSH"].yPels["one"], new["LTSH"].yPels["uni4E94"]) == (9, 1)
    assert "DSIG" not in new


def test_cid_keyed_font_keeps_its_charstrings(tmp_path):
    font, subsetter = TTFont(font_file("bundled:noto-sans-sc")), subset.Subsetter()
    subsetter.populate(text="永和")
    subsetter.subset(font)
    base = saved(font, tmp_path / "in.otf")
    build_font(base, NEW, tmp_path / "out.otf")
    old, new = TTFont(base), sanitized(tmp_path / "out.otf")
    assert hasattr(new["CFF "].cff[0], "ROS")
    for name in old.getGlyphOrder():
        strings = [f["CFF "].cff[0].CharStrings[name] for f in (old, new)]
        for string in strings:
            string.decompile()
        assert strings[0].program == strings[1].program
    assert [left_edge(new, c) for c in NEW] == [101, 102, 103, 104]


def test_collection_face_and_woff2_are_inputs(tmp_path):
    collection = TTCollection()
    collection.fonts = [hinted_ttf(), hinted_ttf()]
    set_character_map(collection.fonts[1], {ord("一"): "two"})
    base = saved(collection, tmp_path / "in.TTC")
    assert drawn_characters(base, 1) == {"一"}
    build_font(base, NEW, tmp_path / "face.ttf", face=1)
    assert left_edge(sanitized(tmp_path / "face.ttf"), "一") == 60

    web = hinted_ttf()
    web.flavor, web.flavorData = "woff2", WOFF2FlavorData()
    web.flavorData.metaData = b'<metadata version="1.0"/>'
    build_font(saved(web, tmp_path / "in.woff2"), NEW, tmp_path / "out.woff2")
    assert sanitized(tmp_path / "out.woff2").flavorData.metaData == web.flavorData.metaData


@pytest.mark.parametrize("suffix", [".ttf", ".otf"])
def test_variable_font_becomes_the_trained_instance(tmp_path, suffix):
    base = saved(variable_font(cubic=suffix == ".otf"), tmp_path / f"in{suffix}")
    for instance, left, style in ((None, 80, "Regular"), ("Bold", 110, "Bold")):
        report = build_font(base, NEW, tmp_path / f"out{suffix}", instance=instance)
        font = sanitized(tmp_path / f"out{suffix}")
        assert "static instance" in report.notes[0]
        assert "fvar" not in font
        assert (left_edge(font, "一"), left_edge(font, "五")) == (left, 101)
        assert font["name"].getBestSubFamilyName() == style
        assert font["head"].macStyle == (style == "Bold")


@pytest.mark.parametrize("name", ["in.ttf", "in.otf"])
def test_output_fed_back_has_its_generated_glyphs_replaced_or_removed(tmp_path, name):
    base = saved(BASES[name](), tmp_path / name)
    first, second = base.with_stem("first"), base.with_stem("second")
    build_font(base, NEW, first)
    build_font(first, {"五": block(200)}, second)
    font = sanitized(second)
    assert set(map(chr, font.getBestCmap())) == set(DRAWN + " 五")
    assert left_edge(font, "五") == 200
    assert len(font.getGlyphOrder()) == len(TTFont(first).getGlyphOrder())


def test_placeholder_shared_by_characters_is_not_drawn_over(tmp_path):
    font = hinted_ttf()
    set_character_map(font, font.getBestCmap() | {ord("五"): "space"})
    build_font(saved(font, tmp_path / "in.ttf"), NEW, tmp_path / "out.ttf")
    built = sanitized(tmp_path / "out.ttf")
    assert (built["glyf"]["space"].numberOfContours, left_edge(built, "五")) == (0, 101)


@pytest.mark.parametrize("suffix", [".ttf", ".otf"])
def test_new_font_with_a_chinese_name(tmp_path, suffix):
    out = tmp_path / f"new{suffix}"
    build_font(None, NEW, out, family="我的 手写(体)", drawn={"永": block(70)})
    font = sanitized(out)
    assert font["name"].getName(1, 3, 1, 0x804).toUnicode() == "我的 手写(体)"
    assert font["name"].getDebugName(6).replace("-", "").encode().isalnum()
    assert drawn_characters(out) == set("永 \u3000")
    assert set(shaped(out, "永五", "ttb")) == {(0, -1000, -880)}


def test_renaming_keeps_different_chinese_names_apart(ttf, tmp_path):
    names = set()
    for family in ("甲体", "乙体"):
        build_font(ttf, NEW, tmp_path / "out.ttf", family=family)
        table = sanitized(tmp_path / "out.ttf")["name"]
        assert table.getBestFamilyName() == family
        names.add(table.getDebugName(6))
    assert len(names) == 2


def test_code_pages_follow_the_characters():
    assert code_pages(set(map(ord, charset("gb2312-1")))) == {18}
    assert code_pages(set(map(ord, charset("big5-1")))) == {20}
    assert code_pages({ord("A")}) == set()


def test_characters_too_scattered_for_format_4_are_all_mapped():
    font, mapping = hinted_ttf(), dict.fromkeys(range(0x4E00, 0x9FFF, 2), "one")
    set_character_map(font, mapping)
    assert TTFont(saved(font, io.BytesIO())).getBestCmap() == mapping


def test_glyph_limit_counts_only_new_slots(ttf, tmp_path, monkeypatch):
    monkeypatch.setattr(sfnt, "MOST_GLYPHS", len(designer_ufo()) + 1)
    with pytest.raises(GlyphforgeError, match="would have 1 more"):
        build_font(ttf, NEW, tmp_path / "out.ttf")
    assert list(tmp_path.iterdir()) == [ttf]


def test_failed_write_keeps_the_earlier_output(ttf, tmp_path, monkeypatch):
    out = tmp_path / "out.ttf"
    build_font(ttf, NEW, out)
    before = out.read_bytes()

    def fill_disk(font, path, save=TTFont.save):
        if isinstance(path, io.BytesIO):
            return save(font, path)
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(TTFont, "save", fill_disk)
    with pytest.raises(GlyphforgeError, match="No space left"):
        build_font(ttf, {}, out)
    assert out.read_bytes() == before
    assert set(tmp_path.iterdir()) == {ttf, out}


def test_outputs_that_would_destroy_something_are_refused(ttf, tmp_path):
    ufo, other = saved(designer_ufo(), tmp_path / "in.ufo"), saved(cff_otf(), tmp_path / "a.otf")
    for base, out, message in [
        (ttf, tmp_path / "in.ufo" / ".." / "in.ttf", "would change the input"),
        (ufo, ufo, "would change the input"),
        (ufo, ufo / "out.ttf", "would change the input"),
        (ttf, other, "did not build it"),
        (ttf, ufo, "did not build it"),
        (ttf, tmp_path / "out.ttc", "end its name in"),
    ]:
        with pytest.raises(GlyphforgeError, match=message):
            build_font(base, NEW, out)


def test_mistakes_are_named(ttf, tmp_path):
    (tmp_path / "junk.ttf").write_bytes(b"junk")
    for base, glyphs, options, message in [
        (None, NEW, {}, "needs a name"),
        (None, NEW, {"family": " "}, "cannot be a family name"),
        (ttf, {"五六": block(1)}, {}, "single characters"),
        (ttf, NEW, {"face": 3}, "no face 3"),
        (ttf, NEW, {"drawn": NEW}, "only for a new font"),
        (tmp_path / "junk.ttf", NEW, {}, r"junk\.ttf is not a readable"),
        (tmp_path / "none.ufo", NEW, {}, r"none\.ufo is not a readable UFO"),
    ]:
        with pytest.raises(GlyphforgeError, match=message):
            build_font(base, glyphs, tmp_path / "out.ttf", **options)


def test_library_does_not_import_torch():
    code = "import sys, glyphforge.apps.fonts.files.build; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
