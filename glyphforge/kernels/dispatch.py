"""Chooses between an op's PyTorch body and its Triton twin."""

import contextlib
import functools
import importlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import torch

from glyphforge.kernels.agreement import run_and_compare, signature

Op = TypeVar("Op", bound=Callable[..., Any])


@dataclass
class _Switches:
    reference: bool = False
    interpreter: bool = False
    compared: set[Hashable] | None = None
    launched: set[str] | None = None


# Process-wide, not per thread: on CUDA, autograd runs backward on threads of its own.
_switches = _Switches()


@contextlib.contextmanager
def _switched(name: str, value: object) -> Iterator[None]:
    previous = getattr(_switches, name)
    setattr(_switches, name, value)
    try:
        yield
    finally:
        setattr(_switches, name, previous)


def use_reference() -> AbstractContextManager[None]:
    """Force the PyTorch path on every device."""
    return _switched("reference", True)


def checked() -> AbstractContextManager[None]:
    """Compare each Triton op with PyTorch, once per shape and dtype, and raise if they disagree.

    The comparison synchronises, so it cannot run while a CUDA graph is being captured.
    """
    return _switched("compared", set())


def noting_launches(folders: set[str]) -> AbstractContextManager[None]:
    """Add to `folders` that of each op which Triton runs."""
    return _switched("launched", folders)


@contextlib.contextmanager
def use_interpreter() -> Iterator[None]:
    """For tests: run the Triton kernels on CPU tensors, under Triton's slow interpreter."""
    from glyphforge.kernels.interpreter import interpreting

    with interpreting(), _switched("interpreter", True):
        yield


def reference_forced() -> bool:
    """Whether to keep to stock ops: on request, and for tracers, which cannot see into ours."""
    tracing: bool = torch.jit.is_tracing()  # type: ignore[attr-defined, no-untyped-call]
    return _switches.reference or torch.compiler.is_compiling() or tracing


@functools.cache
def triton_obstacle(device: torch.device) -> str | None:
    """Why Triton cannot run on this GPU, or None if it can."""
    try:
        importlib.import_module("triton")
    except ImportError:
        return "Triton is not installed"
    try:
        importlib.import_module(f"{__package__}.probe").launch_on(device)
    except Exception as error:  # Its compilers and its driver raise many types.
        cause = str(error).strip().partition("\n")[0][:120].rstrip(".") or type(error).__name__
        return f"Triton cannot run here ({cause}). It needs a C compiler and Python's headers"
    return None


def backend(device: torch.device | str) -> Literal["triton", "pytorch"]:
    """The implementation that tensors on `device` get right now."""
    if reference_forced():
        return "pytorch"
    device = torch.device(device)
    works = _switches.interpreter or (device.type == "cuda" and not triton_obstacle(device))
    return "triton" if works else "pytorch"


def with_triton_twin(folder: str) -> Callable[[Op], Op]:
    """Send an op to its namesake in `folder`'s `launch.py` wherever Triton is the backend.

    Ops take positional arguments only. The first is a tensor, and decides the device.
    """

    def decorate(reference: Op) -> Op:
        @functools.wraps(reference)
        def op(*args: Any) -> Any:
            if backend(args[0].device) == "pytorch":
                return reference(*args)
            twins = importlib.import_module(f"{__package__}.{folder}.launch")
            twin = getattr(twins, reference.__name__)
            if _switches.launched is not None:
                _switches.launched.add(folder)
            # Triton launches on the current device, whichever one holds the tensors.
            with torch.cuda.device_of(args[0]):
                compared = _switches.compared
                if compared is None or (key := signature(reference, args)) in compared:
                    return twin(*args)
                result = run_and_compare(twin, reference, args)
                compared.add(key)
                return result

        return cast(Op, op)

    return decorate
