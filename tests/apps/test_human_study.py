"""The blind reading test, and marking its answers."""

import base64
import io
import json
import re
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from tiny import HANZI, tiny_run

from glyphforge import GlyphforgeError, reading_test, score_answers


@pytest.fixture(scope="module")
def run(tmp_path_factory, glyph_folder):
    out = tmp_path_factory.mktemp("secret-method")
    return tiny_run(out, glyph_folder, {"data.held_out": 0.5}).folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory, run):
    return reading_test([run], tmp_path_factory.mktemp("test"), readers=2)[0].parent


@pytest.fixture(scope="module")
def key(folder):
    return json.loads((folder / "key.json").read_text(encoding="utf-8"))


def save(file, key, page, answers, encoding="utf-8", **changes):
    sheet = {"test": key["test"], "page": page, "reader": file.stem, "answers": answers} | changes
    file.write_text(json.dumps(sheet, ensure_ascii=False), encoding=encoding)
    return file


def test_a_page_gives_away_neither_text_nor_maker_and_loads_nothing(folder):
    page = (folder / "reader-1.html").read_text(encoding="utf-8")
    assert not set(HANZI) & set(page)
    assert "secret-method" not in page and "(real)" not in page
    assert page.count('src="') == page.count('src="data:') == 12


def test_each_reader_sees_a_text_once_and_each_image_has_a_reader(key, run):
    first, second = ([each["text"] for each in page] for page in key["pages"])
    assert first != second
    assert sorted(first) == sorted(second) == sorted(set(first))
    seen = Counter((each["by"], each["text"]) for page in key["pages"] for each in page)
    assert seen == {(by, text): 1 for by in (str(run), "(real)") for text in first}


def test_the_key_is_in_the_order_of_the_pictures(folder, key, glyph_folder):
    pictures = re.findall(
        r'base64,([^"]+)"', (folder / "reader-2.html").read_text(encoding="utf-8")
    )
    for picture, truth in zip(pictures, key["pages"][1], strict=True):
        shown = np.asarray(Image.open(io.BytesIO(base64.b64decode(picture))), int)
        real = np.asarray(Image.open(glyph_folder / f"{truth['text']}.png"), int)
        assert (np.abs(shown - real).mean() < 4) == (truth["by"] == "(real)")


def test_answers_are_marked_by_maker(folder, key, run, tmp_path, cli):
    def answers(page, for_the_run):
        given = iter(for_the_run)
        return [
            f" {each['text']}\ufe00" if each["by"] == "(real)" else next(given, each["text"])
            for each in key["pages"][page - 1]
        ]

    files = [
        save(tmp_path / "a.json", key, 1, answers(1, ["错", "", "错"])),
        save(tmp_path / "b.json", key, 2, answers(2, [None]), encoding="utf-8-sig"),
    ]
    ours, real = json.loads(cli("score-answers", folder, *files, "--json")[1])
    assert ours == {
        "name": str(run),
        "recognition_accuracy": 0.75,
        "spread": pytest.approx(0.5 / 2**0.5),
        "readers": 2,
        "answers": 11,
        "unanswered": 1,
    }
    assert (real["recognition_accuracy"], real["answers"]) == (1, 12)
    assert "0.750 ± 0.354" in cli("score-answers", folder, tmp_path)[1]


def test_no_answers_give_no_figure(folder, key, tmp_path):
    results = score_answers(folder, [save(tmp_path / "a.json", key, 1, [None] * 12)])
    assert [each.recognition_accuracy for each in results] == [None, None]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"test": "other"}, "another reading test"),
        ({"answers": ["永"]}, "do not fit"),
        ({"answers": [1] * 12}, "do not fit"),
        ({"page": 3}, "do not fit"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(folder, key, tmp_path, changes, message):
    file = save(tmp_path / "a.json", key, **{"page": 1, "answers": [""] * 12} | changes)
    with pytest.raises(GlyphforgeError, match=message):
        score_answers(folder, [file])


def test_wrong_and_repeated_files_are_refused(folder, key, tmp_path):
    file = save(tmp_path / "a.json", key, 1, [""] * 12)
    with pytest.raises(GlyphforgeError, match="one reader's answers to one page"):
        score_answers(folder, [file, file])
    with pytest.raises(GlyphforgeError, match="Save button"):
        score_answers(folder, [folder / "reader-1.html"])


def test_an_earlier_test_is_never_overwritten(folder, run, cli):
    status, _, error = cli("reading-test", run, "--out", folder)
    assert status == 1 and "not an empty folder" in error


def test_a_negative_seed_is_refused(run, tmp_path):
    with pytest.raises(GlyphforgeError, match="--seed must be"):
        reading_test([run], tmp_path, seed=-1)
