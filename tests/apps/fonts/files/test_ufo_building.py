from contextlib import contextmanager

import pytest
import ufoLib2
import uharfbuzz as hb
from small_fonts import DRAWN, EMPTY, block, cff_otf, designer_ufo, hinted_ttf, sanitized, saved

from glyphforge.apps.fonts.files.build import build_font
from glyphforge.apps.fonts.files.drawn import drawn_font
from glyphforge.apps.fonts.files.provenance import MARK_COLOUR
from glyphforge.support.errors import GlyphforgeError

NEW = {"五": block(101), "六": block(102), "七": block(103), EMPTY: block(104)}
NEWER = {character: block(200) for character in NEW}


@pytest.fixture
def base(tmp_path):
    return saved(designer_ufo(), tmp_path / "in.ufo")


@pytest.fixture
def out(base, tmp_path):
    build_font(base, NEW, tmp_path / "out.ufo")
    return tmp_path / "out.ufo"


@contextmanager
def editing(path):
    ufo = ufoLib2.Font.open(path, lazy=False)
    yield ufo
    ufo.save()


def left_edges(path):
    ufo = ufoLib2.Font.open(path)
    pairs = [(chr(code), g.getBounds(ufo).xMin) for g in ufo if len(g) for code in g.unicodes]
    assert len(pairs) == len(dict(pairs)), "a character is mapped twice"
    return dict(pairs)


def drawn_characters(path):
    return set(map(chr, hb.Face(drawn_font(path)).unicodes)) - {" "}


def draw(ufo, name, character, left):
    glyph = ufo[name] if name in ufo else ufo.newGlyph(name)
    glyph.clearContours()
    glyph.unicode = ord(character)
    block(left).draw(glyph.getPen())


def test_generated_glyphs_are_marked_and_the_rest_is_unchanged(base, out):
    old, new = ufoLib2.Font.open(base), ufoLib2.Font.open(out)
    assert all(new[glyph.name] == glyph for glyph in old if glyph.name != "three")
    assert (new.kerning, new.features.text) == (old.kerning, old.features.text)
    for name in ("uni4E94", "three"):
        glyph = new[name]
        assert (glyph.markColor, glyph.width, glyph.verticalOrigin) == (MARK_COLOUR, 960, 860)
    assert 18 in new.info.openTypeOS2CodePageRanges


def test_input_ufo_is_not_written_to(base, tmp_path):
    before = {path: path.read_bytes() for path in base.rglob("*") if path.is_file()}
    for name in ("out.ufo", "out.ufo", "out.otf"):
        build_font(base, NEW, tmp_path / name, family="Other")
    assert {path: path.read_bytes() for path in base.rglob("*") if path.is_file()} == before


def test_only_edited_glyphs_count_as_drawn(out):
    with editing(out) as ufo:
        ufo["uni4E94"].move((5, 0))
        points = ufo["uni516D"][0].points  # What an editor may do on saving.
        points.append(points.pop(0))
        for point in points:
            point.x = float(point.x)
    assert drawn_characters(out) == set(DRAWN + "五")


def test_rebuild_keeps_hand_edits_and_renews_the_rest(base, out):
    with editing(out) as ufo:
        ufo["uni4E94"].move((5, 0))
        ufo["one"].move((5, 0))
        ufo["uni516D"].appendAnchor({"name": "top", "x": 1, "y": 2})
        draw(ufo, "eight", "八", 8)
        ufo.kerning["V", "A"] = -5
        ufo.features.text += "# mine\n"
    (out / "notes.txt").write_text("mine")
    report = build_font(base, {c: block(200) for c in "五六八九"}, out)

    assert (sorted(report.added), report.kept) == (sorted("六九"), ["五", "八"])
    edges, ufo = left_edges(out), ufoLib2.Font.open(out)
    assert [edges.get(c) for c in "五一六八九七"] == [106, 55, 200, 8, 200, None]
    assert "uni4E03" not in ufo
    assert (ufo["uni4E94"].markColor, len(ufo["uni516D"].anchors)) == (None, 1)
    assert ufo.kerning["V", "A"] == -5
    assert ufo.features.text.endswith("# mine\n")
    assert (out / "notes.txt").read_text() == "mine"
    assert {path.name for path in out.parent.iterdir()} == {"in.ufo", "out.ufo"}


def test_rebuild_follows_the_input_except_over_hand_edits(base, out):
    with editing(out) as ufo:
        ufo["two"].move((5, 0))
        ufo["uni4E03"].move((5, 0))
        ufo["three"].note = "too wide"
    with editing(base) as ufo:
        for name, character in (("one", "一"), ("two", "二"), ("three", EMPTY)):
            draw(ufo, name, character, 1)
        draw(ufo, "five", "五", 1)
        draw(ufo, "seven", "七", 1)
        ufo.kerning["A", "V"] = -1
        del ufo["four"]
    report = build_font(base, NEWER, out)

    edges, ufo = left_edges(out), ufoLib2.Font.open(out)
    assert [edges.get(c) for c in "一三五二七六四"] == [1, 1, 1, 65, 108, 200, None]
    assert (ufo.kerning["A", "V"], ufo["three"].note) == (-1, "too wide")
    assert report.notes[0].endswith("seven two.")


def test_removed_glyph_that_is_kerned_is_unmapped_and_can_return(base, out):
    with editing(out) as ufo:
        ufo.kerning["uni4E94", "A"] = -9
    build_font(base, {}, out)
    assert ufoLib2.Font.open(out)["uni4E94"].unicodes == []
    build_font(base, NEWER, out)
    assert ufoLib2.Font.open(out)["uni4E94"].unicodes == [ord("五")]


def test_edited_output_compiles_with_its_edits_as_drawn(out, tmp_path):
    with editing(out) as ufo:
        ufo["uni4E94"].move((5, 0))
    report = build_font(out, {"五": block(1), "六": block(2)}, tmp_path / "final.otf")
    assert (report.added, report.kept) == (["六"], ["五"])
    assert ord("七") not in sanitized(tmp_path / "final.otf").getBestCmap()
    assert drawn_characters(tmp_path / "final.otf") == set(DRAWN + "五")


@pytest.mark.parametrize("make", [hinted_ttf, cff_otf])
def test_binary_font_goes_through_a_ufo_with_its_layout(tmp_path, make):
    base, out = saved(make(), tmp_path / "in.font"), tmp_path / "out.ufo"
    assert "no hinting" in build_font(base, NEW, out).notes[0]
    assert not any("Changed in both" in note for note in build_font(base, NEWER, out).notes)
    assert (left_edges(out)["一"], left_edges(out)["五"]) == (50, 200)
    build_font(out, NEW, tmp_path / "back.ttf")
    old, new = sanitized(base), sanitized(tmp_path / "back.ttf")
    for tag in ("GPOS", "GSUB"):
        assert new.reader[tag] == old.reader[tag]

    with editing(out) as ufo:
        ufo.kerning["V", "A"] = -5
    with pytest.raises(GlyphforgeError, match="would displace"):
        build_font(out, NEW, tmp_path / "back.ttf")


def test_new_ufo_holds_scans_as_drawn(tmp_path):
    out = tmp_path / "new.ufo"
    build_font(None, NEW, out, family="手写体", drawn={"永": block(70)})
    build_font(None, NEW, out, family="行书", drawn={"永": block(71), "五": block(72)})
    assert ufoLib2.Font.open(out).info.familyName == "行书"
    assert (left_edges(out)["永"], left_edges(out)["五"]) == (71, 72)
    assert drawn_characters(out) == set("永五\u3000")


def test_faulty_features_and_another_em_are_refused(base, out, tmp_path):
    with editing(base) as ufo:
        ufo.features.text = "feature liga { lookup nothing; } liga;"
        ufo.info.unitsPerEm = 2048
    with pytest.raises(GlyphforgeError, match=r"(?s)Cannot compile .*in\.ufo.*nothing"):
        build_font(base, NEW, tmp_path / "out.ttf")
    with pytest.raises(GlyphforgeError, match="1000 units per em"):
        build_font(base, NEW, out)
