import os
import shutil

import numpy as np
import pytest
from glyphforge_builtin.datasets import folder
from glyphforge_builtin.datasets.folder import FolderDataset
from tiny import WORDS, write_words

from glyphforge import Frame
from glyphforge.reading import cache
from glyphforge.reading.datasets import stored_images as scans

WORD = Frame("word", 32)


@pytest.fixture
def words(tmp_path, monkeypatch):
    monkeypatch.setenv("GLYPHFORGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(scans, "FEWEST_CACHED", 1)
    root = write_words(tmp_path / "words", WORDS[:2])
    (root / "scan-2.png").write_bytes(b"junk")
    return root


@pytest.fixture
def load(words, monkeypatch):
    """Gives the folder's images, and how many files that decoded."""
    read, decoded = folder.FolderImages.read, []
    monkeypatch.setattr(folder.FolderImages, "read", lambda *a: decoded.append(a) or read(*a))

    def call(frame=WORD):
        decoded.clear()
        return FolderDataset(path=words).build().load(frame), len(decoded)

    return call


def cache_files(words):
    return list((words.parent / "cache").rglob("*.*"))


def same(first, second):
    labels = [(each.texts, each.styles, each.skipped) for each in (first, second)]
    return labels[0] == labels[1] and all(map(np.array_equal, first.inks, second.inks))


def test_the_next_run_decodes_nothing_and_gets_the_same(load):
    (first, decoded), (second, again) = load(), load()
    assert (decoded, again, len(first), list(second.skipped)) == (12, 0, 11, ["scan-2.png"])
    assert same(first, second)
    assert load(Frame("word", 48))[1] == 12


@pytest.mark.parametrize("change", ["image", "label", "writer", "removal", "code"])
def test_any_change_replaces_what_was_cached(load, words, monkeypatch, change):
    before, _ = load()
    table, image = words / "labels.tsv", words / "scan-1.png"
    if change == "image":
        status = image.stat()
        shutil.copyfile(words / "scan-9.png", image)
        os.utime(image, ns=(status.st_atime_ns, status.st_mtime_ns))
    elif change == "removal":
        image.unlink()
    elif change == "code":
        monkeypatch.setattr(folder.FolderImages, "code", "another")
    else:
        old, new = (WORDS[0], WORDS[2]) if change == "label" else ("amal", "amin")
        table.write_text(table.read_text("utf-8").replace(old, new), "utf-8")
    after, decoded = load()
    assert decoded >= 11
    assert same(before, after) == (change == "code")
    assert len(cache_files(words)) == 1


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], flipped])
def test_a_damaged_cache_is_made_again(load, words, damage):
    before, _ = load()
    (file,) = cache_files(words)
    file.write_bytes(damage(file.read_bytes()))
    after, decoded = load()
    assert (same(before, after), decoded, load()[1]) == (True, 12, 0)


def test_an_unwritable_cache_is_no_error(load, words):
    (words.parent / "cache").write_text("a file where the folder should be")
    assert [load()[1], load()[1]] == [12, 12]


def test_the_cache_drops_its_oldest_to_stay_under_its_limit(load, words, monkeypatch):
    load()
    (oldest,) = cache_files(words)
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 2.5 * oldest.stat().st_size)
    os.utime(oldest, (0, 0))
    for language in ("ar", "fa"):
        load(Frame("word", 32, language))
    assert len(cache_files(words)) == 2
    assert not oldest.exists()
