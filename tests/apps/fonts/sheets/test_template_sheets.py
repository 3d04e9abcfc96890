import json
import string
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from simulated_photos import printed

import glyphforge
from glyphforge import GlyphforgeError
from glyphforge.apps.fonts.sheets.codes import page_of, paginate, parse_code
from glyphforge.apps.fonts.sheets.finding import find_pages
from glyphforge.apps.fonts.sheets.layout import Page


def test_the_default_asks_for_suggested_hanzi_punctuation_digits_and_latin(tmp_path):
    cells = glyphforge.template(tmp_path / "sheets.pdf")
    texts = [cell.text for cell in cells]
    assert texts[:400] == [each.character for each in glyphforge.suggest(None, 400)]
    assert set(texts[400:]) >= set("，。“”？" + string.digits + string.ascii_letters)
    assert len(set(texts)) == len(texts)
    # Letter is 17.6 mm shorter than A4, and a printer needs a margin.
    rows, columns = np.nonzero(
        np.asarray(printed(tmp_path / "sheets.pdf", 1, 2).convert("L")) < 250
    )
    assert 21.5 < rows.min() / 2 < rows.max() / 2 < 275
    assert 10 < columns.min() / 2 < columns.max() / 2 < 200


def test_each_character_of_a_text_gets_a_box_that_its_page_names(cli, tmp_path):
    text, pdf = tmp_path / "text.txt", tmp_path / "sheets.pdf"
    text.write_text("永 Ab\n永，𪚥한", encoding="utf-8")
    status, output, error = cli("template", "--out", pdf, "--text-file", text, "--json")
    cells = json.loads(output)
    assert status == 0
    assert [cell["text"] for cell in cells] == list("永Ab，𪚥한")
    assert cells[0].keys() == {"page", "text", "box"}
    assert "U+2A6A5" in error
    page = printed(pdf, 1, 5).convert("L")
    left, top, right, bottom = np.rint(np.multiply(cells[0]["box"], page.size * 2)).astype(int)
    pixels = np.asarray(page)
    assert pixels[top + 7 : bottom - 7, left + 7 : right - 7].min() == 255
    assert pixels[top - 1 : top + 1, left:right].min(axis=0).max() < 240

    (sighting,) = find_pages(page.transpose(Image.Transpose.ROTATE_90))
    for corners in combinations(range(4), 3):
        assert page_of({n: sighting.codes[n] for n in corners}) == Page(1, "永Ab，𪚥한")
    assert page_of({n: sighting.codes[n] for n in (0, 3)}) is None
    assert parse_code("https://example.org") is None


def test_pages_of_rare_characters_hold_fewer():
    rare = [chr(0x20000 + n) for n in range(70)]
    assert [len(page.characters) for page in paginate(rare)] == [32, 32, 6]
    assert [len(page.characters) for page in paginate(map(chr, range(0x4E00, 0x4E41)))] == [64, 1]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("mine.pdf", {}, "exists already"),
        ("new.png", {}, r"\.pdf"),
        ("new.pdf", {"count": 0}, "at least 1"),
        ("new.pdf", {"count": 5, "text_file": "text.txt"}, "not both"),
    ],
)
def test_mistakes_write_nothing(tmp_path, name, options, message):
    (tmp_path / "mine.pdf").write_text("mine")
    with pytest.raises(GlyphforgeError, match=message):
        glyphforge.template(tmp_path / name, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_typed_text_gets_its_own_boxes(tmp_path):
    assert [cell.text for cell in glyphforge.template(tmp_path / "a.pdf", text="永a永")] == [
        "永",
        "a",
    ]
