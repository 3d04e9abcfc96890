"""Which files count as a folder's data."""

import pytest

from glyphforge.reading.listing import data_files
from glyphforge.support.textfiles import read_text


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listed(root):
    return [file.relative_to(root).as_posix() for file in data_files(root)]


@pytest.mark.parametrize(
    "mark", ["checkpoint.safetensors", "model.safetensors", "local-paths.json"]
)
def test_a_runs_files_and_hidden_files_are_not_data(tmp_path, mark):
    touch(tmp_path, "b.png", "a/c.png", ".git/d.png", "a/.e.png", "__MACOSX/b.png")
    touch(tmp_path, f"run/{mark}", "run/samples/1.png", f"runs/x/{mark}", "runs/x/2.png")
    assert listed(tmp_path) == ["a/c.png", "b.png"]


def test_linked_folders_are_listed_once_and_loops_end(tmp_path):
    touch(tmp_path, "data/real/1.png", "elsewhere/2.png", "unrelated/3.png")
    data = tmp_path / "data"
    links = {"alias": "real", "far": "../elsewhere", "up": "..", "real/back": "..", "self": "self"}
    for name, target in links.items():
        (data / name).symlink_to(target, target_is_directory=True)
    (tmp_path / "elsewhere/again").symlink_to(data, target_is_directory=True)
    assert listed(data) == ["far/2.png", "real/1.png", "self"]


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_outranks_the_encoding_option(tmp_path, saved_as):
    (tmp_path / "text").write_bytes("\ufeff永和".encode(saved_as))
    assert read_text(tmp_path / "text", "gbk") == "永和"
