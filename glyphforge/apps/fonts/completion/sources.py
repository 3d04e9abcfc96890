"""The fonts whose glyphs are restyled."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import frozen

from glyphforge.apps.fonts.completion.choosing import canonical, is_full_width
from glyphforge.apps.fonts.files.coverage import is_ideograph
from glyphforge.core.frames import Ink, Placement
from glyphforge.reading.fonts.drawing import draw_character
from glyphforge.reading.fonts.font import Font
from glyphforge.text import charsets

BUNDLED_SOURCES = {"gb2312-1": "bundled:noto-sans-sc", "big5-1": "bundled:noto-sans-tc"}
_JAPANESE = "shift_jis"


def regional_font(path: str | Path, region: str, drawn: Sequence[str]) -> Font:
    """A font, or of a collection the face for this region, or for Japan if `drawn` is Japanese."""
    fits = [
        sum(bool(c.encode(encoding, "ignore")) for c in drawn)
        for encoding in ("gb2312", "big5", _JAPANESE)
    ]
    return Font(path, texts=drawn if fits[-1] > max(fits[:-1]) else charsets.charset(region))


@frozen
class Sources:
    """The font that the model learns from, and others that only supply what it lacks."""

    main: Font
    named: Font | None = None
    other_region: Font | None = None
    """This supplies only ideographs, since each region places its punctuation in its own way."""

    def find(self, character: str) -> tuple[Font, str] | None:
        """The font to take a character from, and the character that it has it as."""
        fonts = [self.main, self.named, self.other_region if is_ideograph(ord(character)) else None]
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
