"""Finding what would make a replayed iteration fail, or worse, differ in silence."""

import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten

_NEVER_TO_BLAME = ("torch.", "einops.", "contextlib.", f"{__name__}.")
_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
_READS_VALUES = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


def blame(frames: Sequence[tuple[FrameType, int]]) -> str:
    """The first of these frames outside PyTorch. On a GPU, backward has none."""
    for frame, line in frames:
        if not f"{frame.f_globals.get('__name__')}.".startswith(_NEVER_TO_BLAME):
            code = frame.f_code
            return f"{code.co_qualname} ({Path(code.co_filename).name}:{line})"
    return "the backward pass"


def origin(error: BaseException) -> tuple[str, str]:
    """Where outside PyTorch an error arose, and its first line."""
    where = blame(list(traceback.walk_tb(error.__traceback__))[::-1])
    return where, str(error).partition("\n")[0].rstrip(".") or type(error).__name__


def _waits(op: Any, args: Sequence[Any], options: Mapping[str, Any]) -> bool:
    if op.overloadpacket in _INDEXING:
        return any(index is not None and index.dtype == torch.bool for index in args[1])
    return not _READS_VALUES.isdisjoint(op.tags) and options.get("output_size") is None


def _described(value: object) -> object:
    if isinstance(value, Tensor):
        return value.shape, value.dtype
    return repr(value) if isinstance(value, int | float) else None  # NaN is unequal to itself


class Watcher(TorchDispatchMode):
    """Looks on while real iterations run, and changes nothing. `hazard` is the first it found.

    A replay repeats one iteration's launches with the same numbers and addresses, so it takes two
    watched iterations to see host-side randomness or a step counter.
    """

    def __init__(self, device: torch.device) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.device_type = device.type
        self.hazard: str | None = None
        self._earlier: list[object] = []
        self._calls: list[object] = []

    @contextmanager
    def iteration(self, state: Callable[[], Mapping[str, Tensor]]) -> Iterator[None]:
        self._earlier, self._calls = self._calls, []
        before = state()  # Holding these keeps a replacement from landing at the same address.
        with self:
            yield
        if len(self._calls) < len(self._earlier):
            self.hazard = self.hazard or "some ops run only at some steps"
        for name, tensor in state().items():
            if name not in before or tensor.data_ptr() != before[name].data_ptr():
                self.hazard = self.hazard or f"{name} is replaced, not updated in place"

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        result = op(*args, **(kwargs or {}))
        if self.hazard is None and (problem := self._problem(op, args, kwargs or {}, result)):
            # Not walk_stack(None), which skips some frames on some releases.
            where = blame(list(traceback.walk_stack(inspect.currentframe())))
            self.hazard = f"{where} {problem}, in {op.overloadpacket.__name__}"
        return result

    def _problem(
        self, op: Any, args: Sequence[Any], options: Mapping[str, Any], result: Any
    ) -> str | None:
        if _waits(op, args, options):
            return "waits for a value from the device"
        inputs = tree_leaves((args, options))
        tensors = [each for each in (*inputs, *tree_leaves(result)) if isinstance(each, Tensor)]
        from_python = op is aten.lift_fresh.default
        if from_python and result.device.type == self.device_type:
            return "copies data from the host"
        # Kernels take a lone host number by value, which is fine unless it changes.
        random = torch.Tag.nondeterministic_seeded in op.tags
        on_host = [tensor for tensor in tensors if tensor.device.type != self.device_type]
        if any(tensor.numel() > 1 for tensor in on_host) or (
            random and len(on_host) == len(tensors)
        ):
            return "uses a tensor on the host"
        index = len(self._calls)
        self._calls.append((op, result.tolist() if from_python else [*map(_described, inputs)]))
        if self._earlier and self._earlier[index : index + 1] != self._calls[index:]:
            return "does something else at each step"
        return None
