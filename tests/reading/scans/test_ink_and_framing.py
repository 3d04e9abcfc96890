import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from glyphforge.reading.scans.framing import crop_to_ink, frame_glyphs, frame_word, scale_to_height
from glyphforge.reading.scans.image_files import read_ink
from glyphforge.support.errors import GlyphforgeError


def box_glyph(side, pen=4):
    ink = np.full((side, side), 255, np.uint8)
    ink[pen:-pen, pen:-pen] = 0
    return ink


def placed(ink, top, left, height, width):
    canvas = np.zeros((height, width), np.uint8)
    canvas[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
    return canvas


def doubled(ink):
    return ink.repeat(2, axis=0).repeat(2, axis=1)


def extent(ink):
    return tuple(int(np.ptp(axis)) + 1 for axis in np.nonzero(ink > 127))


INK = placed(box_glyph(24), 8, 16, 48, 64)
PAGE = Image.fromarray(255 - INK)


def on_transparent(colour):
    image = Image.new("RGBA", PAGE.size, colour)
    image.putalpha(Image.fromarray(INK))
    return image


def on_shaded_paper():
    paper = np.linspace(150, 210, 64) + np.random.default_rng(0).normal(0, 2, INK.shape)
    return Image.fromarray(np.where(INK, 40, paper).astype(np.uint8))


@pytest.mark.parametrize(
    "image",
    [
        PAGE.convert("1"),
        PAGE.convert("P"),
        PAGE.convert("RGB"),
        PAGE.convert("RGBA"),
        Image.fromarray((255 - INK).astype(np.uint16) * 250 + 1000),
        ImageOps.invert(PAGE),
        on_transparent("black"),
        on_transparent("white"),
        on_shaded_paper(),
    ],
)
def test_kinds_of_image_give_about_the_same_ink(tmp_path, image):
    image.save(tmp_path / "永 1.png")
    ink = read_ink(tmp_path / "永 1.png")
    assert ink.dtype == np.uint8
    assert ink[INK == 0].mean() < 0.5
    assert ink[INK == 255].mean() > 235


def test_jpeg_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    PAGE.rotate(90, expand=True).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert np.array_equal(read_ink(tmp_path / "a.jpg") > 127, INK > 127)


@pytest.mark.parametrize(
    "ink",
    [
        placed(np.arange(256, dtype=np.uint8).reshape(16, 16), 8, 8, 32, 32),
        INK // 2,
        placed(box_glyph(30, pen=12), 1, 1, 32, 32),
        np.zeros((8, 8), np.uint8),
    ],
    ids=["greys", "faint", "bold", "blank"],
)
def test_white_paper_reads_back_exactly(tmp_path, ink):
    Image.fromarray(255 - ink).save(tmp_path / "a.png")
    assert np.array_equal(read_ink(tmp_path / "a.png"), ink)


def test_bad_images_are_named(tmp_path):
    path = tmp_path / "cut.png"
    on_shaded_paper().save(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(GlyphforgeError, match=r"cut\.png is not a readable image"):
        read_ink(path)


@pytest.mark.parametrize("side", [7_000, 100_000])
def test_a_huge_image_is_refused_by_its_header(tmp_path, side):
    (tmp_path / "huge.pgm").write_bytes(f"P5 {side} {side} 255\n".encode())
    with pytest.raises(GlyphforgeError, match=r"huge\.pgm is over the limit"):
        read_ink(tmp_path / "huge.pgm")


def test_framed_glyphs_keep_their_place():
    inks = [
        placed(box_glyph(54), 5, 5, 64, 64),
        placed(box_glyph(50), 6, 8, 64, 64),
        placed(box_glyph(12), 48, 4, 64, 64),
        np.zeros((64, 64), np.uint8),
    ]
    assert np.array_equal(frame_glyphs(inks, 64), inks)
    mixed = frame_glyphs([doubled(inks[0]), inks[1], doubled(inks[2])], 64)
    assert np.array_equal(mixed > 127, np.array(inks[:3]) > 127)


SIDES = (60, 58, 56, 30)
TIGHT = [box_glyph(side) for side in SIDES]
LOOSE = [placed(ink, 5 + 9 * i, 70 - 20 * i, 110 + 7 * i, 140) for i, ink in enumerate(TIGHT)]


@pytest.mark.parametrize(
    "inks",
    [
        TIGHT,
        LOOSE,
        [placed(ink, 4, 50, 128, 128) for ink in TIGHT],
        LOOSE + [doubled(ink) for ink in LOOSE],
        TIGHT + [doubled(doubled(ink)) for ink in TIGHT],
    ],
    ids=["tight", "loose", "off-centre squares", "two resolutions", "tight at two resolutions"],
)
def test_glyphs_are_centred_and_keep_their_relative_sizes(inks):
    for glyph, side in zip(frame_glyphs(inks, 64), SIDES * 2, strict=False):
        assert extent(glyph) == pytest.approx([side * 55 / 60] * 2, rel=0.08)
        assert np.mean(np.nonzero(glyph > 127), axis=1) == pytest.approx([31.5, 31.5], abs=1)


def word():
    """An alef, then a tooth on a baseline with a dot under it."""
    ink = np.zeros((40, 80), np.uint8)
    ink[:30, 77:] = ink[27:30, :70] = ink[18:30, 67:70] = ink[36:, 30:34] = 255
    return ink


def test_crop_drops_specks_and_form_lines_but_not_dots():
    scan = placed(word(), 30, 40, 100, 240)
    scan[96:98] = scan[:, 1] = 120
    scan[10:13, 220:223] = scan[25, 30] = 255
    assert np.array_equal(crop_to_ink(scan), word())


@pytest.mark.parametrize("ink", [word(), word()[:30], word()[:30, 77:]])
def test_strokes_on_the_edge_of_a_tight_crop_are_not_form_lines(ink):
    assert np.array_equal(crop_to_ink(ink), ink)


def test_a_dot_far_above_a_small_letter_is_kept_but_dust_there_is_not():
    scan = placed(box_glyph(14, pen=2), 50, 20, 80, 60)
    scan[30:33, 25:28] = 255
    assert crop_to_ink(scan).shape == (34, 14)
    scan[30:33, 25:28] = 70
    assert crop_to_ink(scan).shape == (14, 14)


def test_words_keep_their_aspect():
    scan = placed(word(), 30, 40, 100, 240)
    assert scale_to_height(scan, 20).shape == (20, 40)
    assert extent(frame_word(scan, 64, 64)) == (29, 58)
    assert extent(frame_word(scan, 32, 128)) == (30, 60)
    assert not frame_word(np.zeros((9, 9), np.uint8), 32, 128).any()
