import io
import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from photos import compared
from PIL import ExifTags, Image
from simulated_photos import Camera, photograph, printed, write_on, written
from tiny import HANZI

import glyphforge
from glyphforge.apps.fonts.sheets.order import earliest_first
from glyphforge.apps.fonts.sheets.photos import read_picture, read_sheets
from glyphforge.reading.fonts.font import Font

TEXT = HANZI[:12] + "国，Hgx."
EMPTY, CROSSING = TEXT[1], {TEXT[0]: (0.42, 0), TEXT[9]: (-0.2, -0.25)}
TINY = {
    "generator.channels": 4,
    "generator.flow_channels": 4,
    "discriminators.main.channels": 4,
    "data.source.charset": "",
    "metrics": {},
    "training.batch_size": 2,
}


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    """A filled-in page. One glyph reaches into the empty box beside it, and one into its label."""
    folder = tmp_path_factory.mktemp("sheet")
    (folder / "text.txt").write_text(TEXT, encoding="utf-8")
    cells = glyphforge.template(folder / "sheets.pdf", text_file=folder / "text.txt")
    page, truth = printed(folder / "sheets.pdf", 1), {}
    fonts = Font("bundled:kai"), Font("bundled:noto-sans-sc")
    for cell in cells:
        if cell.text != EMPTY:
            shift = CROSSING.get(cell.text, (0, 0))
            truth[cell.text] = written(fonts[cell.text.isascii()], cell, page.size, 0.9, shift)
            write_on(page, cell, truth[cell.text], "blue")
    return SimpleNamespace(pdf=folder / "sheets.pdf", cells=cells, page=page, truth=truth)


@pytest.fixture(scope="module")
def photo(sheet):
    camera = Camera(side=1600, tilt=22, turn=195, curl=8, shade=0.5, quality=65)
    return photograph(sheet.page, camera, np.random.default_rng(0))


def assert_as_written(glyphs, sheet, least=0.7):
    result = compared(glyphs, sheet.truth)
    assert result["wrong"] == result["missed"] == []
    assert min(result["ious"].values()) > least


def test_a_bad_photo_gives_each_glyph_whole_and_nothing_else(sheet, photo):
    (shot,) = read_picture(Image.open(io.BytesIO(photo)).convert("L"))
    assert_as_written(shot.cut.glyphs, sheet)


def test_a_mirrored_black_and_white_scan_loses_its_black_rules(sheet, tmp_path):
    scan = sheet.page.convert("L").rotate(91, Image.Resampling.BILINEAR, True, fillcolor=255)
    scan = scan.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    scan.point(lambda grey: 255 * (grey > 200)).convert("1").save(tmp_path / "scan.pdf")
    assert_as_written(read_sheets(tmp_path / "scan.pdf").glyphs, sheet, 0.6)


def test_a_folder_as_it_comes(cli, sheet, photo, tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    (folder / "IMG_9.jpg").write_bytes(photo)
    later = sheet.page.copy()
    later.paste((255, 255, 255), (620, 580, 790, 752))  # the third glyph, painted out
    later.paste((90, 60, 50), (0, 950, 400, 1100))  # a finger on the ninth
    later.paste((255, 255, 255), (1600, 2430, 2100, 2970))  # a torn corner
    later.reduce(2).save(folder / "IMG_10.jpg")
    sheet.page.crop((0, 0, 2100, 1500)).reduce(2).save(folder / "half.jpg")
    (folder / "broken.jpg").write_bytes(photo[:200])
    (folder / "notes.docx").write_text("notes")
    Image.new("L", (64, 64)).save(folder / "猫.png")
    shutil.copy(sheet.pdf, folder)
    for file in folder.glob("IMG*"):
        os.utime(file, (1000, 1000))

    found = glyphforge.inspect(folder, sheet=tmp_path / "cut.png")
    assert found.pages == [(1, "IMG_10.jpg")]
    assert found.empty == sorted(TEXT[1:3])
    assert found.images == len(TEXT) - 2  # The covered box comes from the earlier photo.
    assert "Photograph the page again" in found.skipped["half.jpg"]
    assert {"broken.jpg", "notes.docx", "猫.png", "sheets.pdf"} < found.skipped.keys()
    assert Image.open(found.sheet).size == (2048, 256)
    assert "IMG_10.jpg" in cli("inspect", folder, "--sheet", tmp_path / "again.png")[1]


def test_a_thumbnail_is_named_and_gives_no_glyph(sheet, tmp_path):
    sheet.page.resize((364, 515), Image.Resampling.LANCZOS).save(tmp_path / "small.png")
    sheets = read_sheets(tmp_path)
    assert not sheets.glyphs
    assert "camera's own file" in sheets.skipped["small.png"]


def test_a_box_under_a_finger_is_named_and_gives_no_glyph(sheet, tmp_path):
    page = sheet.page.copy()
    page.paste((190, 140, 120), (0, 600, 260, 720))  # between two marks
    pages = [Image.new("L", (400, 400), 255), page.convert("L").reduce(2)]
    pages[0].save(tmp_path / "scans.tif", save_all=True, append_images=pages[1:])
    sheets = read_sheets(tmp_path / "scans.tif")
    assert sheets.glyphs.keys() == sheet.truth.keys() - {TEXT[0]}
    assert "covered or cut off in scans.tif#2" in sheets.skipped[TEXT[0]]


def test_later_means_capture_time_then_file_time_then_name(tmp_path):
    def picture(name, saved, taken=None):
        exif = Image.Exif()
        if taken:
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        Image.new("L", (8, 8)).save(tmp_path / name, exif=exif)
        os.utime(tmp_path / name, (saved, saved))
        return tmp_path / name

    for first, second in [
        (picture("z.jpg", 900, "2026:01:01 10:00:00"), picture("a.jpg", 5, "2026:01:01 10:00:01")),
        (picture("page2.jpg", 100), picture("page1.jpg", 200)),
        (picture("IMG_9.jpg", 100.5), picture("IMG_10.jpg", 100.1)),
        (picture("one.jpg", 100), picture("one again.jpg", 100)),
        (picture("unset.jpg", 100, "0000:00:00 00:00:00"), picture("b.jpg", 200)),
    ]:
        assert earliest_first([first, second]) == earliest_first([second, first]) == [first, second]


def test_a_font_stays_the_same_font_when_its_page_is_taken_again(sheet, photo, tmp_path):
    folder, text = tmp_path / "photos", tmp_path / "text.txt"
    folder.mkdir()
    text.write_text(EMPTY, encoding="utf-8")
    (folder / "1.jpg").write_bytes(photo)
    options = {"text_file": text, "steps": 1, "settings": TINY}
    first = glyphforge.complete(folder, tmp_path / "Hand.ttf", **options)
    assert [verdict.character for verdict in first.generated] == [EMPTY]
    font = TTFont(first.font)
    glyph = {chr(code): font["glyf"][name] for code, name in font.getBestCmap().items()}
    assert abs(glyph["H"].yMin) < 5
    assert glyph["g"].yMin < -100
    assert glyph["，"].xMax < 500

    before = font.getTableData("glyf")
    again = glyphforge.complete(folder, first.font)
    assert TTFont(again.font).getTableData("glyf") == before

    sheet.page.reduce(2).save(folder / "2.jpg")
    retaken = TTFont(glyphforge.complete(folder, first.font).font)
    now = retaken["glyf"][retaken.getBestCmap()[ord("国")]]
    assert now.coordinates != glyph["国"].coordinates
    assert now.yMax == pytest.approx(glyph["国"].yMax, abs=8)
