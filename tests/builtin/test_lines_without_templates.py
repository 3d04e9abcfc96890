"""Characters that a template lacks cost a line its template at most, and never the run."""

import numpy as np
import pytest
from glyphforge_builtin.datasets.font import FontDataset
from glyphforge_builtin.datasets.varied import VariedFont
from PIL import Image

import glyphforge
from glyphforge import Frame, GlyphforgeError
from glyphforge.reading.fonts import Font, shape

FRAME = Frame("word", 32)
NASKH, NASTALIQ = "bundled:noto-naskh-arabic", "bundled:noto-nastaliq-urdu"
LINES = ["قال نعم", "ثم سكت", "في بيت كبير", "باب العلم"]
NO_FONT_HAS = "\N{ALCHEMICAL SYMBOL FOR AIR}"


@pytest.mark.parametrize("path", [NASKH, NASTALIQ, "bundled:aref-ruqaa"])
def test_punctuation_is_borrowed_and_letters_are_not(path):
    font, latin = Font(path), Font("bundled:noto-sans-sc")
    words = shape(font, "قال نعم ثم سكت", "", latin)
    quoted = shape(font, "قال „نعم“ † ثم سكت…", "", latin)
    assert len(quoted) >= len(words) + 4
    assert {each.glyph for each in words} <= {each.glyph for each in quoted if each.font is font}
    assert "قال" not in FontDataset(path="bundled:kai").build().draw(FRAME, ["قال"]).texts


def test_another_template_draws_a_letter_that_the_first_lacks():
    assert VariedFont(path=NASTALIQ).build().draw(FRAME, ["ڪتاب"]).texts == ["ڪتاب"]


def test_half_of_the_lines_are_skipped_and_named():
    odd = [f"{line} {NO_FONT_HAS}" for line in LINES]
    images = FontDataset(path=NASKH).build().load(FRAME, LINES + odd)
    assert images.texts == LINES
    assert list(images.skipped) == odd and "U+1F701" in images.skipped[odd[0]]


def test_a_font_for_another_script_is_an_error():
    with pytest.raises(GlyphforgeError, match=r"cannot be drawn.*such as bundled:noto-naskh"):
        VariedFont(path="bundled:kai").build().load(FRAME, LINES)


def test_a_sign_in_every_line_does_not_stop_the_run(tmp_path, caplog):
    (scans := tmp_path / "scans").mkdir()
    for row, ink in enumerate(FontDataset(path=NASKH).build().draw(FRAME, LINES).inks):
        Image.fromarray(255 - np.pad(ink, 8)).save(scans / f"{row}.png")
        (scans / f"{row}.gt.txt").write_text(f"{LINES[row]} {NO_FONT_HAS}", "utf-8")
    small = {"metrics": {}, "generator.channels": 4, "discriminators.main.channels": 4}
    run = glyphforge.run("handwriting", target=scans, out=tmp_path / "run", steps=1, settings=small)
    assert "U+1F701" in caplog.text
    assert next(glyphforge.load_model(run.folder).draw(["باب"])).ink.any()
