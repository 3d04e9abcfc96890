"""What a benchmark case is: one piece of work, done in several ways."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar

import torch
from attrs import frozen
from torch import Tensor, nn

from glyphforge.training.cuda_graph.capture import WARM_UPS
from glyphforge.training.cuda_graph.graph import CudaGraph

Size = Literal["small", "paper"]
Results = Mapping[str, list[Tensor]]
"""Groups of tensors, mostly gradients, on which all contenders must agree."""

Function = TypeVar("Function", bound=Callable[..., Any])
Module = TypeVar("Module", bound=nn.Module)


@frozen
class Style:
    """How plain PyTorch is run. `tuned` is channels-last and fused Adam."""

    device: torch.device
    precision: str = "float32"
    tuned: bool = False
    compiled: bool = False

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.precision == "bf16" else torch.float32

    @property
    def layout(self) -> torch.memory_format:
        return torch.channels_last if self.tuned else torch.contiguous_format

    def autocast(self) -> torch.autocast:
        return torch.autocast(
            self.device.type,
            torch.bfloat16,
            enabled=self.precision == "bf16",
            cache_enabled=self.device.type != "cuda",
        )

    def images(self, x: Tensor) -> Tensor:
        return x.to(self.device, memory_format=self.layout, copy=True)

    def activations(self, x: Tensor) -> Tensor:
        return self.images(x).to(self.dtype)

    def module(self, module: Module) -> Module:
        module.to(self.device, memory_format=self.layout)  # type: ignore[call-overload]
        return module

    def function(self, function: Function) -> Function:
        if not self.compiled:
            return function
        return torch.compile(function, fullgraph=True, dynamic=False)  # type: ignore[return-value]

    def repeated(self, work: Callable[[], Results]) -> Callable[[], Results]:
        """On a GPU, compiled code is replayed whole from a CUDA graph, just as ours is."""
        return replayed(work, self.device) if self.compiled else work


def replayed(work: Callable[[], Results], device: torch.device) -> Callable[[], Results]:
    return _Replayed(work, CudaGraph(device)) if device.type == "cuda" else work


class _Replayed:
    """Unlike a run, a benchmark must not fall back: a failure to capture is an error."""

    def __init__(self, work: Callable[[], Results], graph: CudaGraph) -> None:
        self.work, self.graph = work, graph
        self.warm_ups = 0
        self.recorded: Results = {}

    def __call__(self) -> Results:
        if self.warm_ups < WARM_UPS:
            self.warm_ups += 1
            with self.graph.own_stream():
                return self.work()
        self.recorded = self.recorded or self.graph.record(self.work)
        self.graph.replay()
        return self.recorded


Builder = Callable[[Style], Callable[[], Results]]
"""Sets a contender up from fixed seeds. Each call of what it returns does the work once."""


@frozen(kw_only=True)
class BenchCase:
    ours: Builder
    plain: Builder
    schedule: Builder | None = None
    """Our gradient-penalty schedule in stock ops, for the compiler to fuse in Triton's place."""
    steps_a_call: int = 1
    """Where some losses skip steps, a call runs all the steps until the pattern repeats."""
    elements_moved: int | None = None
    """For work bound by memory, the fewest elements that must be read and written."""


@frozen
class Case:
    name: str
    size: Size
    build: Callable[[], BenchCase]

    def __str__(self) -> str:
        return f"{self.name}/{self.size}"
