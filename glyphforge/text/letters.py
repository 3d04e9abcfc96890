"""A line's letters as its image shows them, from left to right."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex

from glyphforge.text.arabic import FINAL, INITIAL, JOINER, MEDIAL, joining_forms
from glyphforge.text.bidi import mirrored, visual_runs

FEWEST_LETTERS = 600
"""With less text than this, a reader learns the lines by heart, and not where their letters are."""
# Lam and alef are written across each other, so they cannot be cut apart.
_LETTER = regex.compile(
    r"(?:\p{Joining_Group=Lam}\p{M}*(?=\p{Joining_Group=Alef}))?[^\u200c\u200d]\p{M}*"
)
_MIRRORED = regex.compile(r"\p{Bidi_Mirrored}")


class Form(NamedTuple):
    """A letter with its marks, and the sides on which it is joined."""

    text: str
    joins_left: bool = False
    joins_right: bool = False

    def spelled_alone(self) -> str:
        """The text for which a font draws this form."""
        before, after = self.joins_right, self.joins_left
        if unicodedata.bidirectional(self.text[0]) == "L":
            before, after = after, before
        return JOINER * before + self.text + JOINER * after


class Letter(NamedTuple):
    form: Form
    after_space: bool
    """Whether there is a space to its left."""
    start: int
    """Where it begins in the text."""
    right_to_left: bool

    @property
    def symbols(self) -> str:
        """What a reader meets from left to right: any space, and then its characters."""
        return " " * self.after_space + self.form.text[:: -1 if self.right_to_left else 1]


@lru_cache(maxsize=64)
def letters_of(text: str) -> tuple[Letter, ...]:
    """Brackets are given as they look, so `(` in right-to-left text is `)`."""
    forms, spaced = joining_forms(text), False
    letters: list[Letter] = []
    for start, stop, right_to_left in visual_runs(text) if text else ():
        for match in list(_LETTER.finditer(text, start, stop))[:: -1 if right_to_left else 1]:
            shown, own = match[0], forms[match.start() : match.end()]
            if shown.isspace():
                spaced = bool(letters)
                continue
            if right_to_left and _MIRRORED.match(shown):
                shown = mirrored(shown[0]) + shown[1:]
            before, after = (
                own[0] in (MEDIAL, FINAL),
                own[0] in (INITIAL, MEDIAL) and FINAL not in own,
            )
            form = Form(shown, after, before) if right_to_left else Form(shown, before, after)
            letters.append(Letter(form, spaced, match.start(), right_to_left))
            spaced = False
    return tuple(letters)


def reading_order(text: str) -> str:
    """The characters that a line's image shows, as a reader meets them from left to right."""
    return "".join(letter.symbols for letter in letters_of(text))


def has_enough_text(texts: Iterable[str | None]) -> bool:
    return sum(len(text.replace(" ", "")) for text in set(texts) if text) >= FEWEST_LETTERS
