import pytest

from glyphforge.support import textfiles
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.textfiles import read_text
from glyphforge.text.arabic import joining_forms, ligatures
from glyphforge.text.charsets import CHARSETS, charset
from glyphforge.text.items import normalize, split_items


def test_charset_sizes():
    sizes = {name: len(set(charset(name))) for name in CHARSETS}
    assert sizes == {
        "gb2312-1": 3755,
        "gb2312": 6763,
        "tgh": 8105,
        "gbk": 20923,
        "big5-1": 5401,
        "big5": 13053,
        "jis-1": 2965,
        "jis": 6355,
        "punctuation": 32,
        "urdu-317": 317,
        "urdu-2000": 2000,
    }


def test_unknown_charset_lists_the_valid_ones():
    with pytest.raises(GlyphforgeError, match=r"'gb18030'.*gb2312-1, gb2312, tgh, gbk, big5-1"):
        charset("gb18030")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufefb", "لا"),
        ("ا\u0653", "آ"),
        ("ا\u200b\u0653", "آ"),
        ("ب\ufe76ا", "ب\u064eا"),
        ("\ufeff\u200f永\ufe00\u200b字\U000e0100\u202c", "永字"),
        ("ب\u200cب", "ب\u200cب"),
        ("Ａ，½⼀ﬁ", "Ａ，½⼀ﬁ"),
        ("كيه", "كيه"),
    ],
)
def test_normalize(text, expected):
    assert normalize(text) == expected


def test_urdu_folds_arabic_letters_but_not_its_own():
    assert normalize("\u0643\u064a\u0647", "ur") == "\u06a9\u06cc\u06c1"
    assert normalize("\u064a\u0654 \u0647\u0654", "ur") == "\u0626 \u06c2"
    assert normalize("ھے", "ur") == "ھے"


def test_items_keep_order_and_repeats():
    assert split_items("永 𠀀\u200b永\ufe00\u3000\u200c\n", "character") == ["永", "𠀀", "永"]
    text = " کیا\tہے \r\n\n\u200b \u200c\nکیا"
    assert split_items(text, "word") == ["کیا", "ہے", "کیا"]
    assert split_items(text, "line") == ["کیا ہے", "کیا"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("پاکستان", ["پا", "کستا", "ن"]),
        ("سب کچھ", ["سب", "کچھ"]),
        ("کم\u200cتر", ["کم", "تر"]),
        ("ب\u064eد\u0651ل", ["ب\u064eد\u0651", "ل"]),
        ("شيء", ["شي", "ء"]),
        ("سنہ۱۹", ["سنہ", "۱", "۹"]),
        ("بـب", ["بـب"]),
        ("", []),
    ],
)
def test_ligatures(text, expected):
    assert ligatures(text) == expected


def test_joining_forms_pass_over_marks():
    assert joining_forms("پاکستان") == [1, 3, 1, 2, 2, 3, 0]
    assert joining_forms("ب\u064eب\u064e ب\u200cب") == [1, 0, 3, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_files_read_alike(tmp_path, encoding, newline):
    path = tmp_path / "字 表.txt"
    path.write_bytes(f"永{newline}کیا".encode(encoding))
    assert read_text(path) == read_text(path, "gbk" if encoding != "utf-8" else None) == "永\nکیا"


@pytest.mark.parametrize(
    ("text", "encoding"), [("汉字", "gbk"), ("漢字", "big5"), ("با با", "utf-16-le")]
)
def test_other_encodings_have_to_be_named(tmp_path, text, encoding):
    path = tmp_path / "text.txt"
    path.write_bytes(text.encode(encoding))
    with pytest.raises(GlyphforgeError, match=r"text\.txt is not UTF-8.*--encoding"):
        read_text(path)
    assert read_text(path, encoding) == text


def test_text_file_mistakes_are_named(tmp_path, monkeypatch):
    path = tmp_path / "text.txt"
    with pytest.raises(GlyphforgeError, match="Cannot read"):
        read_text(path)
    path.write_bytes(b"abc")
    with pytest.raises(GlyphforgeError, match="no encoding 'chinese-ish'"):
        read_text(path, "chinese-ish")
    monkeypatch.setattr(textfiles, "MAX_TEXT_BYTES", 2)
    with pytest.raises(GlyphforgeError, match="over the limit"):
        read_text(path)
