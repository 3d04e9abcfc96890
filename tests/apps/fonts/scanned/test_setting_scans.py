import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from glyphforge import GlyphforgeError
from glyphforge.apps.fonts.completion.drawings import open_drawings
from glyphforge.apps.fonts.files.build import build_font
from glyphforge.apps.fonts.files.ufo_files import NEW_FONT_EM
from glyphforge.apps.fonts.scanned.outlines import outlines_from_paper
from glyphforge.apps.fonts.scanned.reading import framed_scans
from glyphforge.apps.fonts.scanned.shapes import bounds_of
from glyphforge.apps.fonts.tracing.trace import trace
from glyphforge.reading.fonts.font import Font, font_file

HANZI = "永和九年国口一"
TEXT = HANZI + "，。Hipx2."


def write_scans(folder, text=TEXT, box=None, tilt=0, tight=False, em=80):
    """`box` is how far the box's lines are from the edges."""
    folder.mkdir(exist_ok=True)
    font = ImageFont.truetype(font_file("bundled:noto-sans-sc"), em)
    for character in text:
        picture = Image.new("L", (128, 128), 255)
        if box is not None:
            ImageDraw.Draw(picture).rectangle((box, box, 127 - box, 127 - box), outline=40, width=2)
            picture = picture.rotate(tilt, Image.Resampling.BILINEAR, fillcolor=255)
        ImageDraw.Draw(picture).text((64, 94), character, 0, font, "ms")
        picture = picture.crop(picture.point(lambda v: 255 - v).getbbox()) if tight else picture
        picture.save(folder / f"U+{ord(character):04X}.png")
    return folder


@pytest.mark.parametrize(
    "options", [{}, {"tight": True}, {"box": 0}, {"box": 8, "tilt": 1.5}, {"em": 50}], ids=str
)
def test_scans_set_as_text(tmp_path, options):
    glyphs = outlines_from_paper(write_scans(tmp_path, **options), None, None)
    bounds = {character: bounds_of(outline) for character, outline in glyphs.items()}
    assert 850 < bounds["永"].extent < 980
    assert bounds["永"].middle == pytest.approx((500, 380), abs=30)
    assert [len(glyphs[c].contours) for c in "一口H。"] == [1, 2, 1, 2]
    assert 0.85 < bounds["国"].width / bounds["永"].width < 0.95
    assert {glyphs[c].advance for c in HANZI + "，。"} == {1000}
    assert (
        glyphs["i"].advance < glyphs[" "].advance < glyphs["x"].advance < glyphs["H"].advance < 700
    )
    assert all(abs(bounds[c].bottom) < 25 for c in "Hix2.")
    assert bounds["p"].bottom < -150
    assert bounds["p"].top == pytest.approx(bounds["x"].top, abs=40)
    assert 250 < bounds["。"].extent < 350
    assert bounds["。"].middle == pytest.approx((190, 80), abs=50)


def test_scans_that_were_cropped_anyhow_are_put_in_line(tmp_path):
    random = np.random.default_rng(0)
    for file in write_scans(tmp_path).iterdir():
        loose = Image.new("L", (200, 200), 255)
        loose.paste(Image.open(file), tuple(random.integers(0, 72, 2).tolist()))
        loose.save(file)
    bounds = {c: bounds_of(each) for c, each in outlines_from_paper(tmp_path, None, None).items()}
    assert all(bounds[c].middle == pytest.approx((500, 380), abs=1) for c in HANZI)
    assert bounds["。"].middle == pytest.approx((190, 80), abs=50)
    assert abs(bounds["."].bottom) < 5


@pytest.mark.parametrize(
    ("name", "message"),
    [("永.png", "永.png: it is blank"), ("IMG_1.png", "no sheet's corner codes")],
)
def test_a_folder_without_glyphs_says_why(tmp_path, name, message):
    Image.new("L", (64, 64), 255).save(tmp_path / name)
    with pytest.raises(GlyphforgeError, match=message):
        outlines_from_paper(tmp_path, None, None)


def test_a_stroke_that_crosses_its_box_is_kept(tmp_path):
    file = write_scans(tmp_path, HANZI, box=8) / f"U+{ord('一'):04X}.png"
    picture = Image.open(file)
    ImageDraw.Draw(picture).line((64, 60, 125, 60), 0, 6)
    picture.save(file)
    stroke = outlines_from_paper(tmp_path, None, None)["一"]
    assert len(stroke.contours) == 1
    assert bounds_of(stroke).height < 130 < 990 < bounds_of(stroke).width


def test_glyphs_stay_as_a_run_learned_them_when_smaller_ones_are_added(tmp_path):
    folder = write_scans(tmp_path / "scans")
    first = open_drawings(folder, tmp_path)
    write_scans(folder, "天地玄黄宇宙洪荒日月盈昃", em=60)
    now = outlines_from_paper(folder, None, first.font)
    assert {character: now[character] for character in first.traced} == first.traced
    assert outlines_from_paper(folder, None, None)["永"] != now["永"]


def test_a_run_that_learned_scans_with_their_margins_keeps_them(tmp_path):
    folder = write_scans(tmp_path / "scans", "永和H", box=0)
    framed = {c: trace(ink, NEW_FONT_EM) for c, ink in framed_scans(folder, None, 256).items()}
    build_font(None, {}, tmp_path / "learned.otf", family="Scans", drawn=framed)
    assert outlines_from_paper(folder, None, Font(tmp_path / "learned.otf")) == framed
    assert np.isclose(bounds_of(framed["H"]).width, 1000, atol=10)
