"""An image shows its label and no more, in any font, or the text is refused with the reason."""

import random
import re

import numpy as np
import pytest
from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from glyphforge_builtin.datasets.font import FontDataset
from glyphforge_builtin.datasets.fonts import FontsDataset
from glyphforge_builtin.datasets.varied import VariedFont
from scipy import ndimage

from glyphforge import Frame, UnsupportedText
from glyphforge.reading.fonts.font import NASKH, Font
from glyphforge.reading.fonts.shaping import shape
from glyphforge.text.bidi import visual_order
from glyphforge.text.items import split_items

NASTALIQ = "bundled:noto-nastaliq-urdu"
RELATIVES = [f"bundled:{name}" for name in ("noto-sans-arabic", "aref-ruqaa", "book-arabic")]
ARABIC_FONTS = [NASTALIQ, NASKH, *RELATIVES]
LARGE, ZWJ = Frame("word", 192), "\u200d"
NAMES = {"ل": "lam", "ه": "heh", "ا": "alef", "ـ": "tatweel", "\u064e": "fatha", "\u0651": "shadda"}
BODY, ABOVE, HIGHER = (0, 0, 500, 200), (100, 400, 300, 450), (100, 600, 300, 650)
JOINING = """
languagesystem DFLT dflt; languagesystem arab dflt;
feature init { sub lam by lam.joined; sub heh by heh.joined; } init;
feature medi { sub lam by lam.joined; sub heh by heh.joined; } medi;
"""


def block_font(path, rules="", others=""):
    """Letters are blocks that touch, and marks are bars above them."""
    names = NAMES | {each: f"u{ord(each):04X}" for each in others} | {" ": "space"}
    boxes = dict.fromkeys([".notdef", *names.values(), "lam.joined", "heh.joined", "bare"], (BODY,))
    boxes |= {"fatha": [HIGHER], "shadda": [ABOVE], "space": [], "blank": []}
    boxes |= {"crowned": [BODY, ABOVE, HIGHER], "apart": [(200, 400, 300, 600)]}
    glyphs = {}
    for name, each in boxes.items():
        pen = TTGlyphPen(None)
        for left, bottom, right, top in each:
            pen.moveTo((left, bottom))
            for point in ((left, top), (right, top), (right, bottom)):
                pen.lineTo(point)
            pen.closePath()
        glyphs[name] = pen.glyph()
    glyphs[".notdef"] = TTGlyphPen(None).glyph()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({ord(each): name for each, name in names.items()})
    builder.setupGlyf(glyphs)
    widths = {name: 0 if name in ("fatha", "shadda", "blank") else 500 for name in glyphs}
    builder.setupHorizontalMetrics(
        {n: (widths[n], getattr(g, "xMin", 0)) for n, g in glyphs.items()}
    )
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Blocks", "styleName": "Regular", "fullName": "Blocks"})
    builder.setupPost()
    addOpenTypeFeaturesFromString(builder.font, JOINING + rules)
    builder.save(path)
    return Font(path)


def glyph_names(font, text, fallback=None):
    return [each.font.shaper.get_glyph_name(each.glyph) for each in shape(font, text, "", fallback)]


def pieces(path, text):
    (ink,) = FontDataset(path=path).build().draw(LARGE, [text]).inks
    return ndimage.label(ink > 127, np.ones((3, 3)))[1]


def test_image_and_visual_label_agree_on_mixed_text(tmp_path):
    others = 'دروאabxZ019١٢٣۱۹()[]{}<>«».,:;-+/%!؟،"#'
    font = block_font(tmp_path / "a.ttf", others=others)
    characters = {font.shaper.get_nominal_glyph(ord(each)): each for each in others + " \u064e"}
    # Letters that never join keep the glyph that names them.
    parts = [*others, *"دروab()[] " * 3, "د\u064e", "و\u064e"]
    rng = random.Random(0)
    for _ in range(600):
        text = " ".join("".join(rng.choices(parts, k=rng.randint(1, 16))).split())
        image = "".join(characters[each.glyph] for each in shape(font, text))
        # In right-to-left text, a mark's glyph is set before its letter's.
        assert re.sub("(\u064e)(.)", r"\2\1", image) == visual_order(text), text


@pytest.mark.parametrize("path", ARABIC_FONTS)
def test_brackets_stay_with_their_latin_in_the_fallback_too(path):
    font, sans = Font(path), Font("bundled:noto-sans-sc")

    def glyphs(text):
        return [(each.font, each.glyph) for each in shape(font, text, "", sans)]

    latin = glyphs("Windows (x64)")
    assert glyphs("نسخة Windows (x64)")[: len(latin)] == latin


def test_a_bracket_whose_partner_the_font_lacks_still_faces_the_right_way(tmp_path):
    font, sans = block_font(tmp_path / "a.ttf", others="("), Font("bundled:noto-sans-sc")
    last = shape(font, "(ا", "", sans)[-1]
    assert (last.font, last.glyph) == (sans, sans.shaper.get_nominal_glyph(ord(")")))


@pytest.mark.parametrize("path", ARABIC_FONTS)
@pytest.mark.parametrize(
    ("text", "count"),
    [("الله", 2), ("لله", 1), ("والله", 3), ("اللّه", 3), ("اللّٰه", 4), ("محمد", 1)],
)
def test_allah_has_the_marks_of_its_label(path, text, count):
    assert pieces(path, text) == count


@pytest.mark.parametrize("feature", ["liga", "calt", "rlig"])
@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("sub lam.joined lam.joined heh by crowned;", "لله"),
        ("sub lam.joined lam.joined shadda heh by crowned;", "للّه"),
        ("sub lam.joined' heh by lam.joined shadda;", "له"),
        ("sub lam.joined' heh by lam.joined apart;", "له"),
        ("sub lam.joined fatha by lam.joined;", "لَه"),
        ("sub lam.joined fatha' by blank;", "لَه"),
        ("sub lam.joined heh by lam.joined;", "له"),
        ("sub tatweel by blank;", "ا ـ"),
    ],
)
def test_a_rule_that_adds_or_drops_ink_is_turned_off_for_that_word(tmp_path, feature, rule, text):
    harmless = "lookup kept { sub heh.joined alef by bare; } kept;"
    rules = f"feature {feature} {{ {rule} {harmless} }} {feature};"
    plain, odd = block_font(tmp_path / "a.ttf"), block_font(tmp_path / "b.ttf", rules)
    assert glyph_names(odd, f"{text} ها") == ["bare", "space", *glyph_names(plain, text)]


def test_a_ligature_with_just_the_labels_marks_is_kept(tmp_path):
    rules = """feature liga {
        sub lam.joined fatha shadda heh by crowned; sub lam.joined shadda fatha heh by crowned;
    } liga;"""
    assert glyph_names(block_font(tmp_path / "a.ttf", rules), "ل\u064e\u0651ه") == ["crowned"]


@pytest.mark.parametrize(
    ("rules", "text", "reason"),
    [
        ("feature ccmp { sub tatweel by blank; } ccmp;", "لـه", r"not show ـ \(U\+0640\) in لـه"),
        ("feature fina { sub lam heh' by crowned; } fina;", "له", "adds a mark"),
        ("", f"{ZWJ}ه", r"not show .*U\+200D"),
        ("", "ل\udcff", "not in the font"),
    ],
)
def test_what_cannot_be_mended_is_refused(tmp_path, rules, text, reason):
    with pytest.raises(UnsupportedText, match=reason):
        shape(block_font(tmp_path / "a.ttf", rules), text)


def test_a_mark_that_would_lie_under_its_twin_is_refused():
    with pytest.raises(UnsupportedText, match="hides a repeated mark"):
        shape(Font(NASKH), "ب\u0651\u0651")


def test_nastaliq_shows_a_lone_tatweel_and_naskh_stands_in_for_a_joined_one():
    assert pieces(NASTALIQ, "وو ـ چه ـ") == pieces(NASTALIQ, "وو چه") + 2
    assert "U+0640" in FontDataset(path=NASTALIQ).build().draw(LARGE, ["بـب"]).skipped["بـب"]
    varied, naskh = (VariedFont(path=p, relatives=False).build() for p in (NASTALIQ, NASKH))
    inks = [each.vary(LARGE, "بـب", np.random.default_rng(0)) for each in (varied, naskh)]
    assert np.array_equal(*inks)


@pytest.mark.parametrize("path", ARABIC_FONTS)
@pytest.mark.parametrize("text", ["ه{}", "{}ه", "ه{} ه", "1{}ه", "ه a {}ه", "هه{} 1"])
def test_a_joiner_acts_at_the_edge_of_a_run(path, text):
    font, sans = Font(path), Font("bundled:noto-sans-sc")
    assert shape(font, text.format(ZWJ), "", sans) != shape(font, text.format(""), "", sans)


@pytest.mark.parametrize("path", ARABIC_FONTS)
def test_urdu_digits_are_for_urdu_alone(path):
    def seven_is_a_v(language, texts=("۷",)):
        """Persian's seven comes to a point at the bottom, and Urdu's lies on a flat stroke."""
        source = FontDataset(path=path).pinned(texts).build()
        (ink,) = source.draw(Frame("word", 192, language), ["۷"]).inks
        rows, columns = np.nonzero(ink > 127)
        at_top = columns[rows < rows.min() + np.ptp(rows) / 3]
        return at_top.min() - columns.min() < np.ptp(columns) / 10

    assert all(seven_is_a_v(language) for language in ("", "fa", "ar", "ps"))
    assert not seven_is_a_v("ur")
    assert seven_is_a_v("", ["یہ ہے"]) == (path in RELATIVES)  # as the font has them by default


@pytest.mark.parametrize("sign", "ﷺﷻ﷼﷽")
def test_a_sign_is_one_item_and_one_glyph(sign):
    assert split_items(f"محمد {sign}", "word") == ["محمد", sign]
    assert len(shape(Font(NASKH), sign)) == 1


def test_names_and_reasons_hold_no_folder(tmp_path):
    path = str(block_font(tmp_path / "blocks.ttf").path)
    for options in (
        FontDataset(path=path),
        VariedFont(path=path),
        FontsDataset(path=str(tmp_path)),
    ):
        assert "blocks" in str(options.build())
        assert tmp_path.name not in str(options.build())
    reason = FontDataset(path=path).build().draw(LARGE, ["ب"]).skipped["ب"]
    assert reason.endswith("not in the font Blocks (blocks.ttf)")
