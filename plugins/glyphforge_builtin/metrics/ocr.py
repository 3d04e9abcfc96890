"""Content accuracy of hanzi, by a pretrained OCR model that training never sees."""

import importlib.util
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from attrs import frozen
from einops import repeat
from PIL import Image

from glyphforge import Evidence, Images, Ink, Metric, NotJudged, Score
from glyphforge_builtin.metrics import NEEDS_EVAL_EXTRA

_MODEL = "PP-OCRv6_rec_small.onnx"
_HEIGHT, _WIDTH, _BATCH = 48, 64, 8


def _is_ideograph(text: str) -> bool:
    return len(text) == 1 and ("\u3400" <= text <= "\u9fff" or text >= "\U00020000")


class HanziReader:
    """PP-OCR's recogniser alone, asked for its best ideograph at any time step."""

    def __init__(self) -> None:
        package = importlib.util.find_spec("rapidocr")  # only its model file is used
        if not (package and package.origin and importlib.util.find_spec("onnxruntime")):
            raise NotJudged(NEEDS_EVAL_EXTRA)
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.enable_cpu_mem_arena = False
        file = Path(package.origin).parent / "models" / _MODEL
        self.session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        listed = self.session.get_modelmeta().custom_metadata_map["character"].split("\n")
        # Class 0 is CTC's blank.
        classes = {index + 1: c for index, c in enumerate(listed) if _is_ideograph(c)}
        self.columns, self.characters = np.array(list(classes)), list(classes.values())

    def read(self, inks: Sequence[Ink]) -> list[str | None]:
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


hanzi_reader = cache(HanziReader)


def _read_correctly(images: Images, evidence: Evidence) -> list[bool]:
    readings = evidence.cached(("ocr", id(images)), lambda: hanzi_reader().read(images.inks))
    return [reading == text for reading, text in zip(readings, images.texts, strict=True)]


def _readable_texts(evidence: Evidence) -> set[str | None]:
    """A misreading counts only where the real or the source glyph reads correctly."""
    real = evidence.real
    readable = {t for t, ok in zip(real.texts, _read_correctly(real, evidence), strict=True) if ok}
    if evidence.source:
        rest = evidence.source.first_of(
            [t for t in evidence.source.rows_by_text() if t not in readable]
        )
        readings = hanzi_reader().read(rest.inks)
        readable |= {text for text, read in zip(rest.texts, readings, strict=True) if text == read}
    return readable


@frozen(kw_only=True)
class Ocr(Metric):
    def read(self, inks: Sequence[Ink]) -> list[str | None]:
        """What each image reads as. `complete` proofreads with this."""
        return hanzi_reader().read(inks)

    def score(self, images: Images, evidence: Evidence) -> float:
        if not any(text and _is_ideograph(text) for text in images.texts):
            raise NotJudged("the OCR model reads only labelled hanzi")
        readable = evidence.shared.cached("ocr-readable", lambda: _readable_texts(evidence))
        correct = _read_correctly(images, evidence)
        judged = [ok for ok, text in zip(correct, images.texts, strict=True) if text in readable]
        if not judged:
            raise NotJudged("the OCR model reads neither the real nor the source glyphs")
        return Score(float(np.mean(judged)), samples=len(judged), weights=_MODEL)
