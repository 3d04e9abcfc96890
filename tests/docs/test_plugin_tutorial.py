"""The plugin tutorial, followed as a reader would: its files are saved and its commands are run."""

import json
import re
import runpy
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
from places import ROOT
from safetensors.torch import load_file

import glyphforge

PAGE = (ROOT / "docs" / "guides" / "plugins.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(python|toml|sh)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
EXAMPLE = "# plugins/example/"


def install():
    """What `pip install -e .` leaves for importlib to find."""
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    (record := Path(f"{project['name'].replace('-', '_')}-0.dist-info")).mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    points = (
        f"{name} = {module}" for name, module in project["entry-points"]["glyphforge"].items()
    )
    (record / "entry_points.txt").write_text("\n".join(["[glyphforge]", *points]))
    glyphforge.plugins.cache_clear()


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    glyphforge.plugins.cache_clear()
    for name in [name for name in sys.modules if name.startswith("glyphforge_demo")]:
        del sys.modules[name]


def test_every_step_works_in_order(empty_folder, cli):
    printed, tests_run = {}, 0
    for language, code in BLOCKS:
        if language != "sh" and not code.startswith(EXAMPLE):
            file = Path(code.splitlines()[0].removeprefix("# "))
            file.parent.mkdir(exist_ok=True)
            file.write_text(code, encoding="utf-8")
        for program, *arguments in map(shlex.split, code.splitlines() if language == "sh" else ()):
            if program == "pip":
                install()
            elif program == "pytest":
                for name, test in runpy.run_path(arguments[0]).items():
                    if name.startswith("test_"):
                        test()
                        tests_run += 1
            else:
                status, printed[" ".join(arguments[:2])], messages = cli(*arguments)
                assert (program, status) == ("glyphforge", 0), messages
    assert tests_run == 2
    assert "glyphforge-demo" in printed["plugins"]
    assert "the archive kai.npz" in printed["inspect kai.npz"]
    assert load_file("runs/demo/checkpoint.safetensors")["losses.recover.own_undo.weight"].any()
    assert json.loads(Path("runs/demo/evaluation.json").read_bytes())["real"]["ink"] == 1
    assert "".join(json.loads(Path("glyphs/labels.json").read_bytes()).values()) == "永和九年"


def test_the_blocks_of_the_example_package_are_its_code():
    shown = [(language, code) for language, code in BLOCKS if code.startswith(EXAMPLE)]
    assert len(shown) == 4
    for language, code in shown:
        name, _, body = code.partition("\n")
        whole = (ROOT / name.removeprefix("# ")).read_text(encoding="utf-8")
        if language == "python":
            assert body == whole
        else:
            assert set(body.splitlines()) <= set(whole.splitlines())
