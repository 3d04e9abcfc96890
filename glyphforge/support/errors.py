"""Errors that stand for a user's mistake, and the wording they share."""

import difflib
from collections.abc import Collection, Iterable

NEEDS_EVAL_EXTRA = 'it needs the eval extra: pip install ".[eval]" in the checkout'
"""A reason to give `NotJudged` when a package of the `eval` extra is missing."""


class GlyphforgeError(Exception):
    """A problem the user can fix. The message names the cause and the fix."""


class UnsupportedText(GlyphforgeError):
    """One text cannot be drawn or encoded. The message is the reason; other texts go on."""


class NotJudged(GlyphforgeError):
    """A metric has nothing to say about these images. The message is the reason."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped the run, which saved first."""

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.message, self.signal_number = message, signal_number


def choices(given: str, valid: Iterable[str]) -> str:
    """A sentence with the nearest valid spelling, or else all of them."""
    names = sorted(valid)
    if nearest := difflib.get_close_matches(given, names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"The choices are: {', '.join(names)}." if names else "There are none."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some(items: Collection[str], limit: int = 20) -> str:
    """The first few items of what may be a very long list."""
    shown = " ".join(list(items)[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"
