"""What each public function does around its work, so that it behaves the same in any process."""

import inspect
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import torch

from glyphforge.support.errors import GlyphforgeError

P = ParamSpec("P")
T = TypeVar("T")
_OUT_OF_MEMORY = re.compile(
    "can't allocate memory|not enough memory|out of memory|bad_alloc"
    "|could not (create|execute) a (primitive$|memory)"  # oneDNN's words for the same
)


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


def _expanded(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_expanded(each) for each in value]
    if isinstance(value, str | os.PathLike) and os.fspath(value).startswith("~"):
        return os.path.expanduser(value)  # noqa: PTH111  # it leaves an unknown user's name as it is
    return value


@contextmanager
def torch_defaults() -> Iterator[None]:
    """Undo, for the time being, what a notebook may have set: no_grad, autocast, a dtype."""
    dtype = torch.get_default_dtype()
    with ExitStack() as stack:
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        for device in filter(torch.is_autocast_enabled, ("cpu", "cuda", "mps")):
            stack.enter_context(torch.autocast(device, enabled=False))
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        stack.callback(torch.set_default_dtype, dtype)
        torch.set_default_dtype(torch.float32)
        yield


def public_function(function: Callable[P, T]) -> Callable[P, T]:
    """Expands `~` in the arguments typed as paths, and runs under PyTorch's default settings.

    A failure of the system, such as a full disk or too little memory, becomes a GlyphforgeError.
    """
    signature = inspect.signature(function)
    paths = {n for n, p in signature.parameters.items() if Path.__name__ in str(p.annotation)}

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        bound = signature.bind(*args, **kwargs)
        for name in paths & bound.arguments.keys():
            bound.arguments[name] = _expanded(bound.arguments[name])
        try:
            with torch_defaults():
                return function(*bound.args, **bound.kwargs)
        except OSError as error:
            where = error.filename or "The system says"
            raise GlyphforgeError(f"{where}: {error.strerror or error}.") from error
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
        # Outside the handler, so that the error does not keep the failed step's tensors alive.
        raise GlyphforgeError(
            "There is not enough memory for this. Use a smaller training.batch_size or data.size, "
            "or fewer images."
        )

    return call
