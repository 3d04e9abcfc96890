"""Texts, punctuation and masters, through `complete`."""

import pytest
import ufoLib2
from families import KINDS, saved_family
from small_fonts import block, designer_ufo, sanitized
from tiny import HANZI
from vertical_text import set_in

import glyphforge
from glyphforge import GlyphforgeError
from glyphforge.apps.fonts.completion.choosing import asked_characters, rejected_characters
from glyphforge.apps.fonts.completion.drawings import open_drawings
from glyphforge.apps.fonts.completion.extending import Extension, Request
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.files.build import build_font
from glyphforge.apps.fonts.parts.shape import Shape
from glyphforge.apps.fonts.parts.weight import emboldened
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.reading.fonts.font import Font
from glyphforge.text import charsets, punctuation

SOURCE = "bundled:noto-sans-sc"


def font_of(path, characters, source=SOURCE, gain=0, own=None):
    font, drawn = Font(source), {}
    for c in characters:
        glyph = font.shaper.get_nominal_glyph(ord(c))
        shape = Shape.drawn_by(lambda pen, g=glyph: font.shaper.draw_glyph_with_pen(g, pen))
        drawn[c] = Outline.joined(emboldened(shape, gain * (1 + 1j)))
    build_font(None, {}, path, family="Mine", drawn=drawn | (own or {}))
    return path


def complete(given, out="Full.ttf", **options):
    return glyphforge.complete(given, given.with_name(out), source=SOURCE, **options)


def added(result):
    return {verdict.character for verdict in result.generated}


def places(path, text, direction="ltr"):
    """The middle of each glyph, as shares of the cell from its bottom left."""
    boxes = [each.box for each in set_in(Font(path), text, direction)]
    return [((box[0] + box[2]) / 2000, (box[1] + box[3]) / 2000 + 0.12) for box in boxes]


def test_a_mainland_font_sets_prose_across_and_down_without_training(tmp_path):
    result = complete(font_of(tmp_path / "My.ttf", HANZI), charset="punctuation")
    sanitized(result.font)
    assert added(result) > set(punctuation.COMMON) and not result.missed
    assert not result.run.exists()
    assert all(x < 0.3 and y < 0.3 for x, y in places(result.font, "，。、"))
    assert all(x > 0.7 and y > 0.7 for x, y in places(result.font, "，。、", "ttb"))
    font = Font(result.font)
    assert {each.advance for each in set_in(font, "“”…—·", "ltr")} == {1000}
    (across,), (down,) = (set_in(font, "—", direction) for direction in ("ltr", "ttb"))
    assert (across.box[::2], down.box[3] - down.box[1]) == ((0, 1000), 1000)
    assert set_in(font, "“（", "ttb") == set_in(font, "﹃︵", "ttb")


def test_a_taiwan_font_has_centred_stops_in_both_directions(tmp_path):
    given = font_of(tmp_path / "My.ttf", "國語體龍書", "bundled:noto-sans-tc")
    result = complete(given, text="，。！")
    assert added(result) == set("，。！")
    for direction in ("ltr", "ttb"):
        assert places(result.font, "，。！", direction) == [pytest.approx((0.5, 0.5), abs=0.04)] * 3


def test_marks_have_the_weight_of_the_drawn_glyphs(tmp_path):
    def thickness(gain):
        result = complete(
            font_of(tmp_path / f"{gain}.ttf", HANZI, gain=gain), f"F{gain}.ttf", text="―"
        )
        (dash,) = set_in(Font(result.font), "―", "ltr")
        return dash.box[3] - dash.box[1]

    assert thickness(-25) + 10 < thickness(0) < thickness(25) - 10


def test_an_own_mark_stays_sets_the_place_and_gives_its_vertical_form(tmp_path):
    own = {"。": block(400, 280, 600, 480), "（": block(700, 0, 900, 760)}
    given = font_of(tmp_path / "My.ttf", HANZI, own=own)
    result = complete(given, charset="punctuation")
    assert [each.box for each in set_in(Font(result.font), "。（", "ltr")] == [
        (400, 280, 600, 480),
        (700, 0, 900, 760),
    ]
    assert places(result.font, "，")[0][0] == pytest.approx(0.5, abs=0.01)
    given.unlink()
    font_of(given, HANZI, own=own | {"（": block(800, 0, 900, 760)})
    left, bottom, right, top = set_in(Font(complete(given).font), "（", "ttb")[0].box
    assert (right - left, top - bottom) == (760, 100)


@pytest.mark.parametrize("suffix", [".otf", ".ufo"])
def test_marks_are_remembered_and_rejected_as_other_glyphs(tmp_path, suffix):
    given, out = font_of(tmp_path / "My.ttf", HANZI), f"Full{suffix}"
    assert added(complete(given, out, text="永，“")) == set("，︐“﹃")
    assert complete(given, out).changes == ["No generated glyph changed."]
    (rejected := tmp_path / "rejected.txt").write_text("“\n︐", encoding="utf-8")
    result = complete(given, out, reject=rejected)
    assert (added(result), result.rejected) == (set("，﹃"), list("“︐"))
    final = complete(result.font, "Final.ttf").font
    assert places(final, "，", "ttb") == places(final, "，")


@pytest.mark.parametrize(
    ("drawn", "request_", "earlier", "has", "lacks"),
    [
        (HANZI, Request("喆堃", None), "", "喆堃", "，︐"),
        (HANZI, Request([], None), "", "国，︐", "あ‧"),
        (HANZI, Request([], None), "国", "", "国，"),
        (HANZI, Request("国", "gb2312-1"), "国", "国", "，"),
        (HANZI, Request("国喆", "gbk"), "国", "喆，", "あ"),
        ("駅桜図読", Request(charsets.charset("jis-1"), "jis-1"), "", "あンー々・。︒", "︕"),
    ],
)
def test_what_comes_with_a_request(tmp_path, drawn, request_, earlier, has, lacks, caplog):
    drawings = open_drawings(font_of(tmp_path / "My.ttf", drawn, "bundled:hei-sc"), tmp_path)
    extension = Extension(drawings, Sources(Font("bundled:hei-sc")), "gb2312-1", request_, earlier)
    assert set(extension.characters) & {*has, *lacks} == set(has)
    extension.warn_of_chinese_forms(extension.characters)
    assert ("have Chinese forms" in caplog.text) == (request_.charset == "jis-1")


def test_typed_characters_and_lists(tmp_path):
    assert asked_characters(None, None, None, "喆 U+20BB7") == list("喆𠮷")
    with pytest.raises(GlyphforgeError, match="--charset or --text, not both"):
        asked_characters("gbk", None, None, "喆")
    with pytest.raises(GlyphforgeError, match="--text is empty"):
        asked_characters(None, None, None, "")
    (file := tmp_path / "rejected.txt").write_text("永、和、国\n，\n", encoding="utf-8")
    assert rejected_characters(file, None) == set("永和国，")


@pytest.mark.parametrize("kind", KINDS)
def test_a_master_is_remembered_and_the_input_is_not_changed(tmp_path, kind, cli):
    given = saved_family(tmp_path / f"Sample{kind}", designer_ufo(), designer_ufo(30))
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    out = tmp_path / "Bold.ufo"
    status, _, said = cli(
        "complete", given, "--master", "Bold", "--text", "，", "--source", SOURCE, "--out", out
    )
    assert status == 0 and "master Bold, out of Light, Bold" in said
    assert "will not interpolate" in said
    assert all(file.read_bytes() == data for file, data in before.items())

    bold = designer_ufo(30)
    bold["one"].move((5, 0))
    saved_family(given, designer_ufo(), bold)
    assert added(complete(given, out.name)) == set("，︐")
    assert ufoLib2.Font.open(out)["one"].getBounds().xMin == 85
    with pytest.raises(GlyphforgeError, match="built from the master Bold"):
        complete(given, out.name, master="Light")
    assert [each.character for each in glyphforge.suggest(given, text="一三", master="Bold")] == [
        "三"
    ]
