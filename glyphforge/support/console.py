"""Messages and progress, which go to standard error."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn as Bar
from rich.progress import MofNCompleteColumn, Progress, TimeRemainingColumn

from glyphforge.support.errors import some

log = logging.getLogger("glyphforge")
stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_SECONDS_BETWEEN_LINES = 20
T = TypeVar("T")


class _ToStandardError(logging.Handler):
    """Shows our messages, unless the program has set up logging of its own."""

    def emit(self, record: logging.LogRecord) -> None:
        others = [*log.handlers, *(logging.root.handlers if log.propagate else ())]
        if others == [self]:
            warning = record.levelno >= logging.WARNING
            stderr.print(("Warning: " if warning else "") + record.getMessage())


log.addHandler(_ToStandardError())


def by_reason(skipped: Mapping[str, str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        grouped.setdefault(reason, []).append(name)
    return grouped


def warn_skipped(what: str, skipped: Mapping[str, str], most_reasons: int = 20) -> None:
    """One warning for each reason."""
    grouped = list(by_reason(skipped).items())
    for reason, names in grouped[:most_reasons]:
        log.warning("%s: %s (%s): %s", what, f"{len(names):,}", some(names), reason)
    if rest := sum(len(names) for _, names in grouped[most_reasons:]):
        log.warning("%s: %s more.", what, f"{rest:,}")


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    """A bar with the time left, or a line now and then in a log file. Yields `advance`.

    It shows only where the `glyphforge` logger is at level INFO, as on the command line.
    """
    shown = log.isEnabledFor(logging.INFO) and stderr.is_terminal
    columns = label, Bar(), MofNCompleteColumn(), TimeRemainingColumn(), "left"
    with Progress(*columns, console=stderr, disable=not shown, refresh_per_second=2) as bar:
        task = bar.add_task(label, total=total, completed=done)
        next_line = time.monotonic() + _SECONDS_BETWEEN_LINES

        def advance() -> None:
            nonlocal next_line
            bar.advance(task)
            if not shown and time.monotonic() > next_line:
                next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
                state = bar.tasks[0]
                left = timedelta(seconds=round(state.time_remaining or 0))
                log.info("%s: %d of %d, %s left", label, state.completed, total, left)

        yield advance


def tracked(label: str, items: Collection[T]) -> Iterator[T]:
    """The items, with `progress` shown."""
    with progress(label, len(items)) as advance:
        for item in items:
            yield item
            advance()
