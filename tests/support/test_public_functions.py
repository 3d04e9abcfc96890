"""The Python functions inside somebody else's process."""

import logging
import platform
import sys

import pytest
import torch
from tiny import TINY, tiny_arguments, tiny_run

import glyphforge

SETTINGS = {
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "autocast": lambda: torch.autocast("cpu", torch.float16),
    "device": lambda: torch.device("meta"),
}


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_callers_torch_settings_change_nothing(glyph_run, glyph_folder, tmp_path, setting):
    state = torch.get_rng_state()
    torch.set_default_dtype(torch.float64)
    try:
        with SETTINGS[setting]():
            tiny_run(tmp_path, glyph_folder)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.get_rng_state().equal(state)
    name = "model.safetensors"
    assert (tmp_path / name).read_bytes() == (glyph_run / name).read_bytes()


def test_a_tilde_is_the_home_folder(glyph_folder, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    (tmp_path / "text.txt").write_text("永", encoding="utf-8")
    glyphforge.init("strokegan", "~/mine.toml")
    glyphforge.run("~/mine.toml", target=glyph_folder, out="~/run", settings=TINY)
    assert glyphforge.generate("~/run", "~/out", text_file="~/text.txt").written == 1
    assert glyphforge.compare(["~/run"])[0].step == 4
    assert glyphforge.inspect("~/out", sheet="~/sheet.png").images == 1
    assert not list(work.iterdir())


def test_level_info_shows_messages_once(glyph_run, glyph_folder, capsys, monkeypatch):
    log = logging.getLogger("glyphforge")
    monkeypatch.setattr(logging.root, "handlers", [])
    log.setLevel(logging.INFO)
    try:
        tiny_run(glyph_run, glyph_folder)
        logging.root.handlers.append(logging.StreamHandler(sys.stderr))
        tiny_run(glyph_run, glyph_folder)
    finally:
        log.setLevel(logging.NOTSET)
    assert capsys.readouterr().err.count("is finished") == 2


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_freed_memory_goes_back_to_the_system_afterwards(glyph_folder, tmp_path):
    def resident():
        with open("/proc/self/statm") as file:  # noqa: PTH123
            return int(file.read().split()[1]) * 4096

    tiny_run(tmp_path, glyph_folder)
    before = resident()
    torch.ones(2**27)
    assert resident() - before < 2**27


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_too_little_memory_gets_one_line(spawn, glyph_folder, tmp_path):
    code = (
        "import resource, torch; from glyphforge.cli import main;"
        "used = int(open('/proc/self/statm').read().split()[0]) * 4096;"
        "resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2); main()"
    )
    large = {"training.batch_size": 4096, "data.size": 256}
    process = spawn(
        *tiny_arguments(tmp_path, glyph_folder, large), "--device", "cpu", python=("-c", code)
    )
    errors = process.communicate()[1]
    assert "Traceback" not in errors
    assert "not enough memory" in errors.splitlines()[-1]
    assert tiny_run(tmp_path, glyph_folder).steps == 4


@pytest.mark.parametrize("command", ["evaluate", "reading-test", "run"])
def test_a_huge_seed_gets_one_line(cli, glyph_run, tmp_path, command):
    out = () if command == "evaluate" else ("--out", tmp_path)
    status, _, errors = cli(
        command, "strokegan" if command == "run" else glyph_run, *out, "--seed", 10**30
    )
    assert (status, errors.count("\n")) == (1, 1)
    assert "seed" in errors
