import json
import tempfile

import numpy as np
import pytest
from box_fonts import box_font, saved, variable_font
from fontTools.ttLib import TTCollection
from PIL import Image
from tiny import HANZI, WORDS, drawn, write_folder

import glyphforge
from glyphforge import Frame, GlyphforgeError


def test_a_collection_lists_its_faces_and_what_it_lacks(tmp_path, cli):
    collection = TTCollection()
    collection.fonts = [box_font(f"Boxes {region}").font for region in ("JP", "SC")]
    path, sheet = saved(collection, tmp_path / "a.ttc"), tmp_path / "sheet.png"
    status, out, _ = cli("inspect", path, "--face", 1, "--sheet", sheet, "--json")
    found = json.loads(out)
    assert (status, found["faces"], found["face"]) == (0, ["Boxes JP", "Boxes SC"], 1)
    assert (found["images"], found["coverage"]["gb2312-1"]) == (4, [2, 3755])
    assert "empty glyph" in found["skipped"]["二"]
    assert np.array_equal(
        255 - np.asarray(Image.open(sheet))[:, :64],
        drawn("一", Frame("character", 64), path).inks[0],
    )


def test_instances_are_listed(tmp_path):
    found = glyphforge.inspect(saved(variable_font(), tmp_path / "v.ttf"))
    assert (found.instances, found.instance) == (["Thin", "Regular"], "Regular")


def test_a_folder_shows_its_writers_and_unit(word_folder, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    status, out, _ = cli("inspect", word_folder)
    (sheet,) = tmp_path.glob("*.png")
    assert status == 0
    assert f"Images: 36, of {len(WORDS)} texts, each a word" in out
    assert "Writers: 2: badr (18) amal (18)" in out
    assert f"Contact sheet: {sheet}" in out


def test_like_faults_are_listed_together(tmp_path, cli):
    folder = write_folder(tmp_path / "scans", HANZI[:6])
    for text in HANZI[:2]:
        (folder / f"{text}.png").write_bytes(b"junk")
    _, out, _ = cli("inspect", folder, "--sheet", tmp_path / "sheet.png")
    assert "Skipped 2 (和.png 永.png): it is not a readable image" in out
    assert "gb2312-1       4 of 3,755" in out


@pytest.mark.parametrize(
    ("options", "message"),
    [({"sheet": __file__}, "exists already"), ({"size": 10**6}, "size"), ({"face": 1}, "face")],
)
def test_mistakes_are_refused(glyph_folder, options, message):
    with pytest.raises(GlyphforgeError, match=message):
        glyphforge.inspect(glyph_folder, **options)
