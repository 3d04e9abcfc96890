"""Arabic-script joining: which letters connect, and the ligatures that result."""

import regex

ISOLATED, INITIAL, MEDIAL, FINAL = range(4)
JOINER, TATWEEL = "\N{ZERO WIDTH JOINER}", "\N{ARABIC TATWEEL}"

_TRANSPARENT = r"\p{Joining_Type=T}"  # marks, which joining passes over
_JOINS_NEXT = r"[\p{Joining_Type=D}\p{Joining_Type=L}\p{Joining_Type=C}]"
_JOINS_PREVIOUS = r"[\p{Joining_Type=D}\p{Joining_Type=R}\p{Joining_Type=C}]"
_LIGATURE = regex.compile(
    rf"(?:{_JOINS_NEXT}{_TRANSPARENT}*(?={_JOINS_PREVIOUS}))*[^\s\u200c]{_TRANSPARENT}*"
)
_LETTER = regex.compile(r"\P{Joining_Type=T}")


def ligatures(text: str) -> list[str]:
    """Split text into runs of connected letters, in logical order.

    Marks stay with their letter. Whitespace and ZWNJ split and are dropped. A character that
    never joins (a digit, a hamza, a Latin letter) is a ligature by itself.
    """
    return [match[0] for match in _LIGATURE.finditer(text)]


def ligature_starts(text: str) -> list[int]:
    """Where each of the `ligatures` begins."""
    return [match.start() for match in _LIGATURE.finditer(text)]


def joining_forms(text: str) -> list[int]:
    """Each character's form: 0 isolated, 1 initial, 2 medial, 3 final. Marks and spaces get 0."""
    forms = [ISOLATED] * len(text)
    for ligature in _LIGATURE.finditer(text):
        letters = [letter.start() for letter in _LETTER.finditer(text, *ligature.span())]
        if len(letters) > 1:
            for position in letters:
                forms[position] = MEDIAL
            forms[letters[0]], forms[letters[-1]] = INITIAL, FINAL
    return forms
