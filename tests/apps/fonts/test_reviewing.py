"""The review loop: what is marked in the proof sheet reaches the font, and stays there."""

import base64
import gzip
import json
import logging
import re
import shlex
import shutil
import warnings
from contextlib import chdir

import pytest
from browser import HAS_BROWSER, open_sheet, start_browser, wait_for
from fontTools.ttLib import TTFont
from fontTools.ttLib.scaleUpem import scale_upem
from selenium.webdriver import ActionChains, Keys
from tiny import HANZI
from tiny_completion import TINY as UNSCORED
from tiny_completion import (
    cut,
    without_ocr,  # noqa: F401
)

import glyphforge
from glyphforge import GlyphforgeError
from glyphforge.apps.fonts.completion import building
from glyphforge.apps.fonts.completion.likeness import is_same_glyph
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.apps.fonts.proof.paths import glyph_path, outline_from, path_of, paths_in
from glyphforge.reading.fonts.font import Font, font_file

NEW = "回国泳语"
GIVEN, OUT = "My <b>&'.ttf", "Full.ttf"
TEXT = NEW + "</script><img src=x onerror=alert(1)>"
TINY = UNSCORED | {"metrics": {"shape_error": {"use": "shape-error"}}}
needs_browser = pytest.mark.skipif(not HAS_BROWSER, reason="needs chromium and chromedriver")


def build(folder, out=OUT, given=GIVEN, **options):
    return glyphforge.complete(folder / given, folder / out, **options)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    cut("bundled:kai", HANZI).save(folder / GIVEN)
    (folder / "text.txt").write_text(TEXT, encoding="utf-8")
    source = "bundled:noto-sans-sc"
    build(folder, text_file=folder / "text.txt", source=source, steps=2, settings=TINY)
    return folder


@pytest.fixture
def folder(first, tmp_path):
    return shutil.copytree(first, tmp_path / "work")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with start_browser(tmp_path_factory.mktemp("profile"), "zh-CN") as browser:
        yield browser


def script(folder, name):
    page = (folder / "Full.proof.html").read_text(encoding="utf-8")
    return re.search(f'id="{name}">(.*?)</script>', page)[1]


def candidates(folder, character):
    pack = gzip.decompress(base64.b64decode(script(folder, f"pack-{ord(character) // 64}")))
    return json.loads(pack)[character]["candidates"]


def review(folder, picks=(), **marks):
    """As the sheet saves it. `picks` has the number of each approved character's candidate."""
    chosen = {c: candidates(folder, c)[number] for c, number in dict(picks).items()}
    approved = {
        c: {"path": each["path"], "shapes": [each["shape"]] if "shape" in each else []}
        for c, each in chosen.items()
    }
    fields = json.loads(script(folder, "data"))["review"] | {"approved": approved, **marks}
    (folder / "review.json").write_text(json.dumps(fields, ensure_ascii=False), encoding="utf-8")
    return folder / "review.json"


def points(path):
    """The same for an outline in either direction, from any start."""
    contours = outline_from(path).contours
    return sorted(point for contour in contours for segment in contour for point in segment)


def outlines(file, characters):
    path = paths_in(Survey(file).font)
    return {character: points(path(character)) for character in characters}


def test_a_path_gives_back_the_same_glyph():
    for name in ("bundled:kai", "bundled:noto-sans-sc"):
        font = Font(name)
        for character in "永回鼎":
            outline = outline_from(glyph_path(font, character))
            assert outline_from(path_of(outline.draw)) == outline
    kai = TTFont(font_file("bundled:kai"))
    stored = kai["glyf"][kai.getBestCmap()[ord("永")]].coordinates
    assert set(points(glyph_path(Font("bundled:kai"), "永"))) <= set(stored)


def test_approved_glyphs_outlast_training_drawings_formats_and_the_loss_of_either_memory(folder):
    expected = outlines(folder / OUT, "回") | {"国": points(candidates(folder, "国")[1]["path"])}
    before = outlines(folder / OUT, NEW)
    assert expected["国"] != before["国"]
    saved = review(folder, {"回": 0, "国": 1}, rejected="语")

    # The review is given late, when the model no longer makes what the sheet showed.
    shutil.rmtree(folder / "Full.run")
    other_model = {"source": "bundled:noto-sans-tc", "steps": 1, "settings": TINY}
    build(folder, **other_model)
    assert outlines(folder / OUT, "回")["回"] != before["回"]
    result = build(folder, review=saved)
    assert (result.approved, result.rejected) == (["回", "国"], ["语"])
    assert result.generated[0].character == "泳"
    assert outlines(folder / OUT, "回国") == expected

    cut("bundled:kai", HANZI + "口").save(folder / GIVEN)
    build(folder, steps=2, parts=True)
    assert outlines(folder / OUT, "回国") == expected
    (folder / OUT).unlink()
    assert outlines(build(folder, "Full.ufo").font, "回国") == expected
    shutil.rmtree(folder / "Full.run")
    assert build(folder, "Full.ufo", parts=False, **other_model).approved == ["回", "国"]
    assert outlines(folder / "Full.ufo", "回国") == expected


def test_a_completed_font_takes_a_review_without_its_run(folder):
    picked = points(candidates(folder, "国")[1]["path"])
    build(folder, "Final.ttf", OUT, reject=review(folder, {"国": 1}))
    font = TTFont(folder / OUT)
    font["OS/2"].achVendID = "MINE"
    font.save(folder / OUT)
    result = build(folder, "Final.ttf", OUT)
    assert result.approved == ["国"]
    assert outlines(result.font, "国") == {"国": picked}


def test_marks_add_up_and_can_be_taken_back(folder):
    before = outlines(folder / OUT, NEW)
    build(folder, review=review(folder, {"国": 1}, rejected="语"))
    build(folder, "Full.otf")
    result = build(folder, review=review(folder, {"回": 0}, rejected="泳"))
    assert (result.approved, result.rejected) == (["回", "国"], ["泳", "语"])
    result = build(folder, review=review(folder, cleared="国语"))
    assert (result.approved, result.rejected) == (["回"], ["泳"])
    assert outlines(folder / OUT, "国语") == {c: before[c] for c in "国语"}
    (folder / "list.txt").write_text("回", encoding="utf-8")
    result = build(folder, "Full.otf", review=folder / "list.txt")
    assert (result.approved, result.rejected) == ([], ["回"])


def test_an_approved_glyph_follows_the_em_and_yields_to_a_drawn_one(folder):
    saved, before = review(folder, {"回": 0, "国": 0}), Font(folder / OUT)
    font = cut("bundled:kai", HANZI + "回")
    scale_upem(font, 2048)
    font.save(folder / GIVEN)
    result = build(folder, review=saved)
    assert result.approved == ["国"]
    assert is_same_glyph(Font(result.font), before, "国")
    assert outlines(result.font, "回") == outlines(folder / GIVEN, "回")


def test_an_approved_punctuation_mark_keeps_its_shape_and_width(folder):
    build(folder, text="，")
    before = Survey(folder / OUT).generated["，"]
    build(folder, review=review(folder, {"，": 0}))
    (folder / OUT).unlink()
    assert build(folder).approved == ["，"]
    assert Survey(folder / OUT).generated["，"] == before


def test_a_damaged_or_foreign_review_changes_nothing(folder):
    file, before = review(folder, {"回": 0}), (folder / OUT).read_bytes()
    whole = file.read_bytes()
    for damaged in (whole[:200], whole.replace(b'"path": "m', b'"path": "<'), whole[:-1]):
        file.write_bytes(damaged)
        with pytest.raises(GlyphforgeError, match="is a damaged review"):
            build(folder, review=file)
    file.write_bytes(whole)
    cut("bundled:noto-sans-sc", HANZI).save(folder / "Other.otf")
    with pytest.raises(GlyphforgeError, match="do not belong in this font"):
        build(folder, "Another.otf", "Other.otf", review=file)
    assert (folder / OUT).read_bytes() == before
    assert not list(folder.glob("Another*"))


def test_a_list_that_is_not_understood_undoes_nothing(folder, caplog):
    file = folder / "list.txt"
    file.write_text("56DE, 56fd\ncid01234 2024", encoding="utf-8")
    assert build(folder, reject=file).rejected == ["回", "国"]
    assert "name no character that is generated: cid01234 2024" in caplog.text
    before = (folder / OUT).read_bytes()
    for text in ("yong-han", "U+0041", ","):
        file.write_text(text, encoding="utf-8")
        with pytest.raises(GlyphforgeError, match="so nothing was changed"):
            build(folder, reject=file)
    assert (folder / OUT).read_bytes() == before


def test_complete_speaks_to_a_designer(folder, cli, caplog, monkeypatch):
    def noisy(*arguments):
        logging.getLogger("fontTools.ttLib").warning("extra bytes in post.stringData")
        warnings.warn("deprecated", stacklevel=1)
        return shown_font(*arguments)

    shown_font = building.shown_font
    monkeypatch.setattr(building, "shown_font", noisy)
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        status, _, said = cli("complete", folder / GIVEN, "--out", folder / OUT, "--steps", 3)
    assert (status, raised, said.splitlines()[-1][:5]) == (0, [], "Wrote")
    jargon = "shape_error|Done|Device|Kernels|Held out|Target|encoder|Evaluating|stringData"
    assert not re.search(jargon, said.replace(str(folder), "") + caplog.text)
    assert "shape_error" in (folder / "Full.run/evaluation.json").read_text(encoding="utf-8")


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def one(browser, selector):
    return browser.find_element("css selector", selector)


def cells(browser, kind=""):
    code = f"return [...document.querySelectorAll('.cell{kind}')].map(c => c.ariaLabel).join('')"
    return browser.execute_script(code)


def marked(browser):
    return tuple("".join(sorted(cells(browser, kind))) for kind in (".approved", ".rejected"))


def find(browser, query):
    press(browser, "/", query, Keys.ENTER)
    return cells(browser)


@needs_browser
def test_mark_save_rebuild_and_reopen_in_a_browser(folder, browser, cli):
    sheet = folder / "Full.proof.html"
    assert str(folder.parent) not in sheet.read_text(encoding="utf-8")
    before, picked = outlines(folder / OUT, NEW), points(candidates(folder, "国")[1]["path"])
    open_sheet(browser, sheet)
    assert sorted(cells(browser)) == sorted(NEW)
    for query, keys in (("U+56DE", "a"), ("国", "2"), ("语", "r"), ("泳", "rz")):
        find(browser, query)
        press(browser, keys, Keys.ESCAPE)

    open_sheet(browser, sheet)
    assert marked(browser) == ("回国", "语")
    assert "3" in one(browser, "#save").text

    def save_and_rebuild():
        press(browser, "s")
        program, *arguments = shlex.split(wait_for(browser, lambda: one(browser, "#command").text))
        wait_for(browser, (folder / arguments[-1]).exists)
        with chdir(folder):
            assert (program, cli(*arguments)[0]) == ("glyphforge", 0)
        (folder / arguments[-1]).unlink()
        open_sheet(browser, sheet)

    save_and_rebuild()
    assert outlines(folder / OUT, "回国泳") == {
        "回": before["回"],
        "国": picked,
        "泳": before["泳"],
    }
    assert Font(folder / OUT).lacks("语")
    assert marked(browser) == ("回国", "语")
    assert not re.search(r"\d", one(browser, "#save").text)

    for query, key in (("国", "u"), ("语", "a")):
        find(browser, query)
        press(browser, key, Keys.ESCAPE)
    save_and_rebuild()
    assert outlines(folder / OUT, NEW) == before
    assert marked(browser) == ("回语", "")
    assert browser.get_log("browser") == []


@needs_browser
def test_the_sheet_finds_sets_text_and_switches_language(first, browser):
    open_sheet(browser, first / "Full.proof.html")
    assert not one(browser, "#unloaded").is_displayed()
    assert one(browser, "[data-word=approve]").text == "通过"
    one(browser, "#language").click()
    assert one(browser, "[data-word=approve]").text == "Approve"
    for order in ("byPart", "byRadical", "byCode"):
        one(browser, f"[data-word={order}]").click()
        assert set(cells(browser)) == set(NEW)
    assert cells(browser) == "".join(sorted(NEW))
    assert (find(browser, "氵"), find(browser, "56fd uni8BED")) == ("泳", "国语")
    assert set(find(browser, "永")) == set("永泳")

    small = one(browser, "#large").size
    press(browser, "f", "o")
    wait_for(browser, lambda: browser.find_elements("css selector", "#large .points"))
    assert one(browser, "#large").size["height"] > 2 * small["height"]

    one(browser, "[data-word=text]").click()
    one(browser, "#typed").send_keys("<i>回")
    one(browser, "[data-word=vertical]").click()
    assert one(browser, "#setting").text == TEXT + "<i>回"
    assert one(browser, "#setting").value_of_css_property("writing-mode") == "vertical-rl"
    assert not browser.find_elements("css selector", "img, i")
    assert browser.get_log("browser") == []
