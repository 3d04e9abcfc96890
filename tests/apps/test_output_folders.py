"""`generate` and `segment` leave a folder that is whole, or plainly unfinished and continued."""

import csv
import errno
import io
import shutil
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from PIL import Image
from places import FIXTURES
from tiny import HANZI, WORDS, drawn

import glyphforge
from glyphforge import Frame
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.output_folder import NOTICE, output_folder
from glyphforge.support.spreadsheets import spreadsheet_tsv

REQUEST = {"text": "永\U0001f600和永", "count": 3, "format": "gt-txt"}


def contents(folder):
    return {f.relative_to(folder): f.is_file() and f.read_bytes() for f in folder.rglob("*")}


@contextmanager
def disk_full(method, after):
    """The call of `Path.method` that follows `after` others fails."""
    real, calls = getattr(Path, method), count()

    def failing(*arguments):
        if next(calls) == after:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, method, failing)
        with pytest.raises(GlyphforgeError, match=r"No space left.*same command continues"):
            yield


@pytest.fixture
def scans(tmp_path):
    (folder := tmp_path / "scans").mkdir()
    inks = drawn(WORDS, Frame("word", 96), "bundled:noto-naskh-arabic").inks
    for number, (word, ink) in enumerate(zip(WORDS, inks, strict=True)):
        Image.fromarray(255 - ink).save(folder / f"{number}.png")
        (folder / f"{number}.gt.txt").write_text(word, encoding="utf-8")
    (folder / "=1+1.png").write_bytes(b"junk")
    (folder / "=1+1.gt.txt").write_text("قلم", encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("method", "after"),
    [("write_bytes", 0), ("write_bytes", 3), ("write_bytes", 7), ("replace", 4), ("replace", 14)],
)
def test_generate_continues_to_the_same_files(glyph_run, tmp_path, method, after):
    whole, out = glyphforge.generate(glyph_run, tmp_path / "whole", **REQUEST), tmp_path / "out"
    with disk_full(method, after):
        glyphforge.generate(glyph_run, out, **REQUEST)
    with pytest.raises(GlyphforgeError, match="is unfinished"):
        glyphforge.inspect(out)
    # Either nothing can be read yet, or some label still lacks its image.
    shown = len(list(out.glob("*.png")))
    assert shown == 0 or shown < len(list(out.glob("*.gt.txt")))
    made = {file.name: file.stat().st_mtime_ns for file in out.rglob("*.png")}

    continued = glyphforge.generate(glyph_run, out, **REQUEST)
    assert (continued.written, continued.missed) == (9, whole.missed)
    assert contents(out) == contents(whole.folder)
    assert len(contents(out)) == 19
    assert made == {name: (out / name).stat().st_mtime_ns for name in made}


def test_restyling_continues_past_a_damaged_image(glyph_run, glyph_folder, tmp_path):
    given = shutil.copytree(glyph_folder, tmp_path / "given")
    (given / "README.md").touch()
    request, out = {"images": given, "count": 2, "format": "paddleocr"}, tmp_path / "out"
    with disk_full("write_bytes", 9):
        glyphforge.generate(glyph_run, out, **request)
    next(out.rglob("0000005.png")).write_bytes(b"")
    assert not glyphforge.generate(glyph_run, out, **request).missed
    whole = glyphforge.generate(glyph_run, tmp_path / "whole", **request)
    assert contents(out) == contents(whole.folder)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"text": "永"}, "text"),
        ({"seed": 1}, "--seed"),
        ({"count": 2}, "--count"),
        ({"format": "paddleocr"}, "--format"),
        ({"source": "bundled:kai"}, "source"),
        ({"run": FIXTURES / "format-1/warp.safetensors"}, "model"),
    ],
)
def test_another_command_is_refused_and_changes_nothing(glyph_run, tmp_path, change, named):
    request = {"run": glyph_run, "out": tmp_path, **REQUEST}
    with disk_full("write_bytes", 4):
        glyphforge.generate(**request)
    before = contents(tmp_path)
    with pytest.raises(GlyphforgeError, match=f"begun with something else .*{named}"):
        glyphforge.generate(**request | change)
    assert contents(tmp_path) == before


def test_a_second_command_is_refused_while_the_first_runs(glyph_run, scans, tmp_path):
    with output_folder(out := tmp_path / "new/out", "generate"):
        with pytest.raises(GlyphforgeError, match="Another command is writing"):
            glyphforge.generate(glyph_run, out, text="永")
        with pytest.raises(GlyphforgeError, match="Another command is writing"):
            glyphforge.segment(scans, out)
    assert not out.parent.exists()


def test_a_killed_command_shows_only_a_notice_and_does_not_block(glyph_run, tmp_path, spawn):
    out = tmp_path / "out"
    process = spawn("generate", glyph_run, "--text", HANZI, "--count", 40, "--out", out)
    while not any(out.glob("*/0000010.png")):
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.002)
    process.kill()
    process.wait()
    assert [file.name for file in out.glob("[!.]*")] == [NOTICE]
    for folder in (out, tmp_path / "whole"):
        glyphforge.generate(glyph_run, folder, text=HANZI, count=40)
    assert contents(out) == contents(tmp_path / "whole")


def test_segment_continues_only_on_the_same_scans(scans, tmp_path):
    whole, out = glyphforge.segment(scans, tmp_path / "whole"), scans / "ligatures"
    with disk_full("write_bytes", 5):
        glyphforge.segment(scans, out)
    assert "unfinished" in glyphforge.inspect(scans).skipped["ligatures/"]
    original = (scans / "0.png").read_bytes()
    shutil.copyfile(scans / "1.png", scans / "0.png")
    with pytest.raises(GlyphforgeError, match=r"something else \(scans\)"):
        glyphforge.segment(scans, out)
    (scans / "0.png").write_bytes(original)
    assert glyphforge.segment(scans, out) == whole
    assert contents(out) == contents(tmp_path / "whole")
    table = (out / "set-aside.tsv").read_text(encoding="utf-8")
    assert "\n'=1+1.png\tit is not a readable image" in table
    assert str(tmp_path) not in table


@pytest.mark.parametrize("delimiter", "\t,;")
def test_no_cell_is_a_formula_however_a_spreadsheet_splits_the_row(delimiter):
    cells = ['=HYPERLINK("x")', "+1", "-1", "@A1", " =1", "a,=1", "a;=1", "a\n=1", '"=1']
    table = spreadsheet_tsv([[cell, cell] for cell in cells] + [["a-1.png", "x=1"]])
    read = [cell for row in csv.reader(io.StringIO(table), delimiter=delimiter) for cell in row]
    assert not [cell for cell in read if cell.lstrip().startswith(tuple("=+-@"))]
    assert table.endswith("a-1.png\tx=1\r\n")
