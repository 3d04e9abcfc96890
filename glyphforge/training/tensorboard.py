"""Logging to TensorBoard."""

import importlib.util
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from glyphforge.support.errors import GlyphforgeError


def require_tensorboard() -> None:
    if not importlib.util.find_spec("tensorboard"):
        raise GlyphforgeError(
            '--tensorboard needs an extra: pip install ".[tensorboard]" in the checkout.'
        )


class Board:
    def __init__(self, folder: Path, steps_done: int) -> None:
        from torch.utils.tensorboard import SummaryWriter

        # A continued run hides what a killed one logged after its last checkpoint.
        self.writer = SummaryWriter(folder, purge_step=steps_done + 1, flush_secs=10)

    def log(self, step: int, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            self.writer.add_scalar(name, value, step)

    def show(self, step: int, picture: Path) -> None:
        with Image.open(picture) as image:
            self.writer.add_image("samples", np.array(image), step, dataformats="HW")

    def close(self) -> None:
        self.writer.close()
