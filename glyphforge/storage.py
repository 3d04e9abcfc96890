"""Saving so that nothing is lost, and opening files without running any code from them."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from glyphforge.errors import GlyphforgeError
from glyphforge.files import replacing

FORMAT_VERSION = 1
# One key, since safetensors writes several in a random order and equal runs should be equal files.
_METADATA_KEY = "glyphforge"
_HEADER_KEYS = {"recipe", "alphabet", "styles", "placement", "trained_texts", "data", "step"}


def save_tensors(path: Path, tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
    # Copies, because safetensors refuses tensors that share memory or are channels-last.
    plain = {
        name: tensor.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in tensors.items()
    }
    text = json.dumps({"format_version": FORMAT_VERSION, **header}, ensure_ascii=False)
    with replacing(path) as temporary:
        # Not save_file, which makes a file that only its owner can read.
        temporary.write_bytes(save(plain, {_METADATA_KEY: text}))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safe_open(os.fspath(path), "pt") as file:
            yield file
    except FileNotFoundError:
        raise GlyphforgeError(f"{path} does not exist. Give the folder of a run.") from None
    except (SafetensorError, OSError) as error:
        raise GlyphforgeError(
            f"{path} is truncated or not a safetensors file ({error})."
        ) from error


def load_header(path: Path) -> dict[str, Any]:
    with _opened(path) as file:
        metadata = file.metadata() or {}
    try:
        header: dict[str, Any] = json.loads(metadata[_METADATA_KEY])
        newer = header["format_version"] > FORMAT_VERSION
        if not newer and not header.keys() >= _HEADER_KEYS:
            raise KeyError
    except (KeyError, TypeError, ValueError):
        raise GlyphforgeError(f"{path} was not saved by glyphforge.") from None
    if newer:
        raise GlyphforgeError(
            f"{path} has format version {header['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade glyphforge."
        )
    return header


def load_tensors(path: Path) -> dict[str, Tensor]:
    with _opened(path) as file:
        return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
