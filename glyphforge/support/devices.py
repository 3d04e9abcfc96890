"""Choosing the device and the precision, seeding, and readying the CPU's allocator."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from glyphforge.support.errors import GlyphforgeError

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where there is a GPU, else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": torch.mps.device_count()}
    kind, _, index = name.partition(":")
    if kind not in counts or (index and not index.isdecimal()):
        raise GlyphforgeError(f"{name!r} is not a device. Use auto, cpu, cuda, cuda:N or mps.")
    if int(index or 0) >= counts[kind]:
        raise GlyphforgeError(f"PyTorch finds no {name} device on this machine. Use --device cpu.")
    return torch.device(kind, int(index or 0)) if kind == "cuda" else torch.device(kind)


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
