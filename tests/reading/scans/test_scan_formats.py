"""Scans as phones, scanners and line extractors save them."""

import shutil

import numpy as np
import pytest
from glyphforge_builtin.datasets.folder import FolderDataset
from glyphforge_builtin.datasets.pairs import PairsDataset
from PIL import Image, ImageDraw
from places import FIXTURES
from scipy import ndimage
from tiny import WORDS, drawn

import glyphforge
from glyphforge import Frame
from glyphforge.reading.datasets.image_folder import FolderImages
from glyphforge.reading.labels.folder import scan_folder
from glyphforge.reading.scans.image_files import read_ink

CORNER = np.zeros((64, 96), np.uint8)
CORNER[16:48, 16:24] = CORNER[40:48, 16:72] = 255
PAGES = [CORNER, CORNER[::-1], CORNER[:, ::-1]]


def picture(ink):
    return Image.fromarray(255 - ink)


def read_all(folder):
    opened = FolderDataset(path=str(folder)).build()
    return {opened.name(entry): opened.read(entry) for entry in opened.entries}


def is_like(ink, truth):
    return ink.shape == truth.shape and np.abs(ink.astype(int) - truth).mean() < 6


@pytest.mark.parametrize("name", ["a.avif", "a.jfif", "a.jp2", "a.PDF"])
def test_more_kinds_of_file_are_read(tmp_path, name):
    picture(CORNER).save(tmp_path / name, quality=95, resolution=300)
    assert is_like(read_all(tmp_path)[name], CORNER)


@pytest.mark.parametrize("name", ["a.HEIC", "a.jpg"])
def test_a_phones_heic_is_read_upright(tmp_path, name):
    shutil.copyfile(FIXTURES / "turned-corner.heic", tmp_path / name)
    assert is_like(read_all(tmp_path)[name], CORNER)


@pytest.mark.parametrize("name", ["a.tif", "a.pdf"])
def test_every_page_is_an_image_that_can_be_labelled(tmp_path, name):
    first, *later = map(picture, PAGES)
    first.save(tmp_path / name, save_all=True, append_images=later)
    inks = read_all(tmp_path)
    assert list(inks) == [name, f"{name}#2", f"{name}#3"]
    assert all(map(is_like, inks.values(), PAGES))

    (tmp_path / "a.gt.txt").write_text("一\n二\n三\n", encoding="utf-8")
    assert [entry.text for entry in scan_folder(tmp_path).entries] == list("一二三")
    (tmp_path / "a.gt.txt").unlink()
    (tmp_path / "labels.tsv").write_text(f"a\t一\n{name}#3\t三\n", encoding="utf-8")
    folder = scan_folder(tmp_path)
    assert [(entry.page, entry.text) for entry in folder.entries] == [(0, "一"), (2, "三")]
    assert [skipped for skipped, _ in folder.skipped] == [f"{name}#2"]


def test_a_tiffs_thumbnail_is_no_page(tmp_path):
    thumbnail = picture(CORNER[::4, ::4])
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    picture(CORNER).save(tmp_path / "a.tif", save_all=True, append_images=[thumbnail])
    assert list(read_all(tmp_path)) == ["a.tif"]


def test_whatever_is_left_out_is_named_without_a_local_path(tmp_path):
    from matplotlib.figure import Figure

    root = tmp_path / "scans"
    root.mkdir()
    picture(CORNER).save(root / "good.png")
    (paper := Figure()).text(0.5, 0.5, "A paper")
    paper.savefig(root / "paper.pdf")
    for name in ("cut.pdf", "cut.heic", "cut.tif", "raw.cr2", "notes.docx"):
        (root / name).write_bytes(b"junk")
    found = glyphforge.inspect(root)
    assert (found.images, found.name, len(found.skipped)) == (1, "the folder scans", 6)
    assert "typeset" in found.skipped["paper.pdf"]
    assert str(tmp_path) not in str(found.skipped)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize(
    ("paper", "pen", "fill"), [(210, 40, 0), (255, 0, 0), (190, 40, 255)], ids=str
)
def test_the_fill_outside_a_lines_polygon_is_not_ink(tmp_path, paper, pen, fill, suffix):
    line = drawn([" ".join(WORDS)], Frame("word", 64), "bundled:noto-naskh-arabic").inks[0]
    line = np.pad(line, ((16, 16), (0, 0)))
    height, width = line.shape
    xs = range(0, width + 40, 40)
    top = [(x, 12 * (n % 2)) for n, x in enumerate(xs)]
    polygon = Image.new("1", (width, height))
    ImageDraw.Draw(polygon).polygon(top + [(x, height - y) for x, y in reversed(top)], fill=1)
    grey = np.where(polygon, paper - (paper - pen) * (line / 255), fill).astype(np.uint8)
    Image.fromarray(grey).save(tmp_path / f"a{suffix}", quality=90)
    ink = read_ink(tmp_path / f"a{suffix}")
    assert ink[~ndimage.binary_dilation(line > 0, iterations=2)].max() < 50
    assert ink[line == 255].mean() > 200


def test_a_very_short_line_follows_the_masks_of_its_folder(tmp_path):
    for name, text in {"a": " ".join(WORDS), "b": " ".join(WORDS[::-1]), "c": "و"}.items():
        line = np.pad(drawn([text], Frame("word", 64), "bundled:noto-naskh-arabic").inks[0], 16)
        grey = 255 - line
        grey[:6], grey[-6:] = 0, 0
        grey[:14, np.arange(grey.shape[1]) // 90 % 2 == 1] = 0  # the short line has level edges
        Image.fromarray(grey).save(tmp_path / f"{name}.png")
    folder = FolderImages(tmp_path, None)
    assert np.array_equal(folder.read(folder.entries[-1]), line)


def bold(characters):
    inks = drawn(characters, Frame("character", 128), "bundled:noto-sans-sc").inks
    heavy = (Image.fromarray(255 * (ndimage.grey_dilation(i, 9) > 127).astype("u1")) for i in inks)
    return {c: np.asarray(i.crop(i.getbbox())) for c, i in zip(characters, heavy, strict=True)}


@pytest.mark.parametrize("white_on_black", [False, True])
def test_bold_glyphs_without_margins_follow_their_folder(tmp_path, white_on_black):
    glyphs = bold("一口回国田目人大小永九天")
    for text, ink in glyphs.items():
        picture(255 - ink if white_on_black else ink).save(tmp_path / f"{text}.png")
    inks = read_all(tmp_path)
    assert [text for text in glyphs if not np.array_equal(inks[f"{text}.png"], glyphs[text])] == []


def test_scans_with_margins_may_mix_both_ways_round(tmp_path):
    glyphs = {text: np.pad(ink, 12) for text, ink in bold("一口回国田目人大小永九天").items()}
    for number, (text, ink) in enumerate(glyphs.items()):
        picture(255 - ink if number % 3 == 2 else ink).save(tmp_path / f"{text}.png")
    inks = read_all(tmp_path)
    assert [text for text in glyphs if not np.array_equal(inks[f"{text}.png"], glyphs[text])] == []


@pytest.mark.parametrize("size", [64, 52])
def test_unlabelled_pairs_of_one_character_share_a_label(tmp_path, size):
    frame, characters = Frame("character", size), "己已永和"
    sources = drawn(characters, frame, "bundled:noto-sans-sc").inks
    for font, ink_share in enumerate((1, 0.8)):
        for number, target in enumerate(drawn(characters, frame).inks):
            pair = np.hstack([(target * ink_share).astype(np.uint8), sources[number]])
            picture(pair).convert("RGB").save(tmp_path / f"{font}_{4 * font + number:04d}.jpg")
    left, right = (
        PairsDataset(path=str(tmp_path), half=half).build().load(frame).texts
        for half in ("left", "right")
    )
    assert left == right == left[:4] * 2
    assert len(set(left)) == 4
