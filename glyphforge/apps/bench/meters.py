"""Time, memory and arithmetic, and the most of each that this machine manages."""

import os
import statistics
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

Clock = Callable[[], float]
Work = Callable[[], object]

ROUNDS = 5
_ROUND_SECONDS = 0.1


def synchronize(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def run_round(work: Work, calls: int, device: torch.device) -> None:
    """A GPU is waited for once a round, as training waits only at log points."""
    for _ in range(calls):
        work()
    synchronize(device)


def _seconds(work: Work, calls: int, device: torch.device, clock: Clock) -> float:
    synchronize(device)
    start = clock()
    run_round(work, calls, device)
    return clock() - start


def first_round(work: Work, device: torch.device, clock: Clock) -> tuple[int, float]:
    """How many calls make a round long enough to time, and how long that one took."""
    calls = 1
    while (seconds := _seconds(work, calls, device, clock)) < _ROUND_SECONDS:
        calls *= 2
    return calls, seconds


def seconds_in_turn(works: Sequence[Work], device: torch.device, clock: Clock) -> list[float]:
    """Each one's median time a call. They take turns, so a drift in the machine hits all alike."""
    sizes, times = [], []
    for work in works:
        calls, seconds = first_round(work, device, clock)
        sizes.append(calls)
        times.append([seconds])
    for _ in range(ROUNDS - 1):
        for work, calls, rounds in zip(works, sizes, times, strict=True):
            rounds.append(_seconds(work, calls, device, clock))
    return [statistics.median(rounds) / calls for rounds, calls in zip(times, sizes, strict=True)]


def peak_bytes(work: Work, device: torch.device) -> int:
    """The most tensor memory that one call holds at once, beyond what it started with."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        work()
        return torch.cuda.max_memory_allocated(device) - before
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or it announces every start and stop
    with torch.autograd.profiler.profile(profile_memory=True, use_kineto=True) as profile:
        work()
    assert profile.kineto_results
    events = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    events.sort(key=lambda event: event.start_ns())
    peak: int = max(accumulate((event.nbytes() for event in events), initial=0))
    return peak


class FlopCounter(TorchDispatchMode):
    """PyTorch's own counter hooks every module, which would switch the explicit schedule off."""

    flops = 0

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        result = op(*args, **(kwargs or {}))
        if formula := flop_registry.get(op.overloadpacket):
            self.flops += formula(*args, **(kwargs or {}), out_val=result)
        return result


@cache
def flops_ceiling(device: torch.device, dtype: torch.dtype, clock: Clock) -> float:
    """Operations a second in a large matrix product."""
    side = 8192 if device.type == "cuda" else 2048
    matrix = torch.randn(side, side, device=device, dtype=dtype)
    return 2 * side**3 / seconds_in_turn([lambda: matrix @ matrix], device, clock)[0]


@cache
def bandwidth_ceiling(device: torch.device, clock: Clock) -> float:
    """Bytes a second, read and written, in a copy too large for any cache."""
    source, target = torch.zeros(2, 2**26, device=device)
    (seconds,) = seconds_in_turn([lambda: target.copy_(source)], device, clock)
    return 2 * int(source.nbytes) / seconds
