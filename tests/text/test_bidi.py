"""An image and its left-to-right label agree on the order of mixed text."""

import pytest

from glyphforge.text.bidi import visual_order, visual_runs


@pytest.mark.parametrize(
    ("text", "left_to_right"),
    [
        ("بت Windows (x64)", ["Windows (x64) ", "ت", "ب"]),
        ("ب f(x) ت", ["ت", " f(x) ", "ب"]),
        ("(بت)", ["(", "ت", "ب", ")"]),
        ("ب\u064eت 12", ["12 ", "ت", "ب\u064e"]),
        ("", []),
    ],
)
def test_visual_order_pairs_and_mirrors_brackets(text, left_to_right):
    assert visual_order(text) == "".join(left_to_right)


def test_runs_keep_a_bracket_pair_with_its_latin():
    text = "بت Windows (x64)"
    runs = [(text[start:stop], backwards) for start, stop, backwards in visual_runs(text)]
    assert runs == [("Windows (x64)", False), ("بت ", True)]
    assert visual_runs("") == []
