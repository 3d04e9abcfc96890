import pytest
from families import KINDS, saved_family
from small_fonts import block, designer_ufo, left_edge, sanitized, saved
from vertical_text import set_in

import glyphforge
from glyphforge import GlyphforgeError
from glyphforge.apps.fonts.files.build import Build, build_font
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.reading.fonts.font import Font


def family(folder, kind):
    return saved_family(folder / f"Sample{kind}", designer_ufo(), designer_ufo(30))


@pytest.mark.parametrize("kind", KINDS)
def test_a_master_is_built_with_its_kerning_and_features(tmp_path, kind):
    path, out = family(tmp_path, kind), tmp_path / "out.ttf"
    Build(base=Survey(path, master="bold"), out=out, earlier=None, glyphs={"五": block(70)}).run()
    assert [left_edge(sanitized(out), c) for c in "一五"] == [80, 70]
    assert set_in(Font(out), "AV", "ltr")[0].advance == 520
    assert len(set_in(Font(out), "AV", "ltr", {"dlig": True})) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_inspect_lists_the_masters_and_takes_the_default(tmp_path, kind, cli):
    path = family(tmp_path, kind)
    status, out, _ = cli("inspect", path, "--sheet", tmp_path / "sheet.png")
    assert status == 0 and "Masters: Light (taken), Bold" in out
    found = glyphforge.inspect(path, master="Bold")
    assert (found.master, found.coverage["jis-1"]) == ("Bold", (2, 2965))
    with pytest.raises(GlyphforgeError, match=r"no master 'Black'.*Light, Bold"):
        glyphforge.inspect(path, master="Black")


@pytest.mark.parametrize("name", ["junk.glyphs", "junk.designspace", "junk.glyphspackage"])
def test_a_damaged_source_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"{ \xff junk")
    with pytest.raises(GlyphforgeError, match=f"Cannot read .*{name}"):
        glyphforge.inspect(tmp_path / name)


def test_an_option_for_another_kind_of_input_is_refused(tmp_path):
    with pytest.raises(GlyphforgeError, match="--master chooses within"):
        glyphforge.inspect("bundled:kai", master="Bold")
    with pytest.raises(GlyphforgeError, match="Choose a master with --master"):
        glyphforge.inspect(family(tmp_path, ".glyphs"), instance="Bold")


@pytest.mark.parametrize("suffix", [".ttf", ".otf"])
def test_rules_for_absent_glyphs_are_left_out_and_the_rest_work(tmp_path, suffix):
    ufo = designer_ufo()
    del ufo[".notdef"]
    ufo.features.text += "feature liga { sub [one two comma-han] by [two gone .notdef]; } liga;"
    report = build_font(saved(ufo, tmp_path / "in.ufo"), {}, out := tmp_path / f"out{suffix}")
    assert "rules for them are left out: comma-han gone." in report.notes[-1]
    assert len(sanitized(out).getGlyphOrder()) == len(ufo) + 1
    font = Font(out)
    assert [each.box[0] for each in set_in(font, "一二", "ltr")] == [60, 60]
    assert len(set_in(font, "AV", "ltr", {"dlig": True})) == 1
