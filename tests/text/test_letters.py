import pytest

from glyphforge.text.edits import misread_share
from glyphforge.text.letters import Form, has_enough_text, letters_of, reading_order


def test_letters_run_from_left_to_right_with_the_sides_on_which_they_join():
    assert [each.form for each in letters_of("بَيت و")] == [
        Form("و"),
        Form("ت", joins_right=True),
        Form("ي", joins_left=True, joins_right=True),
        Form("بَ", joins_left=True),
    ]
    assert [each.after_space for each in letters_of("بَيت و")] == [False, True, False, False]


def test_lam_and_alef_are_one_letter():
    assert [each.form for each in letters_of("سلام")][1] == Form("لا", joins_right=True)


@pytest.mark.parametrize(
    ("text", "shown"),
    [("été (a)", "été (a)"), ("اب (12)", "(12) با"), ("ب\u200cا", "اب"), (" \u200d", ""), ("", "")],
)
def test_the_reading_order_is_what_the_image_shows(text, shown):
    assert reading_order(text) == shown


@pytest.mark.parametrize("text", ["ببب", "\u182a\u182a\u182a"], ids=["arabic", "mongolian"])
def test_a_form_spelled_alone_is_that_form(text):
    for letter in letters_of(text):
        assert [each.form for each in letters_of(letter.form.spelled_alone())] == [letter.form]


def test_repeats_of_a_few_words_are_not_enough_text():
    assert not has_enough_text(["one", "two", None] * 1000)
    assert has_enough_text(map(str, range(1000, 1200)))


def test_only_judged_characters_count_as_misread():
    assert misread_share("xxxde", "abcde", [True] * 5) == 0.4
    assert misread_share("xxxde", "abcde", [False] * 3 + [True] * 2) == 0
    assert misread_share("a b c d", "abcd", [True] * 4) == 0
