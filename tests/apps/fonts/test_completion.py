import json
import re
import shutil

import numpy as np
import ots
import pytest
import ufoLib2
from fontTools.pens.boundsPen import BoundsPen
from fontTools.ttLib import TTFont
from tiny import HANZI, drawn
from tiny_completion import (
    TINY,
    without_ocr,  # noqa: F401
)

import glyphforge
from glyphforge import Frame, GlyphforgeError
from glyphforge.apps.fonts.completion import learning
from glyphforge.apps.fonts.completion.choosing import region_of
from glyphforge.apps.fonts.completion.rendering import svg_path
from glyphforge.apps.fonts.files.build import build_font
from glyphforge.apps.fonts.files.ufo_files import NEW_FONT_EM
from glyphforge.apps.fonts.tracing.trace import trace
from glyphforge.reading.fonts.font import Font
from glyphforge.support.errors import Interrupted
from glyphforge.training.loop import Loop

WANTED = "回国永一"


def write_font(path, characters):
    inks = drawn(characters, Frame("character", 128)).inks
    outlines = {c: trace(ink, NEW_FONT_EM) for c, ink in zip(characters, inks, strict=True)}
    build_font(None, {}, path, family="Mine", drawn=outlines)
    return path


def write_text(path, text, encoding="utf-8"):
    path.write_text(text, encoding=encoding)
    return path


def complete(folder, given="我的 font.ttf", out="Full.ttf", text=WANTED, **options):
    text_file = write_text(folder / "wanted.txt", text)
    return glyphforge.complete(folder / given, folder / out, text_file=text_file, **options)


def added(result):
    return {verdict.character for verdict in result.generated}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    write_font(folder / "我的 font.ttf", HANZI)
    return complete(folder, steps=2, settings=TINY)


@pytest.fixture
def trained(first, tmp_path, monkeypatch):
    """A moved copy of a finished job, in which any further training fails the test."""
    shutil.copytree(first.font.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(learning, "run", lambda *_, **__: pytest.fail("It trained again."))
    return tmp_path


def test_only_missing_glyphs_are_added_to_a_valid_font(first):
    given, built = Font(first.font.with_name("我的 font.ttf")), Font(first.font)
    assert added(first) == set("回国一")
    assert all(svg_path(given, c) == svg_path(built, c) != "" for c in HANZI)
    assert ots.sanitize(str(first.font), capture_output=True).returncode == 0
    assert (first.run.name, first.proof_sheet.name) == ("Full.run", "Full.proof.html")
    assert "were not looked for: it needs the eval extra" in first.notes[-1]


def test_generated_glyphs_sit_where_drawn_ones_do(first):
    font = TTFont(first.font)
    glyphs, names = font.getGlyphSet(), font.getBestCmap()

    def centre(character):
        pen = BoundsPen(glyphs)
        glyphs[names[ord(character)]].draw(pen)
        return np.reshape(pen.bounds, (2, 2)).mean(axis=0)

    assert centre("国") == pytest.approx(np.mean([centre(c) for c in HANZI], axis=0), abs=40)


def test_redrawn_glyphs_and_more_characters_need_no_training(first, trained, caplog):
    given = Font(write_font(trained / "我的 font.ttf", HANZI + "回"))
    result = complete(trained, text=WANTED + "语")
    built = Font(result.font)
    assert added(result) == set("国一语")
    assert svg_path(built, "回") == svg_path(given, "回")
    assert svg_path(built, "国") == svg_path(Font(first.font), "国")
    assert "changed after training began (回)" in caplog.text


def test_rejected_and_impossible_characters_on_the_command_line(trained, cli):
    status, _, errors = cli(
        *("complete", trained / "我的 font.ttf", "--out", trained / "Full.woff2"),
        *(
            "--text-file",
            write_text(trained / "gbk.txt", "回国똠<", "gb18030"),
            "--encoding",
            "gb18030",
        ),
        *("--reject", write_text(trained / "rejected.txt", "国\n", "utf-8-sig")),
    )
    built = Font(trained / "Full.woff2")
    assert [c for c in "回国똠<" if not built.lacks(c)] == ["回"]
    assert status == 1
    assert "Could not generate 똠: it is not in the font" in errors
    assert "Could not generate <: it is not a full-width character" in errors
    page = (trained / "Full.proof.html").read_text(encoding="utf-8")
    assert re.search(r'\["国",\d+,"rejected"', page)
    assert "똠\\u003c" in page


def test_a_rebuilt_ufo_keeps_hand_edits_and_reads_back_as_input(trained):
    out = complete(trained, out="Full.ufo").font
    ufo = ufoLib2.Font.open(out, lazy=False)
    ufo["uni56DE"].move((7, 0))
    ufo.save()
    assert added(complete(trained, out="Full.ufo")) == set("国一")
    assert ufoLib2.Font.open(out)["uni56DE"].contours == ufo["uni56DE"].contours
    assert added(complete(trained, given="Full.ufo", out="Full.otf")) == set("国一")


def test_scans_become_a_font_and_an_interrupted_run_continues(glyph_folder, tmp_path, monkeypatch):
    def interrupted(*_):
        raise Interrupted("Stopped.", 2)

    options = {"given": glyph_folder, "out": "手写.otf", "settings": TINY}
    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(Loop, "run", interrupted)
        complete(tmp_path, steps=2, **options)
    result = complete(tmp_path, **options)
    assert glyphforge.load_model(result.run).header.step == 2
    font = TTFont(result.font)
    assert set(map(ord, HANZI + WANTED)) <= font.getBestCmap().keys()
    assert "手写" in {str(record) for record in font["name"].names}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "Few.ttf"}, "would change the input"),
        ({"out": "Full.png"}, "end its name in"),
        ({"charset": "gb2312"}, "not both"),
        ({"text": " \n"}, "is empty"),
        ({"text": "永"}, "nothing to generate"),
        ({"text": "𠀀"}, "𠀀: it is not in the font"),
        ({"reject": "absent.txt"}, "Cannot read absent.txt"),
        ({"given": "absent.ttf"}, "Cannot read the font"),
        ({}, "Only 3 of the drawn hanzi"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(tmp_path, options, message):
    write_font(tmp_path / "Few.ttf", HANZI[:3])
    with pytest.raises(GlyphforgeError, match=message):
        complete(tmp_path, **{"given": "Few.ttf"} | options)
    assert {file.name for file in tmp_path.iterdir()} == {"Few.ttf", "wanted.txt"}


def test_the_drawn_glyphs_decide_the_region_and_the_text_only_a_tie():
    assert (region_of("永國", "国语"), region_of("永国", "國語")) == ("big5-1", "gb2312-1")
    assert (region_of("永", "國"), region_of("永", "“永”——「永」")) == ("big5-1", "gb2312-1")


def test_suggest_lists_undrawn_characters(first, cli):
    text = write_text(first.font.with_name("more.txt"), HANZI + "鼎凹转缨河湖")
    status, listed, _ = cli("suggest", first.font, "--text-file", text, "--count", 5, "--json")
    suggestions = json.loads(listed)
    assert status == 0 and len(suggestions) == 5
    assert not {each["character"] for each in suggestions} & set(HANZI)
    assert any(each["new_strokes"] for each in suggestions)


def test_generated_glyphs_and_scans_count_rightly_in_suggestions(first, glyph_folder):
    wanted = first.font.with_name("wanted.txt")
    for given in (first.font, glyph_folder):
        assert {s.character for s in glyphforge.suggest(given, text_file=wanted)} == set("回国一")
