"""Bring text to one spelling, and split it into the items that a model draws."""

import unicodedata
from typing import Literal

import regex

from glyphforge.support.errors import GlyphforgeError
from glyphforge.text.languages import ARABIC_TO_URDU, primary_language

MAX_TEXT_LENGTH = 500

# Padding and DOS's end of file; soft hyphen, zero-width space, word joiner and BOM; then direction
# marks and variation selectors.
_INVISIBLE = regex.compile(
    r"[\0\x1a\u00ad\u200b\u2060\ufeff\p{Bidi_Control}\p{Variation_Selector}]"
)
# All but the signs for two honorific phrases and the rial, which look unlike their letters.
_PRESENTATION_FORM = regex.compile(r"(?![\ufdfa-\ufdfc])[\ufb50-\ufdff\ufe70-\ufefc]")
_LANGUAGE_TAG = regex.compile(r"(?i)|(?!urd)[a-z]{2,3}(-[a-z0-9]{2,8})*")
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"


def check_language(language: str) -> None:
    """A name such as `urdu` would otherwise be taken for some other language, without a word."""
    if not _LANGUAGE_TAG.fullmatch(language):
        raise GlyphforgeError(
            f"{language!r} is not a language tag. Urdu is ur, Arabic is ar and Persian is fa."
        )


def normalize(text: str, language: str = "") -> str:
    """Return text in NFC and base letters, without characters that neither draw nor affect joining.

    With `language="ur"`, Arabic letters become the Urdu ones that they stand in for.
    """
    text = _INVISIBLE.sub("", text)
    # NFKC only here: elsewhere it would rewrite full-width forms, radicals and fractions.
    # It puts a space before a mark's isolated form, which would split the word.
    text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]).strip(), text)
    text = unicodedata.normalize("NFC", text)
    if primary_language(language) == "ur":
        # Compose before folding, as only the Arabic yeh takes a hamza, and after, for heh goal.
        text = unicodedata.normalize("NFC", text.translate(ARABIC_TO_URDU))
    return text


def split_items(
    text: str, unit: Literal["character", "word", "line"], language: str = ""
) -> list[str]:
    """Split text into normalised characters, words or lines, keeping order and repeats."""
    text = normalize(text, language)
    if unit == "character":
        items = list("".join(text.split()))
    elif unit == "word":
        items = text.split()
    else:
        items = [" ".join(line.split()) for line in text.splitlines()]
    return [item for item in items if item.strip(_JOINERS + " ")]
