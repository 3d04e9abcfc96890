"""Saving so that nothing is lost, and opening files without running any code from them."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.files import replacing

T = TypeVar("T")
FORMAT_VERSION = 1
MODEL, CHECKPOINT = "model.safetensors", "checkpoint.safetensors"
# One key, since safetensors writes several in a random order and equal runs should be equal files.
_METADATA_KEY = "glyphforge"
EMA = "average."
"""In a checkpoint, the prefix of the weights that the model file holds."""
# How the format spells the parts of `Networks`.
_SAVED_PREFIXES = {
    "generator.": "writer.",
    "reverse_generator.": "reverse_writer.",
    "critics.forward.": "critics.onward.",
    "critics.reverse.": "critics.back.",
}


class DamagedFile(GlyphforgeError):
    """A model or checkpoint is missing, cut short or not ours."""


def saved_names(values: Mapping[str, T]) -> dict[str, T]:
    """Values by the name of a tensor of `Networks`, under that tensor's name in a checkpoint."""

    def saved(name: str) -> str:
        prefix = next((prefix for prefix in _SAVED_PREFIXES if name.startswith(prefix)), "")
        return _SAVED_PREFIXES.get(prefix, "") + name.removeprefix(prefix)

    return {saved(name): value for name, value in values.items()}


def save_tensors(path: Path, tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
    # Copies, because safetensors refuses tensors that share memory or are channels-last.
    plain = {
        name: tensor.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in tensors.items()
    }
    text = json.dumps({"format_version": FORMAT_VERSION, **header}, ensure_ascii=False)
    with replacing(path) as temporary:
        temporary.touch()
        usual_mode = temporary.stat().st_mode
        try:
            save_file(plain, temporary, {_METADATA_KEY: text})
        except SafetensorError as error:
            raise OSError(str(error).rpartition(": ")[2]) from error
        with suppress(OSError):  # Some file systems have no modes.
            temporary.chmod(usual_mode)  # save_file lets only the owner read it


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safe_open(os.fspath(path), "pt") as file:
            yield file
    except FileNotFoundError:
        raise DamagedFile(f"{path} does not exist. Give the folder of a run.") from None
    except (SafetensorError, OSError) as error:
        raise DamagedFile(f"{path} is truncated or not a safetensors file ({error}).") from error


def damaged(path: Path) -> DamagedFile:
    return DamagedFile(f"{path} was not saved by glyphforge, or is damaged.")


def load_metadata(path: Path) -> dict[str, Any]:
    """The header as JSON."""
    with _opened(path) as file:
        text = (file.metadata() or {}).get(_METADATA_KEY, "")
    try:
        metadata: dict[str, Any] = json.loads(text)
        newer = metadata["format_version"] > FORMAT_VERSION
    except (KeyError, TypeError, ValueError, RecursionError):
        raise damaged(path) from None
    if newer:
        raise GlyphforgeError(
            f"{path} has format version {metadata['format_version']}, and this release reads up "
            f"to {FORMAT_VERSION}. Upgrade glyphforge."
        )
    return metadata


def load_tensors(path: Path, prefix: str = "") -> dict[str, Tensor]:
    """Those whose names start with `prefix`, which is taken off."""
    with _opened(path) as file:
        names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
        return {name.removeprefix(prefix): file.get_tensor(name) for name in names}


def are_finite(tensors: Mapping[str, Tensor]) -> bool:
    """A sum is far quicker than a look at each value. Adam's moments may overflow harmlessly."""
    weights = (t for n, t in tensors.items() if t.is_floating_point() and "optimizer." not in n)
    sums = [weight.sum(dtype=torch.float32) for weight in weights]
    return not sums or bool(torch.stack(sums).isfinite().all())


def load_weights(path: Path, prefix: str = "") -> dict[str, Tensor]:
    if not are_finite(tensors := load_tensors(path, prefix)):
        raise DamagedFile(f"{path} is damaged: some of its weights are not finite numbers.")
    return tensors
