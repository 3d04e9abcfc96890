"""Choosing the device and the precision, seeding, and readying the CPU's allocator."""

import ctypes
import gc
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4
_GET_A_BUILD = "install the build that pytorch.org/get-started/locally names for it."


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where there is a GPU that this build of PyTorch runs on, else the CPU."""
    if name == "auto":
        if not torch.cuda.is_available():
            return torch.device("cpu")
        if problem := _cuda_problem(first := torch.device("cuda", 0)):
            log.warning("%s The CPU is used instead.", problem)
        return torch.device("cpu") if problem else first
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": torch.mps.device_count()}
    kind, _, index = name.partition(":")
    if kind not in counts or (index and not index.isdecimal()):
        raise GlyphforgeError(f"{name!r} is not a device. Use auto, cpu, cuda, cuda:N or mps.")
    if int(index or 0) >= counts[kind]:
        advice = (kind == "cuda" and missing_cuda_build()) or "Use --device cpu."
        raise GlyphforgeError(f"PyTorch finds no {name} device on this machine. {advice}")
    if kind != "cuda":
        return torch.device(kind)
    if problem := _cuda_problem(device := torch.device(kind, int(index or 0))):
        raise GlyphforgeError(f"{problem} Or use --device cpu.")
    return device


def _cuda_problem(device: torch.device) -> str | None:
    """A build for CUDA 13 lists a GTX 10-series card, a P100 or a V100, and has no code for it."""
    try:
        torch.ones(1, device=device).add_(1).item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        problem = f"PyTorch cannot run on {device}: {cause}."
        if "no kernel image" not in cause:  # The card is full or busy, which will pass.
            raise GlyphforgeError(f"{problem} Try again, or choose another --device.") from error
        return f"{problem} For an older card, {_GET_A_BUILD}"
    return None


def missing_cuda_build() -> str | None:
    """Advice for a machine with NVIDIA's driver and a CPU build, which pip gives on Windows."""
    if torch.backends.cuda.is_built() or not shutil.which("nvidia-smi"):
        return None
    return f"This build of PyTorch has no CUDA. To use your NVIDIA card, {_GET_A_BUILD}"


def choose_layout(precision: str, device: torch.device) -> torch.memory_format:
    """Without tensor cores for the precision, a GPU is reported to be slower at channels-last."""
    if device.type == "cuda":
        suits = precision == "bf16" or torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        suits = device.type == "cpu"
    return torch.channels_last if suits else torch.contiguous_format


@contextmanager
def tuning_convolutions() -> Iterator[None]:
    """Let cuDNN time its algorithms at the first step. Training's shapes never change."""
    before, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, True
    try:
        yield
    finally:
        torch.backends.cudnn.benchmark = before


@contextmanager
def refusing_missing_ops(device: torch.device) -> Iterator[None]:
    """Apple's GPUs lack some ops, such as the warp's backward before PyTorch 2.13."""
    try:
        yield
    except NotImplementedError as error:
        if device.type != "mps":
            raise
        cause = str(error).partition(". ")[0]
        raise GlyphforgeError(
            f"PyTorch {torch.__version__} cannot train this recipe on mps: {cause}. "
            "Upgrade PyTorch, or use --device cpu."
        ) from error


def choose_precision(setting: str, device: torch.device) -> str:
    """Turn `"auto"` into `"bf16"` where the device has instructions for it, else `"float32"`."""
    if setting != "auto":
        return setting
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bf16" if native else "float32"


def seed_torch(seed: int, device: torch.device) -> None:
    # torch.manual_seed is slow, and would reseed GPUs that are not this run's.
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        with torch.cuda.device(device):
            torch.cuda.manual_seed(seed)
    elif device.type == "mps":
        torch.mps.manual_seed(seed)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    threads = torch.get_num_threads()
    return f"cpu ({threads} thread{'s' * (threads > 1)})" if device.type == "cpu" else str(device)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Have glibc reuse freed tensors, throughout this process. Other C libraries are left be.

    It otherwise hands each large one back to the system, and every step faults them in again.
    """
    if libc := _glibc():
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def release_freed_memory() -> None:
    """Undo that, by going back to the highest limits that glibc would have chosen by itself."""
    if libc := _glibc():
        libc.mallopt(_M_MMAP_MAX, 2**16)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**26)
        libc.malloc_trim(0)


@contextmanager
def reusing_memory(device: torch.device) -> Iterator[None]:
    """Keep freed memory while a CPU trains, and hand it back afterwards."""
    if device.type != "cpu":
        yield
        return
    keep_freed_memory()
    try:
        yield
    finally:
        gc.collect()
        release_freed_memory()
