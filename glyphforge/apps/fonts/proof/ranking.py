"""Ranking generated glyphs by how likely each is to be wrong."""

import unicodedata
from collections.abc import Mapping, Sequence

from attrs import Factory, frozen

from glyphforge.apps.fonts.parts.composer import Origin
from glyphforge.core.frames import Ink
from glyphforge.evaluation.ocr import read_hanzi
from glyphforge.evaluation.strokes.faults import findings
from glyphforge.support.console import tracked
from glyphforge.support.errors import some

SUSPECT = 2.0
"""The score from which a glyph's reason is worth showing."""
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


def ranked(
    characters: Sequence[str],
    strokes: Mapping[str, Sequence[float]],
    read: Mapping[str, str],
    origins: Mapping[str, Origin],
) -> Proof:
    """Worst first, by the rows of `measure_strokes` and the `readings` of those that have them."""
    found = dict(zip(strokes, findings(list(strokes.values())), strict=True))
    verdicts = []
    for character in characters:
        score = found[character].score if character in found else 0.0
        reasons: list[str] = [found[character].reason] if score >= SUSPECT else []
        if read.get(character, _UNJUDGED) not in (_UNJUDGED, _unified(character)):
            score = max(score, 0) + SUSPECT
            reasons.append(f"misread as {read[character]}")
        verdicts.append(Verdict(character, score, tuple(reasons)))
    remarks = []
    if unjudged := [character for character, reading in read.items() if reading == _UNJUDGED]:
        remarks.append(
            f"These are too rare to check whether they read as another character: {some(unjudged)}"
        )
    return Proof(sorted(verdicts, key=lambda verdict: -verdict.score), [], remarks)
