"""Inception's weights, and its features of a set of images, which are computed only once."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import PIL
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from glyphforge import NEEDS_EVAL_EXTRA, Ink, NotJudged, choose_precision
from glyphforge.reading.cache import cached_bytes, digest
from glyphforge_builtin.metrics import inception
from glyphforge_builtin.metrics.inception import Features, Inception

REPOSITORY, _FILE = "timm/inception_v3.tv_in1k", "model.safetensors"
_DTYPES = {"float32": torch.float32, "bf16": torch.bfloat16}
_CPU_BATCH, _GPU_BATCH = 8, 64


def download_weights() -> Path:
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
    except ImportError:
        raise NotJudged(NEEDS_EVAL_EXTRA) from None
    if isinstance(kept := try_to_load_from_cache(REPOSITORY, _FILE), str):
        return Path(kept)
    try:
        return Path(hf_hub_download(REPOSITORY, _FILE))
    except Exception as error:  # the types vary with the Hub client's version and HTTP library
        raise NotJudged(
            f"{REPOSITORY} could not be downloaded from Hugging Face ({type(error).__name__}). "
            f"Connect once, or set the metric's `weights` to a copy of its {_FILE}"
        ) from error


def _fastest_precision(device: torch.device) -> str:
    """A GPU is fast enough in float32, and a CPU without instructions for bf16 is slower in it."""
    return choose_precision("auto", device) if device.type == "cpu" else "float32"


class Extractor:
    """Keeps each set's features on disk, and loads the network only for a set that is new."""

    def __init__(self, weights: str | None, device: torch.device, precision: str) -> None:
        self.file, self.device = Path(weights) if weights else download_weights(), device
        self.precision = _fastest_precision(device) if precision == "auto" else precision
        try:
            with self.file.open("rb") as stream:
                checksum = hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            raise NotJudged(f"its weights {self.file} cannot be read: {error.strerror}") from error
        self.facts = {
            "weights": f"{self.file.name if weights else REPOSITORY} sha256:{checksum[:12]}",
            "resize": inception.RESIZE,
            "precision": self.precision,
        }
        self._method = [checksum, self.precision, device.type]
        self._version = digest([Path(inception.__file__).read_bytes(), PIL.__version__])
        self._known: dict[str, Features] = {}

    def features(self, inks: Sequence[Ink]) -> Features:
        contents = [(ink.shape, hashlib.sha256(ink.tobytes()).digest()) for ink in inks]
        name = digest(["inception", *self._method, *contents])
        if name not in self._known:
            stored = cached_bytes(name, self._version, lambda: self._compute(inks).tobytes())
            self._known[name] = np.frombuffer(stored, np.float32).reshape(len(inks), -1).copy()
        return self._known[name]

    @cached_property
    def _network(self) -> Inception:
        return Inception(load_file(self.file), self.device, _DTYPES[self.precision])

    def _compute(self, inks: Sequence[Ink]) -> Features:
        size = _CPU_BATCH if self.device.type == "cpu" else _GPU_BATCH
        batches = (inks[start : start + size] for start in range(0, len(inks), size))
        try:
            return np.concatenate([self._network.features(batch) for batch in batches])
        except (SafetensorError, KeyError) as error:
            raise NotJudged(
                f"{self.file} is not Inception v3 in safetensors with torchvision's tensor names. "
                f"Use the {_FILE} of {REPOSITORY}"
            ) from error
