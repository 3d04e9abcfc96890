"""Running one case: every contender must agree with eager PyTorch before it is timed."""

import gc
import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import Literal

import torch
from attrs import define, evolve
from torch import Tensor

from glyphforge.apps.bench import meters
from glyphforge.apps.bench.case import BenchCase, Case, Results, Style
from glyphforge.support.devices import choose_precision, keep_freed_memory, release_freed_memory
from glyphforge.support.errors import GlyphforgeError
from glyphforge.training.cuda_graph.capture import WARM_UPS

Contender = Literal["ours", "tuned", "eager", "compiled", "schedule"]
CONTENDERS: tuple[Contender, ...] = ("ours", "tuned", "eager", "compiled", "schedule")

# A contender may be this many times further from float32 than stock PyTorch is at its precision,
_SLACK = 2
# plus this share, since the order of a sum can tip a ReLU either way.
_FLOOR = 0.01


@define
class Timing:
    """One case's figures. Dictionaries are keyed by column, such as `ours` or `eager`."""

    case: str
    """The name of the case."""
    size: str
    """`small` or `paper`."""
    device: str
    """The kind of device, such as `cpu`."""
    precision: str
    """The precision that glyphforge ran in."""
    ms: dict[str, float]
    """The time of one call or training step, in milliseconds."""
    peak_mb: dict[str, float]
    """The most tensor memory that one call adds, in megabytes."""
    error: dict[str, float]
    """The largest relative difference from eager PyTorch's results."""
    ceiling: Literal["compute", "bandwidth"]
    """What limits the speed of this case."""
    ceiling_share: float | None = None
    """The share of that limit that glyphforge reaches."""

    def summary(self) -> dict[str, object]:
        """A row of `glyphforge bench --json`."""
        facts = {name: getattr(self, name) for name in ("case", "size", "device", "precision")}
        columns = "ours", "tuned", "eager", "compiled"
        return facts | {f"{name}_ms": self.ms.get(name) for name in columns}


def contenders(bench_case: BenchCase, compiled: bool) -> list[Contender]:
    if not compiled:
        return ["ours", "tuned", "eager"]
    return [name for name in CONTENDERS if name != "schedule" or bench_case.schedule]


def _relative_error(tensors: list[Tensor], truths: list[Tensor]) -> float:
    """One tensor at a time, since a paper's gradients together are half a gigabyte."""
    pairs = zip(tensors, truths, strict=True)
    wrong = sum(float((tensor.reshape_as(truth) - truth).square().sum()) for tensor, truth in pairs)
    return math.sqrt(wrong / sum(float(truth.square().sum()) for truth in truths))


class Trial:
    def __init__(self, case: Case, device: torch.device, precision: str = "auto") -> None:
        self.case, self.device, self.bench_case = case, device, case.build()
        self.tuned = Style(device, choose_precision(precision, device), tuned=True)
        ceiling: Literal["compute", "bandwidth"]
        ceiling = "bandwidth" if self.bench_case.elements_moved else "compute"
        self.timing = Timing(
            case.name, case.size, device.type, self.tuned.precision, {}, {}, {}, ceiling
        )
        self._counter = meters.FlopCounter()  # type: ignore[no-untyped-call]
        self._truth = self.bench_case.plain(Style(device))()
        stock = self._errors(self.bench_case.plain(self.tuned)())
        self._allowed = {group: _SLACK * error + _FLOOR for group, error in stock.items()}

    def _errors(self, results: Results) -> dict[str, float]:
        return {name: _relative_error(results[name], truth) for name, truth in self._truth.items()}

    def _build(self, contender: Contender) -> Callable[[], Results]:
        if contender == "ours":
            return self.bench_case.ours(self.tuned)
        if contender == "eager":
            return self.bench_case.plain(Style(self.device))
        if contender == "tuned":
            return self.bench_case.plain(self.tuned)
        builder = self.bench_case.schedule if contender == "schedule" else self.bench_case.plain
        assert builder
        torch.compiler.reset()  # or earlier cases count toward its limit on recompiling
        return builder(evolve(self.tuned, compiled=True))

    def ready(self, contender: Contender) -> meters.Work:
        """The contender, checked and warm, with its error and its peak memory noted."""
        gc.collect()
        work = self._build(contender)
        # Eager is PyTorch as it comes. The other baselines get training's allocator settings.
        if contender == "eager":
            release_freed_memory()
        elif self.device.type == "cpu":
            keep_freed_memory()
        with self._counter if contender == "ours" else nullcontext():
            results = work()
        errors = self._errors(results)
        for group, error in errors.items():
            if not error <= self._allowed[group]:
                raise GlyphforgeError(
                    f"In {self.case}, {contender} is {error:.1%} from eager PyTorch in its {group} "
                    f"results, where {self._allowed[group]:.1%} is allowed. Please report this."
                )
        self.timing.error[contender] = _rounded(max(errors.values()))
        # On a GPU, measure the call that records the graph, since a replay allocates nothing.
        meters.run_round(work, WARM_UPS - 1 if self.device.type == "cuda" else 0, self.device)
        self.timing.peak_mb[contender] = _rounded(meters.peak_bytes(work, self.device) / 1e6)
        return work

    def note(self, contender: Contender, seconds: float, clock: meters.Clock) -> None:
        self.timing.ms[contender] = _rounded(1000 * seconds / self.bench_case.steps_a_call)
        if contender == "ours":
            dtype = self.tuned.dtype
            if elements := self.bench_case.elements_moved:
                least = elements * dtype.itemsize / meters.bandwidth_ceiling(self.device, clock)
            else:
                least = self._counter.flops / meters.flops_ceiling(self.device, dtype, clock)
            self.timing.ceiling_share = _rounded(least / seconds)


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
