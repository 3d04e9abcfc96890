import json

import numpy as np
import pytest
from PIL import Image

from glyphforge.apps.handwriting.segmentation.folder import segment
from glyphforge.apps.handwriting.segmentation.line import cut_line
from glyphforge.apps.handwriting.segmentation.pieces import Disagreement
from glyphforge.reading.fonts.drawing import draw_text
from glyphforge.reading.fonts.font import Font
from glyphforge.reading.fonts.shaping import shape
from glyphforge.reading.labels.folder import scan_folder
from glyphforge.reading.scans.cleaning import connected_pieces
from glyphforge.reading.scans.image_files import read_ink
from glyphforge.support.errors import GlyphforgeError
from glyphforge.text.arabic import ligatures

NASKH, NASTALIQ = Font("bundled:noto-naskh-arabic"), Font("bundled:noto-nastaliq-urdu")


def drawn(text, font=NASKH):
    return draw_text(shape(font, text, "ur"), 200, 64, margin=8)


@pytest.mark.parametrize("font", [NASKH, NASTALIQ], ids=["naskh", "nastaliq"])
@pytest.mark.parametrize("text", ["پاکستان ایک بڑا ملک ہے", "آج گھر میں کتاب پڑھی", "دُور"])
def test_each_cut_has_its_own_body_and_marks(font, text):
    cuts = cut_line(drawn(text, font), text)
    assert [cut.text for cut in cuts] == ligatures(text)
    for cut in cuts:
        alone = drawn(cut.text, font)
        assert int(cut.ink.sum()) == pytest.approx(int(alone.sum()), rel=0.06)


def test_a_kaf_that_overhangs_its_neighbour_is_cut_clear_of_it():
    reh, kaf = cut_line(drawn("رکا", NASTALIQ), "رکا")
    assert kaf.left + kaf.ink.shape[1] > reh.left + 5
    assert [len(connected_pieces(cut.ink)[1]) for cut in (reh, kaf)] == [1, 1]


def test_digits_and_punctuation_are_matched_but_not_cut():
    text = "سال ۱۹۴۷ میں۔"
    assert [cut.text for cut in cut_line(drawn(text), text)] == ["سا", "ل", "میں"]


@pytest.mark.parametrize(
    ("written", "transcript"),
    [
        ("بار", "نار"),
        ("نار", "تار"),
        ("دار", "ذار"),
        ("ذار", "دار"),
        ("دار", "دُار"),
        ("ذر", "دز"),
        ("کام", "گام"),
        ("سلسلہ اور", "د اور"),
        ("اور", "او"),
        ("او", "اور"),
    ],
)
def test_ink_that_does_not_fit_the_transcript_is_refused(written, transcript):
    assert cut_line(drawn(written), written)
    with pytest.raises(Disagreement):
        cut_line(drawn(written), transcript)


@pytest.fixture
def scans(tmp_path):
    folder = tmp_path / "scans"
    folder.mkdir()
    for name, ink in {"a": drawn("کتاب"), "b": drawn("بار"), "c": drawn("ب") * 0}.items():
        Image.fromarray(255 - ink).save(folder / f"{name}.png")
    (folder / "d.png").write_bytes(b"not an image")
    (folder / "e.png").write_bytes((folder / "a.png").read_bytes())
    rows = "a.png,\u0643تاب,w1\nb.png,نار,w1\nc.png,ب,w2\nd.png,ب,w2\ne.png,کتاب x,w2\n"
    (folder / "labels.csv").write_text("file,text,writer\n" + rows, encoding="utf-8")
    return folder


def test_segment_writes_a_labelled_folder_and_says_what_it_set_aside(scans, tmp_path):
    out = tmp_path / "out"
    result = segment(scans, out, language="ur")
    assert (result.lines, result.lines_cut, result.ligatures) == (5, 1, 2)
    reasons = dict(result.set_aside)
    assert "no letter near it" in reasons["b.png"]
    assert "blank" in reasons["c.png"]
    assert "not a readable image" in reasons["d.png"]
    assert "U+0078" in reasons["e.png"]
    listed = (out / "set-aside.tsv").read_text(encoding="utf-8").splitlines()[1:]
    assert [line.split("\t")[0] for line in listed] == list(reasons)

    entries = scan_folder(out).entries
    assert [(entry.text, entry.style) for entry in entries] == [("\u06a9تا", "w1"), ("ب", "w1")]
    assert len(connected_pieces(read_ink(entries[1].path))[1]) == 2
    with Image.open(entries[0].path) as image:
        assert image.mode == "L" and np.asarray(image)[0].min() == 255
    first = (out / "metadata.jsonl").read_text(encoding="utf-8").splitlines()[0]
    assert json.loads(first)["source"] == "a.png"


def test_segment_refuses_a_used_folder_and_scans_without_transcripts(scans, tmp_path):
    with pytest.raises(GlyphforgeError, match="not an empty folder"):
        segment(scans, scans)
    (scans / "labels.csv").unlink()
    with pytest.raises(GlyphforgeError, match="no transcripts"):
        segment(scans, tmp_path / "out")
    assert not (tmp_path / "out").exists()
