"""The template follows the look of the scans."""

import logging

import numpy as np
import pytest
from glyphforge_builtin.datasets.font import FontDataset
from glyphforge_builtin.datasets.varied import VariedFont
from PIL import Image

import glyphforge
from glyphforge import Frame
from glyphforge.reading.fonts.templates import JOINED_HAND, PRINTED_HAND, choose_template

FRAME = Frame("word", 48)
NASKH, NASTALIQ = "bundled:noto-naskh-arabic", "bundled:noto-nastaliq-urdu"
URDU = ["یہ میری کتاب ہے", "ہم لاہور میں رہتے ہیں", "بچے کھیل رہے تھے"]
PERSIAN = ["این کتاب من است", "هر روز به خانه رفتم", "سخن خوب بشنو"]
PASHTO = ["دا زما کتاب دے", "ښه سړے څه وايي", "موږ کور ته ځو"]
SINDHI = ["سنڌي ڪتاب", "گھر پاڻي", "ٻولي ڏينھن"]
UYGHUR = ["ئۇيغۇر شەھەر", "كىتاب مەكتەپ", "ھايات ياخشى"]
ARABIC = ["ذهب الولد إلى المدرسة", "العلم نور"]
FRENCH = ["ma sœur arrive à Noël", "un été très chaud", "ça commence demain"]


def scans(font, texts):
    return FontDataset(path=font).build().draw(FRAME, texts)


@pytest.mark.parametrize(
    ("texts", "written_in", "template"),
    [
        *[
            (texts, "bundled:book-arabic", NASKH)
            for texts in (URDU, PERSIAN, PASHTO, SINDHI, UYGHUR)
        ],
        *[(texts, NASTALIQ, NASTALIQ) for texts in (URDU, PERSIAN, PASHTO)],
        (ARABIC, "bundled:aref-ruqaa", NASKH),
        (FRENCH, JOINED_HAND, JOINED_HAND),
        (FRENCH, "bundled:book-arabic", PRINTED_HAND),
        (["永和九年"], "bundled:kai", "bundled:noto-sans-sc"),
    ],
)
def test_the_choice(texts, written_in, template):
    images = scans(written_in, texts)
    assert images.texts == texts and choose_template(images).font == template


@pytest.mark.parametrize("path", [JOINED_HAND, PRINTED_HAND])
def test_latin_templates_draw_accents(path):
    texts = [*FRENCH, "Łódź, Straße, señor, Việt, ſo", "l\u2019été « Œuvre »"]
    assert VariedFont(path=path).build().draw(FRAME, texts).texts == texts


def test_the_choice_is_told_and_saved_and_a_continued_run_keeps_its_own(tmp_path, caplog):
    (folder := tmp_path / "scans").mkdir()
    for row, ink in enumerate(scans(NASKH, PASHTO).inks):
        Image.fromarray(255 - np.pad(ink, 8)).save(folder / f"{row}.png")
        (folder / f"{row}.gt.txt").write_text(PASHTO[row], "utf-8")
    small = {"metrics": {}, "generator.channels": 4, "discriminators.main.channels": 4}

    def template(out, **options):
        run = glyphforge.run(
            "handwriting", target=folder, out=tmp_path / out, settings=small, **options
        )
        return glyphforge.load_model(run.folder).recipe.source.options.path

    with caplog.at_level(logging.INFO, "glyphforge"):
        assert template("new", steps=1) == NASKH
    assert f"The template is {NASKH}: the scans' strokes" in caplog.text
    assert template("begun", steps=1, source=NASTALIQ) == template("begun", steps=2) == NASTALIQ
