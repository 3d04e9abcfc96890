"""Content accuracy of hanzi, by a pretrained OCR model that training never sees."""

import numpy as np
from attrs import frozen

from glyphforge import OCR_MODEL, Evidence, Images, Metric, NotJudged, Score, read_hanzi
from glyphforge.text.charsets import is_hanzi


def _read_correctly(images: Images, evidence: Evidence) -> list[bool]:
    keys, known = [("ocr", ink.tobytes()) for ink in images.inks], evidence.by_image
    new = {key: ink for key, ink in zip(keys, images.inks, strict=True) if key not in known}
    known |= zip(new, read_hanzi(list(new.values())), strict=True)
    return [known[key] == text for key, text in zip(keys, images.texts, strict=True)]


def _readable_texts(evidence: Evidence) -> set[str | None]:
    """A misreading counts only where the real or the source glyph reads correctly."""
    real = evidence.real
    readable = {t for t, ok in zip(real.texts, _read_correctly(real, evidence), strict=True) if ok}
    if evidence.source:
        rest = evidence.source.first_of(
            [t for t in evidence.source.rows_by_text() if t not in readable]
        )
        readings = read_hanzi(rest.inks)
        readable |= {text for text, read in zip(rest.texts, readings, strict=True) if text == read}
    return readable


@frozen(kw_only=True)
class Ocr(Metric):
    def score(self, images: Images, evidence: Evidence) -> float:
        if not any(text and is_hanzi(text) for text in images.texts):
            raise NotJudged("the OCR model reads only labelled hanzi")
        readable = evidence.shared.cached("ocr-readable", lambda: _readable_texts(evidence))
        correct = _read_correctly(images, evidence)
        judged = [ok for ok, text in zip(correct, images.texts, strict=True) if text in readable]
        if not judged:
            raise NotJudged("the OCR model reads neither the real nor the source glyphs")
        return Score(float(np.mean(judged)), samples=len(judged), weights=OCR_MODEL)
