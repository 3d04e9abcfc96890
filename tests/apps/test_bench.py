"""What the benchmarks compare and print. Nothing here depends on how long anything takes."""

import itertools
import json
from contextlib import nullcontext
from functools import partial
from unittest import mock

import pytest
import torch
from attrs import evolve

from glyphforge import GlyphforgeError
from glyphforge.apps.bench import case as case_module
from glyphforge.apps.bench import meters, ops
from glyphforge.apps.bench.case import Case, Style
from glyphforge.apps.bench.cases import SMALL_STROKEGAN, SMALL_WGAN_GP, cases
from glyphforge.apps.bench.meters import seconds_in_turn
from glyphforge.apps.bench.penalties import penalty_case
from glyphforge.apps.bench.steps import strokegan_case, warp_case, wgan_gp_case
from glyphforge.apps.bench.trial import Trial
from glyphforge.training.cuda_graph.capture import WARM_UPS

CPU = torch.device("cpu")
TINY_STROKEGAN = SMALL_STROKEGAN | {
    "data.size": 32,
    "generator.channels": 4,
    "training.batch_size": 2,
}
BATCH_NORMS = {"generator.norm": "batch", "discriminators.main.norm": "batch", "data.channels": 3}
TINY_WGAN_GP = SMALL_WGAN_GP | {"generator.channels": 1, "training.batch_size": 2}
STEPS = {
    "strokegan": partial(strokegan_case, TINY_STROKEGAN),
    "strokegan with batch norm": partial(strokegan_case, TINY_STROKEGAN | BATCH_NORMS),
    "warp step": partial(warp_case, {"data.size": 32, "training.batch_size": 2}),
    "residual layer": partial(ops.residual_layer_case, (2, 3, 4, 5)),
    "wgan-gp": partial(wgan_gp_case, TINY_WGAN_GP),
    "penalty": partial(penalty_case, (2, 2)),
}
OPS = {c.name: c.build for c in cases(CPU) if c.size == "small" and c.build().elements_moved}


@pytest.fixture(autouse=True)
def no_timing(monkeypatch):
    monkeypatch.setattr(meters, "seconds_in_turn", lambda works, *_: [0.002] * len(works))
    monkeypatch.setattr(meters, "bandwidth_ceiling", lambda *_: 1e9)


@pytest.mark.parametrize("name", STEPS | OPS)
def test_in_float32_the_baseline_gives_our_gradients(name):
    trial = Trial(Case(name, "small", (STEPS | OPS)[name]), CPU, "float32")
    trial.ready("ours")
    assert trial.timing.error["ours"] < 1e-3


@pytest.mark.parametrize("contender", ["compiled", "schedule"])
def test_the_traced_penalties_give_eager_gradients(contender, monkeypatch):
    monkeypatch.setattr(torch, "compile", lambda function, **_: function)
    trial = Trial(Case("penalty", "small", STEPS["penalty"]), CPU, "float32")
    trial.ready(contender)
    assert trial.timing.error[contender] < 1e-3


@pytest.mark.parametrize("factor", [1.05, float("nan")])
def test_a_contender_with_other_results_is_not_timed(factor):
    right = ops.mask_case(False, (2, 3, 4, 5))

    def wrong(style):
        return lambda: {group: [factor * y[0]] for group, y in right.ours(style)().items()}

    trial = Trial(Case("mask", "small", lambda: evolve(right, ours=wrong)), CPU, "bf16")
    with pytest.raises(GlyphforgeError, match=r"In mask/small, ours is .* from eager"):
        trial.ready("ours")


def test_peak_memory_counts_what_is_held_at_once():
    def work():
        for _ in range(3):
            torch.cat([torch.ones(1000), torch.ones(1000)])

    assert meters.peak_bytes(work, CPU) == 16_000


def test_operations_are_counted_in_both_directions():
    x, weight = torch.ones(1, 2, 5, 5), torch.ones(4, 2, 3, 3, requires_grad=True)
    with meters.FlopCounter() as counter:
        torch.conv2d(x, weight).sum().backward()
    assert counter.flops == 2 * (2 * weight.numel() * 9)


def test_on_a_gpu_compiled_work_is_warmed_up_then_replayed(monkeypatch):
    graph, work = mock.Mock(own_stream=nullcontext), mock.Mock()
    monkeypatch.setattr(case_module, "CudaGraph", lambda device: graph)
    repeated = Style(torch.device("cuda", 0), compiled=True).repeated(work)
    results = [repeated() for _ in range(WARM_UPS + 2)]
    assert (work.call_count, graph.record.call_count, graph.replay.call_count) == (WARM_UPS, 1, 2)
    assert results[-1] is graph.record.return_value


def test_json_has_the_contracted_keys_and_the_file_names_the_machine(cli, tmp_path):
    out = tmp_path / "new" / "bench.json"
    status, printed, _ = cli(
        "bench", "mask", "--size=small", "--device=cpu", "--json", "--out", out
    )
    (row,) = json.loads(printed)
    assert status == 0 and row.pop("precision") in ("bf16", "float32")
    times = {"ours_ms": 2.0, "tuned_ms": 2.0, "eager_ms": 2.0, "compiled_ms": None}
    assert row == {"case": "mask", "size": "small", "device": "cpu", **times}
    saved = json.loads(out.read_text(encoding="utf-8"))
    assert saved["machine"]["torch"].startswith(torch.__version__.partition("+")[0])
    assert saved["timings"][0]["peak_mb"]["eager"] > 0


def test_the_table_has_ratios_and_no_column_for_what_was_not_run(cli):
    _, printed, _ = cli("bench", "mask", "--size=small", "--device=cpu")
    assert "2 (1.00×)" in printed and "bandwidth" in printed and "compiled" not in printed


def test_a_case_too_large_for_the_device_is_left_out_with_a_warning(cli, monkeypatch):
    monkeypatch.setattr(ops, "stack_case", mock.Mock(side_effect=torch.OutOfMemoryError))
    status, printed, said = cli(
        "bench", "stack-inputs", "mask", "--size=small", "--device=cpu", "--json"
    )
    assert status == 0 and [row["case"] for row in json.loads(printed)] == ["mask"]
    assert "stack-inputs/small is left out" in said


def test_a_misspelt_case_gets_the_nearest_name(cli):
    status, _, said = cli("bench", "strokegan-steps")
    assert status == 1 and "Did you mean 'strokegan-step'?" in said


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_three_steps_are_cases_at_both_sizes(device):
    steps = {
        f"{name}/{size}"
        for name in ("warp-step", "strokegan-step", "wgan-gp-iteration")
        for size in ("small", "paper")
    }
    assert steps <= set(map(str, cases(torch.device(device))))


def test_the_contenders_take_turns():
    order, ticks = [], itertools.count()
    works = [partial(order.append, name) for name in "ab"]
    assert seconds_in_turn(works, CPU, lambda: next(ticks)) == [1, 1]
    assert "".join(order) == "ab" * meters.ROUNDS
