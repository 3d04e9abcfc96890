"""A metric's value, with what it takes to measure it again."""

from typing import Self

Fact = str | float | None
"""A value that a `Score` can record."""


class Score(float):
    """A number that carries facts such as `weights` and `samples` into the evaluation's record."""

    facts: dict[str, Fact]
    """The keyword arguments that it was made with."""

    def __new__(cls, value: float, **facts: Fact) -> Self:
        score = super().__new__(cls, value)
        score.facts = facts
        return score
