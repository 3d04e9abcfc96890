"""Small tools for holding, probing and calling modules."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.func import functional_call

from glyphforge.core.interfaces import Context
from glyphforge.core.recipe.schema import ComponentConfig

M = TypeVar("M", bound=nn.Module)


class Named(nn.Module, Generic[M]):
    """Modules by a recipe's names. `nn.ModuleDict` refuses names such as `type` or `keys`."""

    def __init__(self, modules: Mapping[str, M]) -> None:
        super().__init__()
        self._modules.update(modules)

    @staticmethod
    def built(group: Mapping[str, ComponentConfig[Any]], context: Context) -> "Named[nn.Module]":
        return Named({name: chosen.options.build(context) for name, chosen in group.items()})

    def __getitem__(self, name: str) -> M:
        return self._modules[name]  # type: ignore[return-value]

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)


@contextmanager
def probing(module: nn.Module) -> Iterator[None]:
    """Calls in here leave the module's running statistics as they are."""
    modes = {part: part.training for part in module.modules()}
    module.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for part, mode in modes.items():
            part.training = mode


def row_shape(module: nn.Module, *inputs: Tensor) -> tuple[int, ...]:
    """Try the module once, so that its author need not declare what it gives."""
    with probing(module):
        return tuple(module(*inputs).shape[1:])


def call_aside(module: nn.Module, *inputs: object) -> Any:
    """Call a module and leave its buffers, such as batch norm's running statistics, unchanged.

    Use it to run a part of the generator on inputs that the saved model will never get.
    """
    buffers = {name: buffer.clone() for name, buffer in module.named_buffers()}
    return functional_call(module, buffers, inputs) if buffers else module(*inputs)
