"""Recording device work once and replaying it. Every call to CUDA's graph API is here."""

import gc
import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import torch

T = TypeVar("T")


class CudaGraph:
    """A graph for each kind of work, on one device, which need not be the current one."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        # Not torch.cuda.graph's stream: a process has only one, on the first device that asked.
        self._stream = torch.cuda.Stream(device)
        self._graphs: dict[Hashable, torch.cuda.CUDAGraph] = {}

    @contextmanager
    def own_stream(self) -> Iterator[None]:
        """Warm up in here: cuBLAS and autograd keep state for each stream that they meet."""
        with torch.cuda.device(self.device):
            outer = torch.cuda.current_stream()
            self._stream.wait_stream(outer)
            try:
                with torch.cuda.stream(self._stream):
                    yield
            finally:
                outer.wait_stream(self._stream)

    def record(self, work: Callable[[], T], kind: Hashable = None) -> T:
        """Note what `work` launches, and run none of it. Each replay refills what it returns."""
        gc.collect()  # Destroying an older graph in mid-capture would spoil this one.
        graph, pool = torch.cuda.CUDAGraph(), torch.cuda.graph_pool_handle()
        with self.own_stream():
            torch.cuda.synchronize()
            torch.cuda.empty_cache()  # The graph's private pool cannot use cached blocks.
            graph.capture_begin(pool)
            try:
                with _waiting_forbidden():
                    result = work()
            except BaseException:
                # CUDA's complaint about a spoilt capture would hide the error that names the cause.
                with suppress(RuntimeError):
                    _end_capture(graph, pool)
                raise
            _end_capture(graph, pool)
        self._graphs[kind] = graph
        return result

    def replay(self, kind: Hashable = None) -> None:
        with torch.cuda.device(self.device):
            self._graphs[kind].replay()


@contextmanager
def _waiting_forbidden() -> Iterator[None]:
    """PyTorch then refuses to wait for the device, before CUDA sees it and spoils the capture."""
    before = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings(action="ignore"):  # It announces itself as a prototype.
        torch.cuda.set_sync_debug_mode("error")
        try:
            yield
        finally:
            torch.cuda.set_sync_debug_mode(before)


def _end_capture(graph: torch.cuda.CUDAGraph, pool: tuple[int, int]) -> None:
    try:
        graph.capture_end()
    except RuntimeError:
        # Some releases leave the allocator and the random generator in capture mode.
        index = torch.cuda.current_device()
        with suppress(RuntimeError):
            torch._C._cuda_endAllocateToPool(index, pool)
        generator = torch.cuda.default_generators[index]
        generator.graphsafe_set_state(generator.clone_state())
        raise
