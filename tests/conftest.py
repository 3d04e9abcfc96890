import gc
import os
import subprocess
import sys

import pytest
import torch
from tiny import HANZI, WORDS, tiny_run, write_folder, write_words

torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLYPHFORGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module", autouse=True)
def quick_collections():
    """Every run collects garbage, which would otherwise walk all that earlier tests imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def glyph_folder(tmp_path_factory):
    """Two dozen Kai glyphs, labelled by their file names."""
    return write_folder(tmp_path_factory.mktemp("glyphs"), HANZI)


@pytest.fixture(scope="session")
def word_folder(tmp_path_factory):
    return write_words(tmp_path_factory.mktemp("words"), WORDS)


@pytest.fixture(scope="session")
def glyph_run(tmp_path_factory, glyph_folder):
    """A finished tiny StrokeGAN run. Tests must not change it."""
    return tiny_run(tmp_path_factory.mktemp("run"), glyph_folder).folder


@pytest.fixture
def cli(monkeypatch, capsys):
    """Call the command line in this process. Gives the status, standard output and error."""
    from glyphforge.cli import main
    from glyphforge.support.console import log

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["glyphforge", *map(str, arguments)])
        monkeypatch.setattr(log, "propagate", True)
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        log.setLevel(0)
        return (stop.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def spawn():
    """Start the command line as a process of its own, on one thread."""
    started = []

    def start(*arguments, python=("-m", "glyphforge"), **environment):
        started.append(
            subprocess.Popen(
                [sys.executable, *python, *map(str, arguments)],
                env=os.environ | {"OMP_NUM_THREADS": "1"} | environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
