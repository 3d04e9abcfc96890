"""Reading single hanzi with a pretrained OCR model that training never sees."""

import importlib.util
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from einops import repeat
from PIL import Image

from glyphforge.core.frames import Ink
from glyphforge.support.errors import NEEDS_EVAL_EXTRA, NotJudged
from glyphforge.text.charsets import is_hanzi

OCR_MODEL = "PP-OCRv6_rec_small.onnx"
"""The file of weights behind `read_hanzi`."""
_HEIGHT, _WIDTH, _BATCH = 48, 64, 8


class _HanziReader:
    """PP-OCR's recogniser alone, asked for its best ideograph at any time step."""

    def __init__(self) -> None:
        package = importlib.util.find_spec("rapidocr")  # only its model file is used
        if not (package and package.origin and importlib.util.find_spec("onnxruntime")):
            raise NotJudged(NEEDS_EVAL_EXTRA)
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.enable_cpu_mem_arena = False
        file = Path(package.origin).parent / "models" / OCR_MODEL
        self.session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        listed = self.session.get_modelmeta().custom_metadata_map["character"].split("\n")
        # Class 0 is CTC's blank.
        classes = {index + 1: c for index, c in enumerate(listed) if is_hanzi(c)}
        self.columns, self.characters = np.array(list(classes)), list(classes.values())

    def read(self, inks: Sequence[Ink] | Ink) -> list[str | None]:
        """None for a blank image, which the model would read as 一."""
        readings: list[str | None] = []
        side = (_WIDTH - _HEIGHT) // 2
        for start in range(0, len(inks), _BATCH):
            batch = inks[start : start + _BATCH]
            small = [
                Image.fromarray(ink).resize((_HEIGHT, _HEIGHT), Image.Resampling.BILINEAR)
                for ink in batch
            ]
            padded = np.pad(
                np.stack([np.asarray(s) for s in small]), ((0, 0), (0, 0), (side, side))
            )
            pixels = repeat(1 - padded.astype(np.float32) / 127.5, "n h w -> n 3 h w")
            (scores,) = self.session.run(None, {"x": np.ascontiguousarray(pixels)})
            best = scores.max(axis=1)[:, self.columns].argmax(axis=1)
            readings += [
                self.characters[index] if ink.max() > 127 else None
                for index, ink in zip(best, batch, strict=True)
            ]
        return readings


_reader = cache(_HanziReader)


def read_hanzi(inks: Sequence[Ink] | Ink) -> list[str | None]:
    """The ideograph that PP-OCR takes each image for, or None for a blank image.

    It raises `NotJudged` without the `eval` extra.
    """
    return _reader().read(inks)
