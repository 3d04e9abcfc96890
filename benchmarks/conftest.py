"""Options and the closing table of `pytest benchmarks`."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import pytest
import torch

from glyphforge.apps.bench.case import Case
from glyphforge.apps.bench.cases import cases
from glyphforge.apps.bench.results import timings_table, write_results
from glyphforge.apps.bench.trial import Timing, Trial, contenders
from glyphforge.support.devices import choose_device

_TIMINGS = pytest.StashKey[list[Timing]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    parser.addoption("--compiled", action="store_true", help="time torch.compile on a CPU too")
    parser.addoption("--out", type=Path, help="a JSON file for every figure")


def _device(config: pytest.Config) -> torch.device:
    return choose_device(config.getoption("device", "auto"))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    device = _device(metafunc.config)
    compiled = metafunc.config.getoption("compiled", False) or device.type == "cuda"
    pairs = [
        pytest.param(case, name, id=f"{case.name}-{case.size}-{name}")
        for case in cases(device)
        for name in contenders(case.build(), compiled)
    ]
    metafunc.parametrize(("case", "contender"), pairs)


@pytest.fixture(scope="session")
def trial_of(pytestconfig: pytest.Config) -> Callable[[Case], Trial]:
    """A case's contenders share one trial. Only the latest is kept, as each holds gradients."""

    @lru_cache(maxsize=1)
    def trial_of(case: Case) -> Trial:
        trial = Trial(case, _device(pytestconfig))
        pytestconfig.stash.setdefault(_TIMINGS, []).append(trial.timing)
        return trial

    return trial_of


def pytest_terminal_summary(
    terminalreporter: pytest.TerminalReporter, config: pytest.Config
) -> None:
    if timings := [timing for timing in config.stash.get(_TIMINGS, []) if timing.ms]:
        terminalreporter.write_line(timings_table(timings))
        if out := config.getoption("out", None):
            write_results(out, _device(config), clock="perf_counter", timings=timings)
