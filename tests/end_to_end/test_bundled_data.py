import zlib
from importlib.resources import files

import pytest
import uharfbuzz
from fontTools.ttLib import TTFont

from glyphforge.text.arabic import ligatures
from glyphforge.text.charsets import charset
from glyphforge.text.strokes import STROKES, stroke_sequences

BUNDLE = files("glyphforge") / "bundled"
LATIN_1 = [chr(code) for code in (*range(0x20, 0x7F), *range(0xA0, 0x100))]
KANA = [*map(chr, range(0x3041, 0x3094)), *map(chr, range(0x30A1, 0x30F7)), *"、。「」（）"]
ARABIC = "ابتثجحخدذرزسشصضطظعغفقكلمنهويءآأؤإئةى"
RELATIVES = ["noto-sans-arabic.ttf", "aref-ruqaa.ttf", "book-arabic.ttf"]


@pytest.mark.parametrize(
    ("file_name", "texts"),
    [
        ("noto-sans-sc.otf", charset("gb2312") + LATIN_1),
        ("noto-sans-tc.otf", charset("big5-1")),
        *[(f"{genre}-sc.ttf", charset("gb2312") + KANA) for genre in ("hei", "song", "kai")],
        *[(f"{genre}-tc.ttf", charset("big5-1") + KANA) for genre in ("hei", "song")],
        ("kai.ttf", charset("gb2312")),
        ("noto-nastaliq-urdu.ttf", charset("urdu-2000")),
        ("noto-naskh-arabic.ttf", charset("urdu-2000")),
        *[(file_name, ARABIC) for file_name in RELATIVES],
    ],
)
def test_font_covers_its_charset_and_says_that_it_is_modified(file_name, texts):
    with TTFont(BUNDLE / "fonts" / file_name, lazy=True) as font:
        assert set(map(ord, "".join(texts))) <= set(font.getBestCmap())
        assert "modified for glyphforge on" in font["name"].getDebugName(10)


@pytest.mark.parametrize(
    "file_name", ["noto-nastaliq-urdu.ttf", "noto-naskh-arabic.ttf", *RELATIVES]
)
def test_arabic_fonts_keep_their_joining_features(file_name):
    face = uharfbuzz.Face((BUNDLE / "fonts" / file_name).read_bytes())
    script = face.get_table_script_tags("GSUB").index("arab")
    wanted = {"init", "medi", "fina", "calt" if "ruqaa" in file_name else "rlig"}
    assert wanted <= set(face.get_language_feature_tags("GSUB", script))


def test_the_bundle_leaves_the_wheel_under_50_mb():
    contents = (path.read_bytes() for path in BUNDLE.rglob("*") if path.is_file())
    assert sum(len(zlib.compress(each, 1)) for each in contents) < 48e6


def test_urdu_ranking_holds_distinct_single_ligatures():
    ranking = charset("urdu-2000")
    assert len(set(ranking)) == 2000
    assert ranking[0] == "ا"
    assert all(ligatures(entry) == [entry] and entry.isalpha() for entry in ranking)


def test_stroke_table_uses_all_32_types_and_covers_the_common_characters():
    sequences = stroke_sequences()
    assert len(sequences) == 9504
    assert {stroke for strokes in sequences.values() for stroke in strokes} == set(range(32))
    assert len({frozenset(sequences[character]) for character in charset("gb2312-1")}) == 1354


@pytest.mark.parametrize(
    ("character", "names"),
    [("十", "横 竖"), ("心", "点 卧钩 点 点"), ("了", "横钩 竖钩"), ("飞", "横斜钩 撇 点")],
)
def test_strokes_are_in_writing_order(character, names):
    assert [STROKES[stroke] for stroke in stroke_sequences()[character]] == names.split()
