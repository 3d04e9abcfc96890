"""A completed font remembers: nothing that the user decided or drew is lost by building again."""

import base64
import hashlib
import re
import shutil
from contextlib import contextmanager

import ots
import pytest
import ufoLib2
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTCollection, TTFont
from fontTools.ttLib.scaleUpem import scale_upem
from tiny import HANZI
from tiny_completion import (
    TINY,
    cut,
    without_ocr,  # noqa: F401
)

import glyphforge
from glyphforge import GlyphforgeError
from glyphforge.apps.fonts.completion import learning
from glyphforge.apps.fonts.completion.choosing import rejected_characters
from glyphforge.apps.fonts.completion.inking import GlyphTracer
from glyphforge.apps.fonts.completion.ledger import claimed
from glyphforge.apps.fonts.completion.likeness import is_same_glyph
from glyphforge.apps.fonts.completion.rendering import svg_path
from glyphforge.apps.fonts.files.provenance import GENERATED_KEY, points_hash
from glyphforge.reading.fonts.font import Font

NEW = "回国一"
FORMATS = [".ttf", ".otf", ".woff2", ".ufo"]


def build(folder, out="Full.ttf", given="My.ttf", text=None, reject=None, **options):
    for name, content in (("text_file", text), ("reject", reject)):
        if content is not None:
            options[name] = folder / f"{name}.txt"
            options[name].write_text(content, encoding="utf-8")
    return glyphforge.complete(folder / given, folder / out, **options)


def generated(result):
    return {verdict.character for verdict in result.generated}


def shapes(path):
    if path.suffix == ".ufo":
        ufo = ufoLib2.Font.open(path)
        return {chr(c): (g.contours, g.width) for g in ufo for c in g.unicodes if len(g)}
    font = Font(path)
    return {
        chr(c): (svg_path(font, chr(c)), font.shaper.get_glyph_h_advance(glyph))
        for c in font.shaper.face.unicodes
        if (glyph := font.shaper.get_nominal_glyph(c))
    }


def family(path):
    if path.suffix == ".ufo":
        return ufoLib2.Font.open(path).info.familyName
    return TTFont(path)["name"].getBestFamilyName()


def files(folder):
    found = (file for file in folder.rglob("*") if file.is_file() and file.name != ".lock")
    return {file: hashlib.sha256(file.read_bytes()).digest() for file in found}


@contextmanager
def editing(path):
    font = ufoLib2.Font.open(path, lazy=False) if path.suffix == ".ufo" else TTFont(path)
    yield font
    font.save() if path.suffix == ".ufo" else font.save(path)


def edit(path, move="", widen="", delete=""):
    with editing(path) as font:
        if path.suffix == ".ufo":
            glyphs = {chr(code): glyph for glyph in font for code in glyph.unicodes}
            for character in move:
                glyphs[character].move((7, 0))
            for character in widen:
                glyphs[character].width += 9
            for character in delete:
                del font[glyphs[character].name]
            return
        names = dict(font.getBestCmap())
        for name in (names[ord(character)] for character in move):
            if "glyf" in font:
                font["glyf"][name].coordinates.translate((7, 0))
            else:
                strings = font["CFF "].cff[0].CharStrings
                pen = T2CharStringPen(font["hmtx"][name][0], None)
                strings[name].draw(TransformPen(pen, (1, 0, 0, 1, 7, 0)))
                strings[name] = pen.getCharString(strings[name].private)
        for name in (names[ord(character)] for character in widen):
            font["hmtx"][name] = font["hmtx"][name][0] + 9, font["hmtx"][name][1]
        for table in font["cmap"].tables:
            table.cmap = {
                code: name for code, name in table.cmap.items() if chr(code) not in delete
            }


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    cut("bundled:kai", HANZI).save(folder / "My.ttf")
    build(folder, text=NEW + "语", reject="语", family="Named", steps=2, settings=TINY)
    for suffix in FORMATS[1:]:
        build(folder, f"Full{suffix}")
    return folder


@pytest.fixture
def trainable(first, tmp_path):
    shutil.copytree(first, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.fixture
def folder(trainable, monkeypatch):
    monkeypatch.setattr(learning, "run", lambda *_, **__: pytest.fail("It trained again."))
    return trainable


@pytest.mark.parametrize("suffix", FORMATS)
def test_decisions_last_until_they_are_changed(folder, suffix):
    out = folder / f"Full{suffix}"
    before = shapes(out)
    (folder / "Full.run/font/fonts.json").write_text("{damaged")
    result = build(folder, out.name, text="回语")
    assert (shapes(out), family(out), result.rejected) == (before, "Named", ["语"])
    assert before.keys() == set(HANZI + NEW)
    assert result.changes == ["No generated glyph changed."]

    result = build(folder, out.name, reject="U+56FD", family="Other")
    assert (generated(result), family(out)) == (set("回一语"), "Other")
    assert result.changes == [
        "Added 1 generated glyph: 语.",
        "Removed 1 generated glyph: 国.",
        "The family name is now Other.",
    ]


@pytest.mark.parametrize("input_changes", [False, True])
@pytest.mark.parametrize("suffix", FORMATS)
def test_work_in_the_output_outlasts_rebuilds(folder, suffix, input_changes):
    out = folder / f"Full{suffix}"
    edit(out, move="回" + HANZI[0], widen="国", delete="一" + HANZI[1])
    expected = shapes(out)
    for _ in range(2):
        if input_changes:
            edit(folder / "My.ttf", widen=HANZI[2])
        result, now = build(folder, out.name, text=NEW + "口", reject="语"), shapes(out)
        assert generated(result) == {"口"}
        assert now.keys() == expected.keys() | {"口"}
        assert {c for c in expected if now[c] != expected[c]} == set(HANZI[2] * input_changes)
    assert len(list(folder.glob(f"Full.run/font/*{suffix}"))) == (
        input_changes and suffix != ".ufo"
    )
    assert generated(build(folder, out.name, reject="")) == set("口一语")


@pytest.mark.parametrize(("given", "out"), list(zip(FORMATS, FORMATS[::-1], strict=True)))
def test_a_completed_font_builds_as_it_stands_without_a_run(folder, given, out):
    edit(folder / f"Full{given}", move="回", delete="一" + HANZI[0])
    result = build(folder, f"Final{out}", f"Full{given}")
    assert shapes(result.font).keys() == set(HANZI[1:] + "回国")
    assert (generated(result), family(result.font)) == ({"国"}, "Named")
    assert {"语", "一"} <= set(result.rejected)
    assert not result.run.exists()


def test_a_ufo_becomes_a_font_with_no_false_warning_and_no_inking(folder, caplog, monkeypatch):
    monkeypatch.setattr(GlyphTracer, "__init__", lambda *_: pytest.fail("The model was loaded."))
    order = build(folder).generated
    assert build(folder, "Full.otf", "Full.ufo").generated == order
    assert "changed after training" not in caplog.text
    build(folder, "Full.otf", "Full.ufo", reject="国语", family="Other")
    assert generated(build(folder, "Full.otf", "Full.ufo")) == set("回一")
    assert family(folder / "Full.otf") == "Other"


def test_a_build_from_a_completed_font_loses_no_decision_of_the_run(folder):
    build(folder, "Full.otf", "Full.ufo", reject="国")
    result = build(folder)
    assert (generated(result), family(result.font)) == (set("回一语"), "Named")


def test_the_proof_of_a_ufo_holds_a_font_that_browsers_accept(folder):
    page = build(folder, "Full.ufo").proof_sheet.read_text(encoding="utf-8")
    shown = folder / "shown.otf"
    shown.write_bytes(base64.b64decode(re.search("font/sfnt;base64,([^<]+)", page)[1]))
    assert ots.sanitize(str(shown), capture_output=True).returncode == 0
    one, other = Font(shown), Font(folder / "Full.ttf")
    assert all(is_same_glyph(one, other, character) for character in HANZI + NEW)


def test_a_composite_and_other_tables_stay_while_the_input_does(folder):
    with editing(folder / "Full.ttf") as font:
        names, pen = font.getBestCmap(), TTGlyphPen(font.getGlyphSet())
        pen.addComponent(names[ord("一")], (1, 0, 0, 1, 0, 50))
        font["glyf"][names[ord("回")]] = pen.glyph()
        font["OS/2"].achVendID = "MINE"
    before = shapes(folder / "Full.ttf")["回"]
    assert generated(build(folder, reject="一回语")) == {"国"}
    assert shapes(folder / "Full.ttf")["回"] == before
    assert TTFont(folder / "Full.ttf")["OS/2"].achVendID == "MINE"


def test_the_run_remembers_what_an_editor_drops(folder):
    with editing(folder / "Full.ttf") as font:
        del font["meta"]
    edit(folder / "Full.ttf", widen="回")
    assert generated(build(folder, "Full.woff2", "Full.ttf")) == set("国一")
    assert generated(build(folder)) == set("国一")
    with editing(folder / "Full.ufo") as ufo:
        for glyph in ufo:
            glyph.lib.clear()
    assert generated(build(folder, "Full.ufo")) == set(NEW)


@pytest.mark.parametrize("lost", [None, "Full.run", "Full.ttf"])
def test_another_font_is_refused_before_anything_is_touched(folder, lost):
    cut("bundled:noto-sans-sc", HANZI).save(folder / "Other.otf")
    if lost:
        (folder / lost).rename(folder / "aside")
    before = files(folder)
    with pytest.raises(GlyphforgeError, match="came from another font"):
        build(folder, given="Other.otf")
    assert files(folder) == before


def test_the_same_font_may_grow_change_and_move(folder):
    font = cut("bundled:kai", HANZI[1:] + "回口")
    scale_upem(font, 2048)
    font.flavor = "woff2"
    font.save(folder / "Renamed.woff2")
    edit(folder / "Renamed.woff2", move=HANZI[1:4])
    result = build(folder, given="Renamed.woff2")
    assert generated(result) == set("国一")
    assert shapes(result.font)["国"][1] == 2048


def test_a_second_build_of_one_run_is_refused(folder):
    before = files(folder)
    with claimed(folder / "Full.run", folder / "Full.ttf"):
        for name in ("Full.ttf", "Full.ufo"):
            with pytest.raises(GlyphforgeError, match="Another `complete`"):
                build(folder, name, family="Other")
    assert files(folder) == before


def test_a_page_of_the_users_is_kept_and_ours_holds_no_path(folder):
    page = folder / "Full.proof.html"
    for mine in ("<p>My notes</p>", page.read_text(encoding="utf-8").replace("Proof of", "Mine:")):
        page.write_text(mine, encoding="utf-8")
        source = shutil.copy(folder / "My.ttf", folder / "source.ttf")
        result = build(folder, text="똠", source=source)
        assert (page.read_text(encoding="utf-8"), result.proof_sheet.name) == (
            mine,
            "Full.proof-2.html",
        )
    assert "똠" in result.missed
    assert not any(
        str(folder).encode() in f.read_bytes() for f in (result.font, result.proof_sheet)
    )


@pytest.mark.parametrize(
    "content",
    ["永回".encode(), "永回".encode("gbk"), b"U+6C38, u+56de\r\n", "uni6C38\n回".encode("utf-16")],
)
def test_reject_lists_as_people_write_them(tmp_path, content):
    (tmp_path / "list.txt").write_bytes(content)
    assert rejected_characters(tmp_path / "list.txt", "gbk") == set("永回")


def test_the_text_never_changes_the_region(folder, caplog):
    before = shapes(folder / "Full.ttf")
    result = build(folder, text="國語體學“永”……——「永」，。")
    assert generated(result) >= set("國語體學")
    assert shapes(result.font).items() >= before.items()
    assert not generated(result) & {c for c in "「」，。" if Font("bundled:noto-sans-sc").lacks(c)}


def test_compatibility_ideographs_are_mapped(folder):
    cut("bundled:kai", HANZI + "更").save(folder / "My.ttf")
    built = shapes(build(folder, text="\U0002f800\uf901").font)
    assert built["\U0002f800"] == built["丽"]
    assert built.keys() >= {"更", "\uf901"}


def test_collections_keep_their_faces_and_a_replaced_source_is_refused(tmp_path):
    def collection(name, *fonts):
        whole = TTCollection()
        whole.fonts = list(fonts)
        for font, region in zip(fonts, ("TC", "SC"), strict=True):
            font["name"].setName(f"Family {region}", 4, 3, 1, 0x409)
        whole.save(tmp_path / name)

    collection("My.ttc", cut("bundled:kai", HANZI[:9]), cut("bundled:kai", HANZI))
    sans = [cut(f"bundled:noto-sans-{region}", HANZI + NEW + "國") for region in ("tc", "sc")]
    collection("Sans.ttc", *sans)
    options = {"given": "My.ttc", "source": tmp_path / "Sans.ttc"}
    result = build(tmp_path, text="回", steps=2, settings=TINY, **options)
    assert glyphforge.load_model(result.run).header.recipe["data"]["source"]["face"] == 1
    result = build(tmp_path, text="國一", given="My.ttc")
    assert (shapes(result.font).keys(), list(result.missed)) == (set(HANZI + "回一"), ["國"])

    shutil.move(tmp_path / "Sans.ttc", tmp_path / "Moved.ttc")
    shutil.copy(tmp_path / "My.ttc", tmp_path / "Sans.ttc")
    for named in (None, tmp_path / "Sans.ttc"):
        with pytest.raises(GlyphforgeError, match="which has changed"):
            build(tmp_path, text="国", given="My.ttc", source=named)
    assert generated(build(tmp_path, "Full.otf", "Full.ttf")) == set("回一")
    assert "国" in generated(
        build(tmp_path, text="国", given="My.ttc", source=tmp_path / "Moved.ttc")
    )


@pytest.mark.parametrize("name", ["model.safetensors", "checkpoint.safetensors"])
def test_a_truncated_model_or_checkpoint_changes_nothing(trainable, name):
    before = shapes(trainable / "Full.ttf")
    (trainable / "Full.run" / name).write_bytes(b"cut")
    assert shapes(build(trainable, text="口").font).items() > before.items()


def test_a_new_model_learns_from_edits_and_renews_the_rest(trainable):
    edit(trainable / "Full.ttf", widen="回")
    before = shapes(trainable / "Full.ttf")
    shutil.rmtree(trainable / "Full.run")
    result = build(trainable, steps=2, settings=TINY | {"training.seed": 5})
    after = shapes(result.font)
    assert {c for c in before if before[c] != after[c]} == generated(result) == set("国一")
    assert (family(result.font), result.rejected) == ("Named", ["语"])
    assert not Font(result.run / "drawn-glyphs.sfnt").lacks("回")


def test_a_build_that_would_fail_does_so_before_training(folder):
    with editing(folder / "Full.ufo") as ufo:
        ufo.features.text = "feature liga { lookup nothing; } liga;"
        ufo.data.clear()
    with pytest.raises(GlyphforgeError, match="Cannot compile"):
        build(folder, "New.ttf", "Full.ufo", text="口")
    assert not list(folder.glob("New*"))


def to_first_format(folder, out):
    """That listed the generated characters without hashes, and the run kept nothing of fonts."""
    build(folder, out.name, parts=False)
    shutil.rmtree(folder / "Full.run/font")
    glyphs = "".join(f'<button class="glyph" value="{character}">' for character in NEW)
    page = f'<h1>Proof of {out.name}</h1><button class="earlier" value="语">{glyphs}'
    page += f'\nconst store = "glyphforge-{"0" * 64}";</html>'
    (folder / "Full.proof.html").write_text(page, encoding="utf-8")
    with editing(out) as font:
        if out.suffix != ".ufo":
            font["meta"].data = {"GFGN": NEW.encode()}
            return
        del font.lib["org.glyphforge.memory"]
        for glyph in (glyph for glyph in font if GENERATED_KEY in glyph.lib):
            glyph.lib[GENERATED_KEY] = points_hash(glyph)


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_first_format_rebuilds_with_its_edits(folder, suffix):
    to_first_format(folder, out := folder / f"Full{suffix}")
    edit(out, move="回" + HANZI[0], delete="一")
    before = shapes(out)
    result = build(folder, out.name, text=NEW + "语")
    assert (shapes(out), generated(result), family(out)) == (before, {"国"}, "Named")
    assert result.proof_sheet.name == "Full.proof.html"


def test_an_untouched_font_of_the_first_format_is_not_called_edited(folder):
    to_first_format(folder, folder / "Full.ttf")
    result = build(folder)
    assert not [note for note in result.notes if "edit" in note or "anew" in note]
    assert generated(result) == set(NEW) and list(folder.glob("Full.run/font/Full-*.ttf"))


def test_without_its_run_the_first_format_is_never_generated_again(folder):
    to_first_format(folder, out := folder / "Full.ttf")
    shutil.rmtree(folder / "Full.run")
    edit(out, move="回")
    before = shapes(out)
    for _ in range(2):
        assert shapes(build(folder, text=NEW).font) == before


@pytest.mark.parametrize("out", ["Full.ttf", "Full.ufo"])
def test_the_choice_of_parts_lasts_and_only_the_option_changes_a_glyph(folder, out):
    first = build(folder, out)
    from_parts = shapes(first.font)
    assert first.origins.keys() == set(NEW)
    alone = build(folder, out, parts=False)
    assert not alone.origins and shapes(alone.font)["国"] != from_parts["国"]
    assert not build(folder, out, text="河").origins
    assert build(folder, out, parts=True).origins.keys() == set(NEW + "河")
    assert shapes(folder / out).items() >= from_parts.items()

    # A glyph that is drawn later gives parts to new glyphs, and changes no earlier one.
    cut("bundled:kai", HANZI + "固圆").save(folder / "My.ttf")
    later = shapes(build(folder, out, text="围").font)
    assert all(later[character] == from_parts[character] for character in NEW)
