"""Vertical metrics, colours and code points that the designer gives a generated glyph."""

import pytest
import ufoLib2
from attrs import evolve
from fontTools.ttLib import TTFont
from small_fonts import block, designer_ufo, left_edge, sanitized, saved

from glyphforge.apps.fonts.files.build import build_font
from glyphforge.apps.fonts.files.memory import read_memory, write_memory
from glyphforge.apps.fonts.files.survey import Survey

FIRST, LATER = (dict.fromkeys("人五六", block(left)) for left in (100, 200))
RADICAL = 0x2F08


def built(folder, suffix):
    base = saved(designer_ufo(), folder / "in.ufo")
    build_font(base, FIRST, out := folder / f"out{suffix}")
    font = ufoLib2.Font.open(out, lazy=False) if suffix == ".ufo" else TTFont(out)
    return base, out, font


def save(font, out):
    font.save() if out.suffix == ".ufo" else font.save(out)


def change_input(base):
    designer_ufo(weight=3).save(base, overwrite=True)


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("suffix", [".ttf", ".otf", ".ufo"])
def test_edited_vertical_metrics_make_a_glyph_the_designers(tmp_path, suffix, has_record):
    base, out, font = built(tmp_path, suffix)
    if suffix == ".ufo":
        font["uni4EBA"].height, font["uni4E94"].verticalOrigin = 777, 700
    else:
        font["vmtx"]["uni4EBA"] = 777, font["vmtx"]["uni4EBA"][1]
        font["vmtx"]["uni4E94"] = 1020, 0
        if suffix == ".otf":
            font["VORG"]["uni4E94"] = 700
    if not has_record:
        write_memory(font, evolve(read_memory(font), vertical_metrics={}))
    save(font, out)
    assert build_font(base, LATER, out).added == ["六"]
    change_input(base)
    assert build_font(base, FIRST, out).added == ["六"]
    build_font(out, {}, tmp_path / "final.ttf")
    metrics = sanitized(tmp_path / "final.ttf")["vmtx"]
    assert (metrics["uni4EBA"], metrics["uni4E94"]) == ((777, 160), (1020, 0))


def test_metrics_that_an_editor_sets_on_every_glyph_are_no_edit(tmp_path):
    _, out, ufo = built(tmp_path, ".ufo")
    for glyph in ufo:
        glyph.height = 1000
    ufo.save()
    assert Survey(out).generated.keys() == FIRST.keys()


def test_a_second_code_point_and_a_colour_stay_on_a_regenerated_ufo_glyph(tmp_path):
    base, out, ufo = built(tmp_path, ".ufo")
    ufo["uni4EBA"].unicodes, ufo["uni4EBA"].markColor = [RADICAL, ord("人")], "0,1,0,1"
    ufo.save()
    assert Survey(out).generated.keys() == FIRST.keys()
    assert build_font(base, LATER, out).memory.generated.keys() == FIRST.keys()
    glyph = ufoLib2.Font.open(out)["uni4EBA"]
    assert (set(glyph.unicodes), glyph.markColor) == ({RADICAL, ord("人")}, "0,1,0,1")
    assert glyph.getBounds().xMin == 200
    build_font(out, FIRST, tmp_path / "final.ttf")
    names = sanitized(tmp_path / "final.ttf").getBestCmap()
    assert names[RADICAL] == names[ord("人")] == "uni4EBA"


@pytest.mark.parametrize("input_changes", [False, True])
def test_a_second_code_point_stays_on_a_regenerated_binary_glyph(tmp_path, input_changes):
    base, out, font = built(tmp_path, ".ttf")
    for table in font["cmap"].tables:
        table.cmap[RADICAL] = "uni4EBA"
    font.save(out)
    if input_changes:
        change_input(base)
    build_font(base, LATER, out)
    names = (font := sanitized(out)).getBestCmap()
    assert names[RADICAL] == names[ord("人")] == "uni4EBA" and left_edge(font, "人") == 200
