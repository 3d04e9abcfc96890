"""The fonts whose glyphs are restyled."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import frozen

from glyphforge.apps.fonts.completion.choosing import canonical, is_full_width, is_japanese
from glyphforge.apps.fonts.completion.nearest_source import GENRES
from glyphforge.apps.fonts.files.coverage import is_ideograph
from glyphforge.core.frames import Ink, Placement
from glyphforge.reading.fonts.drawing import draw_character
from glyphforge.reading.fonts.font import Font
from glyphforge.text import charsets

SMALL_SOURCES = {"gb2312-1": "bundled:noto-sans-sc", "big5-1": "bundled:noto-sans-tc"}
"""By region, the common characters of the bundled sans, which some saved runs learned from."""


def regional_font(path: str | Path, region: str, drawn: Sequence[str]) -> Font:
    """A font, or of a collection the face for this region, or for Japan if `drawn` is Japanese."""
    return Font(path, texts=drawn if is_japanese(drawn) else charsets.charset(region))


def relatives_of(path: str | Path) -> list[Font]:
    """The other bundled fonts of this one's design."""
    region = next((region for region, small in SMALL_SOURCES.items() if small == path), None)
    if region:
        family = [*SMALL_SOURCES.values(), GENRES["sans"][region], *GENRES["sans"].values()]
    else:
        family = next(([*each.values()] for each in GENRES.values() if path in each.values()), [])
    return [Font(other) for other in dict.fromkeys(family) if other != path]


@frozen
class Sources:
    """The font that the model learns from, and others that only supply what it lacks."""

    main: Font
    named: Font | None = None
    relatives: Sequence[Font] = ()
    """Of the same design. They supply only ideographs, as each region has its own punctuation."""

    def find(self, character: str) -> tuple[Font, str] | None:
        """The font to take a character from, and the character that it has it as."""
        fonts = [self.main, self.named, *(self.relatives if is_ideograph(ord(character)) else ())]
        found = ((f, c) for f in fonts for c in (character, canonical(character)) if f)
        return next(((f, c) for f, c in found if len(c) == 1 and not f.lacks(c)), None)

    def why_not(self, character: str) -> str | None:
        """Why a character cannot be generated, or None if it can."""
        if not is_full_width(character):
            return "it is not a full-width character, and only those are generated"
        if self.find(character):
            return None
        font = self.named or self.main
        name = font.face_names[font.face] or Path(font.path).name  # A proof sheet shows this.
        return f"it is {font.lacks(character)} {name}; name a --source that has it"

    def drawn(
        self, characters: Sequence[str], size: int, placement: Placement | None = None
    ) -> Ink:
        """Blank where no font has the character."""
        inks = np.zeros((len(characters), size, size), np.uint8)
        for row, character in enumerate(characters):
            if found := self.find(character):
                inks[row] = draw_character(*found, size, placement or Placement())
        return inks
