"""Ranking generated glyphs by how likely each is to be wrong."""

import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np
from attrs import Factory, frozen

from glyphforge.apps.fonts.parts.composer import Origin
from glyphforge.core.frames import Ink
from glyphforge.evaluation.ocr import read_hanzi
from glyphforge.evaluation.strokes.faults import Finding, findings
from glyphforge.support.console import tracked
from glyphforge.support.errors import some

_SUSPECT = 2.0  # the score from which a reason is worth showing
_LOOK_WEIGHTS = np.array([0.5, 0.2, 0.3])  # of the columns of `measure_looks`
_SURE_FAULT = 4.0
_READ_AT_ONCE = 64
_UNJUDGED = ""


@frozen
class Verdict:
    """The proof sheet's opinion of one generated glyph."""

    character: str
    """The glyph's character."""
    score: float
    """How doubtful the glyph is. A higher score is worse."""
    reasons: tuple[str, ...]
    """What looks wrong. It is empty for a glyph that looks ordinary."""


@frozen
class Proof:
    """Verdicts, worst first, and `notes` on what could not be judged."""

    verdicts: list[Verdict]
    notes: list[str]
    remarks: list[str] = Factory(list)
    """Smaller points, which only the sheet shows."""


def _unified(character: str) -> str:
    return unicodedata.normalize("NFC", character)


def reasons_of(origin: Origin) -> list[str]:
    """What was found wrong while the glyph was put together."""
    return ["merged strokes" if fault == "fused strokes" else fault for fault in origin.faults]


def readings(characters: Sequence[str], sources: Ink, built: Ink) -> dict[str, str]:
    """What the OCR model takes each glyph for. Empty where it misreads the source too."""
    read = [
        reading or "nothing"
        for start in tracked("Proofreading", range(0, len(built), _READ_AT_ONCE))
        for reading in read_hanzi(built[start : start + _READ_AT_ONCE])
    ]
    doubted = [row for row, character in enumerate(characters) if read[row] != _unified(character)]
    for row, of_source in zip(doubted, read_hanzi(sources[doubted]), strict=True):
        if of_source != _unified(characters[row]):
            read[row] = _UNJUDGED
    return dict(zip(characters, read, strict=True))


def _standard_scores(looks: Mapping[str, Sequence[float]]) -> dict[str, float]:
    """How each glyph looks, in standard deviations from the font's mean."""
    if not looks:
        return {}
    rows = np.array(list(looks.values()))
    scores = (rows - rows.mean(0)) / np.maximum(rows.std(0), 1e-9) @ _LOOK_WEIGHTS
    return dict(zip(looks, scores.tolist(), strict=True))


def _of_strokes(finding: Finding, *, from_parts: bool) -> tuple[float, list[str]]:
    """What a finding adds to the score, and its reason if that is worth showing.

    A part keeps the designer's proportions and has passed a stroke check of its own. Where its
    strokes are not those of the model's layout, they have mostly only moved.
    """
    suspect, weight = (_SUSPECT + 1, 0.75) if from_parts else (_SUSPECT, 1.5)
    has_moved = from_parts and finding.reason in ("lost stroke", "extra stroke")
    reason = "stroke out of place" if has_moved else finding.reason
    return weight * max(finding.score - suspect + 1, 0), [reason] * (finding.score >= suspect)


def ranked(
    characters: Sequence[str],
    strokes: Mapping[str, Sequence[float]],
    looks: Mapping[str, Sequence[float]],
    read: Mapping[str, str],
    origins: Mapping[str, Origin],
) -> Proof:
    """Worst first, by the rows of `measure_strokes` and `measure_looks`, and by the `readings`."""
    found = dict(zip(strokes, findings(list(strokes.values())), strict=True))
    unlikeness = _standard_scores(looks)

    def verdict(character: str) -> Verdict:
        origin, score = origins.get(character, Origin()), unlikeness.get(character, 0.0)
        sure, likely = reasons_of(origin), ["details"] if score >= _SUSPECT else []
        if read.get(character, _UNJUDGED) not in (_UNJUDGED, _unified(character)):
            sure.append(f"misread as {read[character]}")
        if finding := found.get(character):
            penalty, reasons = _of_strokes(finding, from_parts=bool(origin.parts))
            score, likely = score + penalty, likely + reasons
        score = max(score, 0) + _SURE_FAULT if sure else score
        return Verdict(character, score, tuple(dict.fromkeys(sure + likely)))

    remarks = []
    if unjudged := [character for character, reading in read.items() if reading == _UNJUDGED]:
        remarks.append(
            f"These are too rare to check whether they read as another character: {some(unjudged)}"
        )
    return Proof(sorted(map(verdict, characters), key=lambda each: -each.score), [], remarks)
