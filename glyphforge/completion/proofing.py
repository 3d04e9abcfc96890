"""Ranking generated glyphs by how likely each is to be wrong."""

from collections.abc import Sequence

from attrs import frozen

from glyphforge.console import tracked
from glyphforge.errors import NotJudged, some
from glyphforge.fontbuild import stroke_faults
from glyphforge.frames import Ink
from glyphforge.registry import plugins

SUSPECT = 2.0
"""The score from which a glyph's reason is worth showing."""
_READ_AT_ONCE = 64


@frozen
class Verdict:
    """`reasons` is empty for a glyph that looks ordinary."""

    character: str
    score: float
    reasons: tuple[str, ...]


@frozen
class Proof:
    """Verdicts, worst first, and `notes` on what could not be judged."""

    verdicts: list[Verdict]
    notes: list[str]


def misreadings(
    characters: Sequence[str], sources: Ink, built: Ink
) -> tuple[dict[str, str], list[str]]:
    """What the OCR model takes misread glyphs for, and the characters that it cannot judge."""
    reader = plugins().find("metric", "ocr").component.load()()
    readings = [
        reading
        for start in tracked("Proofreading", range(0, len(built), _READ_AT_ONCE))
        for reading in reader.read(built[start : start + _READ_AT_ONCE])
    ]
    doubted = [row for row, character in enumerate(characters) if readings[row] != character]
    misread, unjudged = {}, []
    for row, of_source in zip(doubted, reader.read(sources[doubted]), strict=True):
        if of_source == characters[row]:
            misread[characters[row]] = readings[row] or "nothing"
        else:
            unjudged.append(characters[row])
    return misread, unjudged


def rank(
    characters: Sequence[str], layouts: Ink, built: Ink, misread: dict[str, str]
) -> list[Verdict]:
    """Worst first. `layouts` are the warped sources, and `built` the font's own rendering."""
    verdicts = []
    for character, finding in zip(characters, stroke_faults(layouts, built), strict=True):
        score = finding.score
        reasons: list[str] = [finding.reason] if score >= SUSPECT else []
        if character in misread:
            score = max(score, 0) + SUSPECT
            reasons.append(f"misread as {misread[character]}")
        verdicts.append(Verdict(character, score, tuple(reasons)))
    return sorted(verdicts, key=lambda verdict: -verdict.score)


def proofread(characters: Sequence[str], sources: Ink, layouts: Ink, built: Ink) -> Proof:
    notes = []
    try:
        misread, unjudged = misreadings(characters, sources, built)
        if unjudged:
            notes.append(
                "Misreading is not judged where the OCR model does not read the source glyph "
                f"either: {some(unjudged)}"
            )
    except NotJudged as reason:
        misread = {}
        notes.append(f"Strokes and weight were checked, but misreading is not judged: {reason}.")
    return Proof(rank(characters, layouts, built, misread), notes)
