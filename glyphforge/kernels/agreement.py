"""Decides whether a Triton op agrees with its PyTorch reference."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from glyphforge.support.errors import GlyphforgeError

# A kernel may be this many times further from float64 than PyTorch is at the same precision.
_SLACK = 4
# Sums taken in another order differ by more than one rounding, even where PyTorch's came out exact.
_SUMMATION_ROUNDINGS = 256


def signature(op: Callable[..., Any], args: Sequence[Any]) -> Hashable:
    """Equal for two calls that exercise the same kernels in the same way."""
    described = [(arg.shape, arg.dtype) if isinstance(arg, Tensor) else arg for arg in args]
    return op, *described


def run_and_compare(
    twin: Callable[..., Any], reference: Callable[..., Any], args: Sequence[Any]
) -> Any:
    """Return `twin`'s result, once it and the arguments it wrote to match the reference's."""
    # The references get copies, so buffers and running statistics are written once.
    with torch.autocast(args[0].device.type, enabled=False):
        rounded = _outcome_on_copies(reference, args, None)
        exact = _outcome_on_copies(reference, args, torch.float64)
    result = twin(*args)
    for ours, theirs, truth in zip(_tensors(result, args), rounded, exact, strict=True):
        if problem := disagreement(ours, theirs, truth):
            raise GlyphforgeError(
                f"The Triton op {reference.__name__} disagrees with PyTorch for shape "
                f"{tuple(args[0].shape)} in {args[0].dtype}: {problem}. Please report this. To "
                "train meanwhile, uninstall triton or use glyphforge.kernels.use_reference()."
            )
    return result


def disagreement(ours: Tensor, theirs: Tensor, truth: Tensor) -> str | None:
    """What is wrong with `ours`, given PyTorch's result at the same precision and in float64."""
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        return f"it gave {tuple(ours.shape)} {ours.dtype}, not {tuple(theirs.shape)} {theirs.dtype}"
    # A run that has already diverged is not the kernel's fault.
    finite = theirs.isfinite() & truth.isfinite()

    def size(values: Tensor) -> float:
        return float(torch.linalg.vector_norm(values.where(finite, 0)))

    summed_in = torch.promote_types(ours.dtype, torch.float32)
    floor = max(torch.finfo(ours.dtype).eps, _SUMMATION_ROUNDINGS * torch.finfo(summed_in).eps)
    allowed = _SLACK * size(theirs - truth) + floor * size(truth)
    error = size(ours - truth)
    return None if error <= allowed else f"its error is {error:.3g} where {allowed:.3g} is allowed"


def _outcome_on_copies(
    op: Callable[..., Any], args: Sequence[Any], dtype: torch.dtype | None
) -> list[Tensor]:
    copies = [arg.to(dtype=dtype, copy=True) if isinstance(arg, Tensor) else arg for arg in args]
    return _tensors(op(*copies), copies)


def _tensors(result: Any, args: Sequence[Any]) -> list[Tensor]:
    results = result if isinstance(result, tuple) else (result,)
    return [value for value in (*results, *args) if isinstance(value, Tensor)]
