"""What one image shows."""

from collections.abc import Iterable
from enum import StrEnum

from glyphforge.text.arabic import ligatures
from glyphforge.text.items import normalize, split_items


class Unit(StrEnum):
    """What one image shows. Each member is equal to its name in lower case, as recipes spell it."""

    CHARACTER = "character"
    """One character, such as a hanzi."""
    LIGATURE = "ligature"
    """One run of joined Arabic-script letters."""
    WORD = "word"
    """A word or a line."""

    @property
    def is_glyph(self) -> bool:
        """Whether an image is one character, at its own size and place in the em square."""
        return self is Unit.CHARACTER

    @property
    def has_natural_width(self) -> bool:
        """Whether an image is as wide as its word or line needs. Otherwise it is a square."""
        return self is Unit.WORD

    def items_of(self, text: str, language: str = "") -> list[str]:
        """Split a text into normalised characters, ligatures or words."""
        items = split_items(text, "character" if self.is_glyph else "word", language)
        return ligatures(" ".join(items)) if self is Unit.LIGATURE else items

    def fits(self, label: str) -> bool:
        """Whether one image can show all of this label."""
        if self.is_glyph:
            return len(label) == 1
        return self.has_natural_width or len(ligatures(label)) == 1


def unit_of(texts: Iterable[str | None]) -> Unit:
    """The smallest unit that nine in ten of the texts fit."""
    labels = [normalize(text).strip() for text in texts if text]
    return next(unit for unit in Unit if sum(map(unit.fits, labels)) >= 0.9 * len(labels))
