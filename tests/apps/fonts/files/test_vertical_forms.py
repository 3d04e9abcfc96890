"""Vertical rules join a font's own, in every format."""

import pytest
import ufo2ft
import ufoLib2
import uharfbuzz as hb
from small_fonts import block, designer_ufo, sanitized, saved
from vertical_text import set_in

from glyphforge.apps.fonts.files.build import Build
from glyphforge.apps.fonts.files.memory import Decisions
from glyphforge.apps.fonts.files.output import earlier_output
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.reading.fonts.font import Font

MARKS = {
    "，": block(100, -80, 300, 120),
    "︐": block(660, 600, 860, 800),
    "ー": block(80, 340, 880, 400),
    "ぁ": block(200, 0, 700, 500),
}
OWN_RULE = "feature vert { sub two by one; } vert;\n"


def source(folder, kind, features=""):
    ufo = designer_ufo()
    ufo.features.text += features
    compiled = {".ttf": ufo2ft.compileTTF, ".otf": ufo2ft.compileOTF}.get(kind, lambda ufo: ufo)
    return saved(compiled(ufo), folder / f"in{kind}")


def build(base, out, glyphs=MARKS, keep=()):
    decisions = Decisions(characters="".join(MARKS), vertical=True)
    options = {"glyphs": glyphs, "keep": keep, "decisions": decisions}
    return Build(base=Survey(base), out=out, earlier=earlier_output(out), **options).run()


def installed(path):
    if path.suffix == ".ufo":
        path = saved(ufo2ft.compileTTF(ufoLib2.Font.open(path)), path.with_name("compiled.ttf"))
    sanitized(path)
    return Font(path)


@pytest.mark.parametrize("features", ["", OWN_RULE, "languagesystem latn dflt;"])
@pytest.mark.parametrize("given", [".ttf", ".ufo"])
@pytest.mark.parametrize("suffix", [".ttf", ".otf", ".woff2", ".ufo"])
def test_marks_change_in_vertical_text_only_and_own_rules_stay(tmp_path, given, suffix, features):
    if features.startswith("language"):
        ufo = designer_ufo()
        ufo.features.text = features + ufo.features.text
        base = saved(ufo if given == ".ufo" else ufo2ft.compileTTF(ufo), tmp_path / f"in{given}")
    else:
        base = source(tmp_path, given, features)
    build(base, out := tmp_path / f"out{suffix}")
    font = installed(out)
    across, down = (set_in(font, "二，ーぁ", direction) for direction in ("ltr", "ttb"))
    assert [each.box for each in across[1:]] == [
        (100, -80, 300, 120),
        (80, 340, 880, 400),
        (200, 0, 700, 500),
    ]
    assert [each.box for each in down[1:]] == [
        (660, 600, 860, 800),
        (450, -30, 510, 770),
        (306, 106, 806, 606),
    ]
    assert {(each.advance, each.origin) for each in down} == {(1020, 860)}
    assert (down[0].box != across[0].box) == (features == OWN_RULE)
    assert len(set_in(font, "AV", "ltr", {"dlig": True})) == 1
    assert set_in(font, "AV", "ltr")[0].advance == 520
    tags = hb.Face.get_language_feature_tags(font.shaper.face, "GSUB")
    assert ("vrt2" in tags) == (features != OWN_RULE)


@pytest.mark.parametrize(
    ("given", "suffix"), [(".ttf", ".ttf"), (".otf", ".otf"), (".ufo", ".ufo"), (".ttf", ".ufo")]
)
def test_rules_follow_their_glyphs_from_build_to_build(tmp_path, given, suffix):
    base, out = source(tmp_path, given), tmp_path / f"out{suffix}"
    build(base, out)
    count = installed(out).shaper.face.glyph_count
    build(base, out, {}, MARKS)
    assert installed(out).shaper.face.glyph_count == count
    build(base, out, {"ぁ": block(250, 0, 700, 500)}, "，ー")
    comma, kana = set_in(installed(out), "，ぁ", "ttb")
    assert (comma.box, kana.box) == ((100, -80, 300, 120), (356, 106, 806, 606))
    build(base, out)
    assert set_in(installed(out), "，", "ttb")[0].box == (660, 600, 860, 800)


@pytest.mark.parametrize("given", [".ttf", ".ufo"])
def test_added_rules_do_not_keep_the_inputs_new_features_out_of_a_ufo(tmp_path, given):
    build(source(tmp_path, given), out := tmp_path / "out.ufo")
    (later := tmp_path / "later").mkdir()
    report = build(source(later, given, "feature liga { sub V A by A_V; } liga;"), out)
    assert not [note for note in report.notes if "Changed in both" in note]
    font = installed(out)
    assert len(set_in(font, "VA", "ltr")) == 1
    assert set_in(font, "，", "ttb")[0].box == (660, 600, 860, 800)


def test_a_centred_stop_keeps_its_place(tmp_path):
    glyphs = MARKS | {"，": block(380, 280, 580, 480)}
    build(source(tmp_path, ".ttf"), out := tmp_path / "out.ttf", glyphs)
    assert set_in(installed(out), "，", "ttb")[0].box == (380, 280, 580, 480)


@pytest.mark.parametrize("given", [".ttf", ".ufo"])
def test_a_ufo_whose_vertical_form_was_deleted_still_compiles(tmp_path, given):
    build(source(tmp_path, given), out := tmp_path / "out.ufo")
    with ufoLib2.Font.open(out) as ufo:
        del ufo["uniFE10"]
        ufo.save()
    build(out, tmp_path / "final.ttf", {}, "，ーぁ")
    assert set_in(installed(tmp_path / "final.ttf"), "，", "ttb")[0].box == (100, -80, 300, 120)
