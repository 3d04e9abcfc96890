"""`glyphforge bench`: time every case, or some."""

import time
from collections.abc import Collection
from pathlib import Path

import torch

from glyphforge.apps.bench import meters
from glyphforge.apps.bench.case import Case
from glyphforge.apps.bench.cases import cases
from glyphforge.apps.bench.results import write_results
from glyphforge.apps.bench.trial import Contender, Timing, Trial, contenders
from glyphforge.kernels.dispatch import triton_obstacle
from glyphforge.support.console import log
from glyphforge.support.devices import (
    choose_device,
    choose_precision,
    describe_device,
    reusing_memory,
    tuning_convolutions,
)
from glyphforge.support.errors import GlyphforgeError, choices
from glyphforge.support.public_functions import public_function


def _chosen(device: torch.device, names: Collection[str], size: str | None) -> list[Case]:
    """In the order named, so that a run cut short has what was asked for first."""
    every = cases(device)
    known = dict.fromkeys(case.name for case in every)
    for name in names:
        if name not in known:
            raise GlyphforgeError(f"There is no case {name!r}. {choices(name, known)}")
    named = [case for name in dict.fromkeys(names or known) for case in every if case.name == name]
    if chosen := [case for case in named if size in (None, case.size)]:
        return chosen
    raise GlyphforgeError(f"No such case has the size {size!r}. The sizes are small and paper.")


@public_function
def benchmark(
    names: Collection[str] = (),
    *,
    size: str | None = None,
    device: str = "auto",
    compiled: bool | None = None,
    process_time: bool = False,
    out: str | Path | None = None,
) -> list[Timing]:
    """Time the named cases, by default all, against tuned, eager and compiled PyTorch.

    `compiled` is on by default only on a GPU with Triton. `process_time` counts processor time,
    which a busy machine disturbs less. `out` gets every figure as JSON, anew after each case.
    """
    where = choose_device(device)
    if where.type == "mps":
        raise GlyphforgeError("The benchmarks run on cpu and cuda. Use --device cpu.")
    if process_time and where.type != "cpu":
        raise GlyphforgeError("--process-time cannot see a GPU's work. Leave it out.")
    chosen = _chosen(where, names, size)
    clock = time.process_time if process_time else time.perf_counter
    obstacle = where.type == "cuda" and triton_obstacle(where)
    if compiled and obstacle:
        raise GlyphforgeError(f"torch.compile needs Triton on a GPU, and {obstacle}.")
    compiled = where.type == "cuda" and not obstacle if compiled is None else compiled
    log.info("Device: %s. Precision: %s.", describe_device(where), choose_precision("auto", where))
    timings = []
    with (
        torch.random.fork_rng([where] if where.type == "cuda" else []),
        reusing_memory(where),
        tuning_convolutions(),
    ):
        for number, case in enumerate(chosen, 1):
            log.info("Timing %s (%d of %d).", case, number, len(chosen))
            try:
                timings.append(_time(Trial(case, where), compiled, clock))
            except torch.OutOfMemoryError:
                log.warning("%s is left out, as it does not fit in the GPU's memory.", case)
            if out:
                write_results(Path(out), where, clock=clock.__name__, timings=timings)
    if not timings:
        raise GlyphforgeError("No case fitted in the GPU's memory. Try --size small.")
    return timings


def _time(trial: Trial, compiled: bool, clock: meters.Clock) -> Timing:
    from torch._dynamo.exc import BackendCompilerFailed

    chosen = contenders(trial.bench_case, compiled)
    # On a CPU, eager has another allocator setting, and switching that would slow the others.
    apart: list[Contender] = ["eager"] if trial.device.type == "cpu" else []
    for group in (apart, [name for name in chosen if name not in apart]):
        try:
            works = [trial.ready(contender) for contender in group]
        except BackendCompilerFailed as error:
            raise GlyphforgeError(
                f"torch.compile failed on {trial.case}: {str(error).splitlines()[0]}. It needs a "
                "C++ compiler. Use --no-compiled to leave it out."
            ) from error
        times = meters.seconds_in_turn(works, trial.device, clock)
        works.clear()
        for contender, seconds in zip(group, times, strict=True):
            trial.note(contender, seconds, clock)
    return trial.timing
