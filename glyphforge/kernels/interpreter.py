"""Turns Triton's interpreter on for a block of code.

`TRITON_INTERPRET=1` must be set before anything imports triton, which torch does on its own, and
then lasts for the whole process. Redirecting the two entry points has neither limit.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any
from unittest import mock

from triton.runtime.interpreter import InterpretedFunction
from triton.runtime.jit import JITFunction

_interpreted = functools.cache(InterpretedFunction)


def _launch(kernel: Any, *args: Any, **options: Any) -> Any:
    return _interpreted(kernel.fn).run(*args, **options)


def _call(helper: Any, *args: Any, **options: Any) -> Any:
    return _interpreted(helper.fn)(*args, **options)


@contextlib.contextmanager
def interpreting() -> Iterator[None]:
    with mock.patch.multiple(JITFunction, run=_launch, __call__=_call):
        yield
