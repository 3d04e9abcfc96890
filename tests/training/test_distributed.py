"""Two gloo ranks on loopback."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest
import rank_gradients
from safetensors.torch import load_file
from tiny import tiny_arguments, wait_for_step

from glyphforge.model.storage import load_metadata

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds the ranks in /proc")
TORCHRUN = (
    *("-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"),
    *("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"),
)
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}


def test_two_ranks_agree_and_match_one_process_with_twice_the_batch(spawn, glyph_folder, tmp_path):
    job = spawn(glyph_folder, tmp_path, python=(*TORCHRUN, rank_gradients.__file__), **LOOPBACK)
    errors = job.communicate(timeout=300)[1]
    assert job.returncode == 0, errors
    for case in rank_gradients.CASES:
        first, second = (load_file(tmp_path / f"{case}-{rank}") for rank in (0, 1))
        assert all(first[name].equal(second[name]) for name in first if "running_" not in name)
        if case != "batch-norm":
            alone = rank_gradients.state_after_a_step(case, glyph_folder, 4)
            # After one step, Adam's first moment is the gradient times a constant.
            moments = [name for name in first if name.endswith(".exp_avg")]
            error = max((first[name] - alone[name]).abs().max() for name in moments)
            assert error < 1e-4 * max(alone[name].abs().max() for name in moments)


def rank_process(job, rank):
    for child in Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split():
        if f"\0RANK={rank}\0".encode() in Path(f"/proc/{child}/environ").read_bytes():
            return int(child)
    raise LookupError(rank)


def test_a_killed_rank_ends_the_job_and_the_run_continues_with_other_ranks(
    spawn, cli, glyph_folder, tmp_path
):
    settings = {"training.steps": 80, "training.checkpoint_seconds": 0.05}
    arguments = tiny_arguments(tmp_path, glyph_folder, settings)
    launcher = (*TORCHRUN, "-m", "glyphforge")
    job = spawn(*arguments, python=launcher, **LOOPBACK)
    wait_for_step(job, tmp_path, 10)
    os.kill(rank_process(job, 1), signal.SIGKILL)
    errors = job.communicate(timeout=120)[1]
    assert job.returncode != 0
    assert errors.count("Ranks: 2") == 1
    assert load_metadata(tmp_path / "checkpoint.safetensors")["step"] < 80

    status, _, errors = cli(*arguments)
    assert (status, "Continuing from step" in errors) == (0, True)
    job = spawn(*arguments, "--steps", 84, python=launcher, **LOOPBACK)
    errors = job.communicate(timeout=300)[1]
    assert job.returncode == 0, errors
    logged = [json.loads(line) for line in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    assert [line["step"] for line in logged] == [1, *range(2, 85, 2)]  # each once: one writer
