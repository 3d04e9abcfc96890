"""Keeping what concerns only a programmer or a researcher out of `complete`'s messages."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from glyphforge.support.console import log

_LIBRARIES = ("fontTools", "ufo2ft", "ufoLib2", "glyphsLib", "PIL", "matplotlib", "torch")
_details = logging.getLogger("glyphforge.details")


def _as_detail(record: logging.LogRecord) -> bool:
    _details.debug("%s: %s", record.name, record.getMessage())
    return False


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Their messages and warnings are logged at level DEBUG instead."""
    handler = logging.Handler()
    handler.addFilter(_as_detail)
    with warnings.catch_warnings(), ExitStack() as stack:
        warnings.showwarning = lambda message, *_, **__: _details.debug("%s", message)
        for logger in map(logging.getLogger, _LIBRARIES):
            for name, value in (("handlers", [handler]), ("propagate", False)):
                stack.callback(setattr, logger, name, getattr(logger, name))
                setattr(logger, name, value)
        yield


@contextmanager
def quiet_training() -> Iterator[None]:
    """Of what `run` says, this leaves its progress and how it resumes. Its report has the rest."""

    def is_shown(record: logging.LogRecord) -> bool:
        return record.funcName == "advance" or record.module == "resuming" or _as_detail(record)

    log.addFilter(is_shown)
    try:
        yield
    finally:
        log.removeFilter(is_shown)
