"""`glyphforge score-answers`: recognition accuracy from what readers sent back."""

import json
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from attrs import frozen

from glyphforge.apps.human_study.pages import KEY
from glyphforge.evaluation.comparing import mean_and_spread
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.public_functions import public_function
from glyphforge.support.textfiles import read_text
from glyphforge.text.items import normalize


@frozen
class Recognition:
    """How well people read one method's images. A share is None if nobody answered for it."""

    name: str
    """The run or folder, or the real images."""
    recognition_accuracy: float | None
    """The mean of the readers' shares of right answers. "Cannot read" is a wrong answer."""
    spread: float | None
    """The standard deviation between readers."""
    readers: int
    """How many readers answered for its images."""
    answers: int
    """How many answers they gave."""
    unanswered: int
    """How many of its images were left without an answer."""


@frozen
class _Sheet:
    reader: str
    page: int
    answers: list[str | None]


def _read_json(file: Path, what: str, keys: set[str]) -> dict[str, Any]:
    try:
        content = json.loads(read_text(file))
    except json.JSONDecodeError as error:
        raise GlyphforgeError(f"{file} is not {what}: {error}.") from error
    if not (isinstance(content, dict) and keys <= content.keys()):
        raise GlyphforgeError(f"{file} is not {what}.")
    return content


def _read_sheet(file: Path, key: Mapping[str, Any]) -> _Sheet:
    what = "a file that a reading test's Save button made"
    sheet = _read_json(file, what, {"test", "page", "reader", "answers"})
    if sheet["test"] != key["test"]:
        raise GlyphforgeError(f"{file} answers another reading test than this folder's.")
    page, answers = sheet["page"], sheet["answers"]
    if not (
        type(page) is int
        and 1 <= page <= len(key["pages"])
        and isinstance(answers, list)
        and len(answers) == len(key["pages"][page - 1])
        and all(isinstance(answer, str | None) for answer in answers)
    ):
        raise GlyphforgeError(f"{file} has been changed: its answers do not fit its page.")
    return _Sheet(str(sheet["reader"]), page, answers)


@public_function
def score_answers(test: str | Path, answers: Sequence[str | Path]) -> list[Recognition]:
    """Mark answer files, or folders of them, by the key in the folder that `reading_test` made."""
    file = Path(test) / KEY if Path(test).is_dir() else Path(test)
    key = _read_json(file, "a reading test's key", {"test", "language", "makers", "pages"})
    marks: dict[str, list[list[bool | None]]] = {name: [] for name in key["makers"]}
    files: dict[tuple[str, int], Path] = {}
    listed = (sorted(p.glob("*.json")) if p.is_dir() else [p] for p in map(Path, answers))
    for path in chain.from_iterable(listed):
        sheet = _read_sheet(path, key)
        if (who := (sheet.reader, sheet.page)) in files:
            raise GlyphforgeError(
                f"{files[who]} and {path} are one reader's answers to one page. Pass the later one."
            )
        files[who] = path
        for by_reader in marks.values():
            by_reader.append([])
        for truth, answer in zip(key["pages"][sheet.page - 1], sheet.answers, strict=True):
            typed = answer and " ".join(normalize(answer, key["language"]).split())
            marks[truth["by"]][-1].append(None if typed is None else typed == truth["text"])
    return [_recognition(name, by_reader) for name, by_reader in marks.items()]


def _recognition(name: str, by_reader: Sequence[Sequence[bool | None]]) -> Recognition:
    given = [[mark for mark in marks if mark is not None] for marks in by_reader]
    shares = [sum(marks) / len(marks) for marks in given if marks]
    mean, spread = mean_and_spread(shares) if shares else (None, None)
    answers = sum(map(len, given))
    return Recognition(name, mean, spread, len(shares), answers, sum(map(len, by_reader)) - answers)
