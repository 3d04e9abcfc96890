"""Spreading work in Python and NumPy over the processor's cores."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import loky

from glyphforge.support.errors import GlyphforgeError

T = TypeVar("T")
R = TypeVar("R")

_GLYPHS_A_WORKER = 100  # A process takes a second or two to start.
_AT_ONCE = 8
_WAITING = 8  # batches for each worker
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

_work: Callable[[Any], Any]


def usable_cores() -> int:
    """`OMP_NUM_THREADS` limits them, as it does PyTorch's threads."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    cores: int = loky.cpu_count(only_physical_cores=True)
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) else cores


def _leave_with_parent(lifeline: Connection) -> None:
    """Nothing is ever sent. The pipe closes when the parent ends, even by a kill."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _start(work: Callable[[Any], Any], lifeline: Connection) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer.
    threading.Thread(target=_leave_with_parent, args=(lifeline,), daemon=True).start()


def _run(batch: list[Any]) -> list[Any]:
    return list(map(_work, batch))


def on_all_cores(work: Callable[[T], R], items: Iterable[T], count: int) -> Iterator[R]:
    """`map(work, items)` that reads the items only a little ahead of the results.

    `count` is the size of the job, in glyphs to make. Each process gets a pickled copy of `work`,
    which should not need PyTorch.
    """
    workers = count // _GLYPHS_A_WORKER
    if workers < 2 or (workers := min(workers, usable_cores())) < 2 or _is_daemon():
        yield from map(work, items)
        return
    lifeline, own_end = multiprocessing.Pipe(duplex=False)
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_start, initargs=(work, lifeline), env=_ONE_THREAD
    )
    items, waiting = iter(items), deque[Any]()
    try:
        while (batch := list(islice(items, _AT_ONCE))) or waiting:
            if batch:
                waiting.append(pool.submit(_run, batch))
            if not batch or len(waiting) > _WAITING * workers:
                yield from waiting.popleft().result()
    except loky.BrokenProcessPool as error:
        raise GlyphforgeError(
            "A helper process stopped, perhaps for lack of memory. Repeat the command with "
            "OMP_NUM_THREADS=1 in the environment, which uses none."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
        own_end.close()


def _is_daemon() -> bool:
    """Such a process, as in a `multiprocessing.Pool`, may not start others."""
    return multiprocessing.current_process().daemon
