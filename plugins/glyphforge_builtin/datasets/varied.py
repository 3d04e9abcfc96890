"""Templates for handwriting that differ from one sample to the next."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from attrs import evolve, field, frozen

from glyphforge import (
    FilePath,
    Frame,
    GlyphforgeError,
    Images,
    Ink,
    Placement,
    Unit,
    UnsupportedText,
    between,
)
from glyphforge.reading.contents import Contents, contents_of, font_files, is_font
from glyphforge.reading.fonts.coverage import can_draw
from glyphforge.reading.fonts.font import NASKH, Font
from glyphforge.reading.fonts.glyph_check import Misdrawn
from glyphforge.reading.fonts.shaping import would_borrow
from glyphforge.reading.fonts.suitability import NASTALIQ
from glyphforge.reading.fonts.templates import JOINED_HAND, PRINTED_HAND
from glyphforge.reading.limits import require_room
from glyphforge_builtin.datasets.font import FontDataset, FontImages
from glyphforge_builtin.datasets.template_jitter import Template

# Other letter forms that the same writers use.
_RELATIVES = {
    NASKH: (
        "bundled:aref-ruqaa",
        "bundled:noto-sans-arabic",
        "bundled:book-arabic",
    )
}
# Fonts with more letters, for the texts that a bundled template cannot draw.
_STAND_INS = {NASTALIQ: NASKH, JOINED_HAND: PRINTED_HAND}
_TRAINING_COPIES = 1000
_MOST_WIDENED = 1.5
log = logging.getLogger("glyphforge")


def _aspect(ink: Ink) -> float:
    rows, columns = np.nonzero(ink)
    return float((np.ptp(columns) + 1) / (np.ptp(rows) + 1))


def _as_wide_as(model: Ink, font: FontImages, frame: Frame, text: str) -> Ink:
    """The frame's stretch was fitted to the first font. A compact one would stay cramped."""
    wider = min(_aspect(model) / _aspect(font.ink(frame, text)), _MOST_WIDENED)
    return font.ink(evolve(frame, placement=Placement(frame.placement.scale_x * wider)), text)


class VariedImages(FontImages):
    options: "VariedFont"
    varies = True

    def __init__(self, fonts: Sequence[Font], options: "VariedFont") -> None:
        super().__init__(fonts[0], options)
        self.others = [FontImages(font, options) for font in fonts[1:]]
        self._templates = lru_cache(maxsize=256)(self._measured)

    def __str__(self) -> str:
        return f"variations of {', '.join(str(each.font) for each in (self, *self.others))}"

    @cached_property
    def _last_resort(self) -> FontImages:
        return FontImages(Font(_STAND_INS.get(str(self.font.path), NASKH)), self.options)

    def ink(self, frame: Frame, text: str) -> Ink:
        """In the first font, unless that lacks a letter or would show something else."""
        try:
            return super().ink(frame, text)
        except UnsupportedText as reason:
            # Naskh must not hide that a user's font is for another script.
            may_stand_in = isinstance(reason, Misdrawn) or self.font.path in _STAND_INS
            for other in [*self.others, self._last_resort] if may_stand_in else self.others:
                with suppress(UnsupportedText):
                    return other.ink(frame, text)
            raise

    def _measured(self, frame: Frame, text: str, font: int) -> Template:
        large = evolve(frame, size=2 * frame.size)
        ink = self.ink(large, text)
        if font and not would_borrow(self.others[font - 1].font, self.font, text):
            with suppress(UnsupportedText):  # the first font then stands in
                ink = _as_wide_as(ink, self.others[font - 1], large, text)
        # In a line, a gap that grew would look like a space that the label lacks.
        return Template.measured(ink, gaps_may_grow=" " not in text)

    def vary(self, frame: Frame, text: str, rng: np.random.Generator) -> Ink:
        template = self._templates(frame, text, int(rng.integers(1 + len(self.others))))
        return template.loosened(frame.size, frame.margin, self.options.looseness, rng)

    def letter(self, frame: Frame, text: str, variant: int) -> tuple[Ink, float]:
        fonts = [self, *self.others]
        return FontImages.letter(fonts[variant % len(fonts)], frame, text, variant)

    def load(self, frame: Frame, texts: Sequence[str] = ()) -> Images:
        """Each text as printed, and then its variations."""
        if not frame.unit.has_natural_width:
            raise GlyphforgeError(f'varied-font draws words. For a {frame.unit}, use = "font".')
        first_load = not self._checked
        images = super().load(frame, texts)
        drawn, rng = list(images.rows_by_text()), np.random.default_rng(0)
        for other in self.others if drawn and first_load else ():
            if not any(can_draw(other.font, text) for text in drawn):
                log.warning("%s can draw none of the texts, and is not used.", other.font)
        copies = -(-_TRAINING_COPIES // max(1, len(drawn)))
        require_room(self, (1 + copies) * len(drawn), (1 + copies) * frame.pixels_for(drawn))
        for text in drawn:
            for _ in range(copies):
                images.add(self.vary(frame, text, rng), text)
        return images


@frozen(kw_only=True)
class VariedFont(FontDataset):
    """For words. Each sample is in a random one of its fonts, at a hand's uneven pace."""

    path: FilePath
    """As for `font`, or a folder of fonts. The first by name sets the width of a word."""
    looseness: float = field(default=1.0, validator=between(0, 2))
    """How much the joins, gaps, letter sizes and baseline vary."""
    relatives: bool = True
    """With the bundled Naskh, also use the three other bundled Arabic fonts."""

    @classmethod
    def accepts(cls, path: Path, unit: Unit) -> bool:
        return is_font(path) or contents_of(path, unit) is Contents.FONTS

    def _fonts(self) -> list[Font]:
        if files := font_files(Path(self.path)):
            return list(map(Font, files))
        first = self._font()
        others = _RELATIVES.get(str(first.path), ()) if self.relatives else ()
        return [first, *map(Font, others)]

    def pinned(self, texts: Sequence[str]) -> Self:
        return self._knowing(texts) if font_files(Path(self.path)) else super().pinned(texts)

    def build(self) -> VariedImages:
        return VariedImages(self._fonts(), self)
