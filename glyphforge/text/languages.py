"""Telling Urdu from the other languages of its script."""

from collections.abc import Iterable

import regex

URDU_LETTERS = "ٹڈڑںھہۂۃےۓ"
"""Those that neither Arabic nor Persian has."""
ARABIC_TO_URDU = str.maketrans(
    {
        "\N{ARABIC LETTER YEH}": "\N{ARABIC LETTER FARSI YEH}",
        "\N{ARABIC LETTER ALEF MAKSURA}": "\N{ARABIC LETTER FARSI YEH}",
        "\N{ARABIC LETTER KAF}": "\N{ARABIC LETTER KEHEH}",
        "\N{ARABIC LETTER HEH}": "\N{ARABIC LETTER HEH GOAL}",
        "\N{ARABIC LETTER TEH MARBUTA}": "\N{ARABIC LETTER TEH MARBUTA GOAL}",
    }
)
# Urdu, Kashmiri, Sindhi, Punjabi and Saraiki.
_WITH_URDU_DIGITS = ("ur", "ks", "sd", "pa", "pnb", "skr")
_LETTER = regex.compile(r"(?V1)[\p{Arabic}&&\p{Letter}]")
_ARABIC_OR_PERSIAN = regex.compile(r"[\u0621-\u064aپچژکگیۀٱ\ufb50-\ufdff]")
# They are a tenth of real Urdu. Other texts have a few, such as an undotted noon.
_LEAST_URDU_SHARE = 0.02


def primary_language(tag: str) -> str:
    return tag.lower().partition("-")[0]


def writes_urdu_digits(language: str) -> bool:
    return primary_language(language) in _WITH_URDU_DIGITS


def looks_urdu(texts: Iterable[str]) -> bool:
    """Whether the texts are in Urdu, to judge by their letters.

    Pashto, Sindhi and Uyghur use some of Urdu's letters, but more of their own.
    """
    letters = _LETTER.findall("".join(texts))
    urdu = sum(letter in URDU_LETTERS for letter in letters)
    foreign = sum(not _ARABIC_OR_PERSIAN.match(letter) for letter in letters) - urdu
    return urdu > foreign and urdu >= _LEAST_URDU_SHARE * len(letters)


def language_of(labels: Iterable[str]) -> str:
    """`ur`, unless folding to Urdu would respell labels that are in another language."""
    text = "".join(labels)
    return "ur" if looks_urdu(text) or text.translate(ARABIC_TO_URDU) == text else ""
