"""`glyphforge score-answers`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from attrs import asdict
from typer import Argument

import glyphforge
from glyphforge.cli.options import (
    Json,
    print_json,
    print_rows,
)
from glyphforge.support.errors import counted

if TYPE_CHECKING:
    pass


def score_answers(
    test: Annotated[Path, Argument(help="The folder that reading-test made.")],
    answers: Annotated[
        list[Path], Argument(help="The files that readers sent back, or their folder.")
    ],
    as_json: Json = False,
) -> None:
    """Give recognition accuracy from the answers to a reading test."""
    from glyphforge.evaluation.results import shown

    results = glyphforge.score_answers(test, answers)
    if as_json:
        print_json([asdict(result) for result in results])
        return
    header = ["", "recognition_accuracy", "from", "unanswered"]
    rows = [
        [
            each.name,
            shown(each.recognition_accuracy, each.spread),
            f"{counted(each.answers, 'answer')} by {counted(each.readers, 'reader')}",
            f"{each.unanswered:,}",
        ]
        for each in results
    ]
    print_rows([header, *rows])
