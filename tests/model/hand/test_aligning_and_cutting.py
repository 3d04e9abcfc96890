import numpy as np
import pytest

from glyphforge import UnsupportedText
from glyphforge.model.hand.alignment import Alignment, likeliest_path
from glyphforge.model.hand.cutting import cut_letters
from glyphforge.text.letters import letters_of


def frames_of(classes):
    return np.log(np.eye(4, dtype=np.float32)[classes] * 0.96 + 0.01)


def test_the_path_spells_the_label_even_where_the_reader_errs():
    assert likeliest_path(frames_of([0, 1, 1, 0, 1, 2]), [1, 1, 2]).tolist() == [-1, 0, 0, -1, 1, 2]
    assert likeliest_path(frames_of([1, 3, 2, 0]), [1, 1])[[0, 1]].tolist() == [0, -1]


def test_a_repeated_letter_needs_a_frame_between():
    with pytest.raises(UnsupportedText, match="too long"):
        likeliest_path(frames_of([1, 1]), [1, 1])


def cut(ink, text, columns, marks=None):
    alignment = Alignment(letters_of(text), np.array(columns) / ink.shape[1], np.ones(len(columns)))
    return cut_letters(ink, alignment, marks or {}).letters


def two_joined_teeth():
    ink = np.zeros((40, 60), np.uint8)
    ink[22:25, 10:50] = ink[5:25, 10:13] = ink[14:25, 47:50] = 255
    return ink


def test_joined_letters_are_cut_across_their_one_stroke():
    left, right = cut(ink := two_joined_teeth(), "با", [12, 48])
    assert int(left.ink.sum()) + int(right.ink.sum()) == ink.sum()
    assert right.join == pytest.approx((23.5, 30), abs=1.5) and right.fault == 0
    assert cut(ink, "اا", [12, 48])[1].fault > 1


def test_a_tail_under_the_next_letter_stays_with_its_own():
    ink = np.zeros((40, 60), np.uint8)
    ink[4:24, 18:21] = ink[12:33, 37:40] = ink[30:33, 12:40] = 255
    alef, reh = cut(ink, "را", [19, 36])
    assert (alef.ink.shape, reh.left, reh.fault) == ((20, 3), 12, 0)


def test_a_dot_goes_to_the_letter_that_should_have_one():
    ink = two_joined_teeth()
    ink[29:32, 26:29] = 255
    alef, beh = (each.form for each in letters_of("با"))
    assert cut(ink, "با", [12, 48])[0].marks[1] > 0
    left, right = cut(ink, "با", [12, 48], {alef: np.zeros(2), beh: np.array([0, 1.0])})
    assert left.marks[1] == 0 < right.marks[1]
