"""How far a reading is from the truth."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein


def edit_distance(first: str, second: str) -> int:
    return Levenshtein.distance(first, second)


def character_error_rate(readings: Sequence[str], truths: Sequence[str]) -> float:
    return sum(map(edit_distance, readings, truths)) / sum(map(len, truths))


def misread_share(reading: str, truth: str, judged: Sequence[bool]) -> float:
    """The edits at the `judged` characters of the truth, over their number.

    One edit is let pass, since any reader makes some, and a short word would fail by it.
    """
    edits = sum(
        judged[min(edit.src_pos, len(truth) - 1)]
        for edit in Levenshtein.editops(truth, reading)
        if edit.tag != "insert" or reading[edit.dest_pos] != " "
    )
    return max(edits - 1, 0) / max(sum(judged), 1)
