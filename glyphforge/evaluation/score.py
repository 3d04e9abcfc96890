"""A metric's value, with what it takes to measure it again."""

from typing import Self


class Score(float):
    """A number that carries facts such as `weights` and `samples` into the evaluation's record."""

    facts: dict[str, str | float]

    def __new__(cls, value: float, **facts: str | float) -> Self:
        score = super().__new__(cls, value)
        score.facts = facts
        return score
