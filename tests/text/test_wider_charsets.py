from glyphforge.reading.fonts.coverage import best_charset
from glyphforge.text.charsets import charset, charset_holding


def test_the_standard_characters_are_in_the_tables_order():
    standard = charset("tgh")
    assert (standard[:3], standard[3499], standard[-1]) == (list("一乙二"), "矗", "蠼")
    assert "𬭊" in standard


def test_each_wide_charset_holds_its_common_one():
    for common, wide in (("gb2312", "gbk"), ("big5-1", "big5"), ("jis-1", "jis")):
        assert set(charset(common)) < set(charset(wide))


def test_a_wide_charset_is_never_chosen_unasked():
    assert best_charset(set(charset("jis")).__contains__) == "big5-1"
    assert best_charset(set(charset("punctuation")).__contains__) is None
    assert charset_holding(charset("gbk")[:500]) == ""
