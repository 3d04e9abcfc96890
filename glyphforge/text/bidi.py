"""The order of mixed-direction text (UAX #9), for images and for their labels."""

import re
from itertools import accumulate, groupby
from typing import NamedTuple

from bidi import get_display

_LEVELS = re.compile(r"^ *levels: \[(.*?)\]", re.MULTILINE | re.DOTALL)


class Run(NamedTuple):
    """A stretch of text that reads in one direction."""

    start: int
    stop: int
    right_to_left: bool


def visual_order(text: str) -> str:
    """The characters as an image shows them from left to right.

    Brackets are mirrored where the text runs right to left, and marks follow their letter.
    """
    return str(get_display(text))


def mirrored(character: str) -> str:
    """What a character looks like in right-to-left text, where `(` is `)`."""
    return str(get_display(character, base_dir="R"))


def _levels(text: str) -> list[int]:
    # The library gives the levels behind `visual_order` only in its dump, one for each UTF-8 byte.
    (dump,) = _LEVELS.findall(str(get_display(text, debug=True)))
    by_byte = re.findall(r"\d+", dump)
    return [int(by_byte[end - 1]) for end in accumulate(len(each.encode()) for each in text)]


def visual_runs(text: str) -> list[Run]:
    """The runs of one line from left to right, in the order of `visual_order`."""
    runs, start = [], 0
    for level, members in groupby(_levels(text)):
        stop = start + len(list(members))
        runs.append((level, Run(start, stop, level % 2 == 1)))
        start = stop
    for level in range(max((level for level, _ in runs), default=0), 0, -1):  # rule L2
        stretches = groupby(runs, key=lambda run: run[0] >= level)
        runs = [run for turn, each in stretches for run in list(each)[:: -1 if turn else 1]]
    return [run for _, run in runs]
