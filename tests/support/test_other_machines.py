"""What other systems and cards do, played by mocks."""

from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from tiny import tiny_run

from glyphforge import GlyphforgeError, benchmark, kernels
from glyphforge.apps.bench import run as bench_run
from glyphforge.kernels import dispatch
from glyphforge.support import devices, files
from glyphforge.training import distributed, loop
from glyphforge.training.summary import describe_kernels

CUDA = torch.device("cuda", 0)


@pytest.fixture
def old_card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    error = RuntimeError("CUDA error: no kernel image is available\nand much advice")
    monkeypatch.setattr(torch, "ones", mock.Mock(side_effect=error))


def test_a_card_that_the_build_cannot_run_is_passed_over_or_refused(old_card, caplog):
    assert devices.choose_device("auto").type == "cpu"
    assert "no kernel image is available. For an older card" in caplog.text
    with pytest.raises(GlyphforgeError, match="cannot run on cuda:0"):
        devices.choose_device("cuda")


def test_a_full_card_is_not_taken_for_an_old_one(old_card):
    torch.ones.side_effect = RuntimeError("CUDA error: out of memory")
    with pytest.raises(GlyphforgeError, match=r"out of memory\. Try again"):
        devices.choose_device("auto")


def test_a_cpu_build_beside_an_nvidia_driver_is_named(tmp_path, glyph_folder, monkeypatch, caplog):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(devices.shutil, "which", lambda name: name == "nvidia-smi")
    tiny_run(tmp_path, glyph_folder, device="cpu")
    assert "This build of PyTorch has no CUDA" in caplog.text
    with pytest.raises(GlyphforgeError, match="get-started"):
        devices.choose_device("cuda")


@pytest.fixture
def no_compiler(monkeypatch):
    probe = pytest.importorskip("glyphforge.kernels.probe")
    error = RuntimeError("Failed to find C compiler.\nPlease specify")
    monkeypatch.setattr(probe, "launch_on", mock.Mock(side_effect=error))
    dispatch.triton_obstacle.cache_clear()
    yield
    dispatch.triton_obstacle.cache_clear()


def test_triton_without_a_compiler_gives_way_to_pytorch(no_compiler, monkeypatch):
    assert kernels.backend(CUDA) == "pytorch"
    trainer = SimpleNamespace(device=CUDA, capture=SimpleNamespace(kernels_launched=set()))
    assert "pytorch, as Triton cannot run here (Failed to find C" in describe_kernels(trainer)
    monkeypatch.setattr(bench_run, "choose_device", lambda name: CUDA)
    with pytest.raises(GlyphforgeError, match="compile needs Triton"):
        benchmark(["mask"], compiled=True)


def test_the_probe_passes_where_triton_runs():
    probe = pytest.importorskip("glyphforge.kernels.probe")
    with kernels.use_interpreter():
        assert probe.launch_on(torch.device("cpu")) is None


def test_an_op_that_mps_lacks_is_named():
    error = NotImplementedError("The operator 'grid_sampler_2d_backward' is not there. Advice.")
    with (
        pytest.raises(GlyphforgeError, match=r"on mps: .*grid_sampler_2d_backward.*--device cpu"),
        devices.refusing_missing_ops(torch.device("mps")),
    ):
        raise error


@pytest.mark.parametrize(
    ("device", "capability", "precision", "last"),
    [
        ("cpu", None, "float32", True),
        ("mps", None, "float32", False),
        ("cuda", (7, 5), "float32", False),
        ("cuda", (8, 0), "float32", True),
        ("cuda", (9, 0), "bf16", True),
    ],
)
def test_the_layout_suits_the_device(device, capability, precision, last, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert (devices.choose_layout(precision, torch.device(device)) == torch.channels_last) == last


@pytest.mark.parametrize(("has_nccl", "fails"), [(True, True), (False, False)])
def test_ranks_take_gloo_without_nccl_and_never_wait_after_an_error(has_nccl, fails, monkeypatch):
    calls = mock.Mock(**{"is_nccl_available.return_value": has_nccl})
    monkeypatch.setattr(distributed, "distributed", calls)
    monkeypatch.setattr(distributed, "os", mock.Mock(environ={"WORLD_SIZE": 2, "LOCAL_RANK": 0}))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(distributed, "choose_device", torch.device)
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
    with suppress(KeyError), distributed.process_group("cuda"):
        if fails:
            raise KeyError
    calls.init_process_group.assert_called_once_with("nccl" if has_nccl else "gloo")
    assert calls.destroy_process_group.called != fails


@pytest.mark.parametrize(("refusals", "content"), [(3, "new"), (99, "old")])
def test_a_file_that_is_held_for_a_moment_is_still_replaced(
    tmp_path, monkeypatch, refusals, content
):
    (file := tmp_path / "file").write_text("old")
    replace, left = Path.replace, iter(range(refusals))

    def held(path, to):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(path, to)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)
    with suppress(GlyphforgeError):
        files.write_text(file, "new")
    assert file.read_text() == content


def test_slow_saving_takes_a_twentieth_of_a_run(tmp_path, glyph_folder, monkeypatch):
    now, saved, step = [0], [], loop.Trainer.step

    def slow_step(trainer):
        now[0] += 20
        return step(trainer)

    def slow_save(self, save=loop.Loop.save):
        now[0] += 10
        saved.append(self.trainer.steps_done)
        save(self)

    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(loop.Trainer, "step", slow_step)
    monkeypatch.setattr(loop.Loop, "save", slow_save)
    tiny_run(tmp_path, glyph_folder, steps=35)
    assert saved == [0, 2, 10, 21, 32, 35]
