"""HarfBuzz's glyphs for a stretch of text in one font and one direction."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import uharfbuzz as hb

from glyphforge.reading.fonts.font import Font


class PlacedGlyph(NamedTuple):
    """A glyph and its origin, in ems."""

    font: Font
    """The font that has the glyph."""
    glyph: int
    """The glyph's index in that font."""
    x: float
    """How far right its origin is."""
    y: float
    """How far above the baseline its origin is."""


class ShapedGlyph(NamedTuple):
    """A glyph in font units. `cluster` is the index of the first character that it stands for."""

    glyph: int
    cluster: int
    x_offset: int
    y_offset: int
    advance: int


class GlyphRun(NamedTuple):
    """A text, and all that decides its glyphs."""

    font: Font
    text: str
    right_to_left: bool = True
    language: str = ""
    disabled: tuple[tuple[str, range], ...] = ()
    """OpenType features that are turned off, each for some of the characters."""

    def without(self, features: Iterable[str], characters: range) -> Self:
        added = tuple((feature, characters) for feature in features)
        return self._replace(disabled=self.disabled + added)

    def glyphs(self) -> list[ShapedGlyph]:
        """From left to right."""
        buffer = hb.Buffer()
        buffer.add_codepoints(list(map(ord, self.text)))
        buffer.flags = hb.BufferFlags.REMOVE_DEFAULT_IGNORABLES
        buffer.cluster_level = hb.BufferClusterLevel.MONOTONE_CHARACTERS
        buffer.direction = "rtl" if self.right_to_left else "ltr"
        buffer.language = self.language or "und"  # never the machine's locale
        buffer.guess_segment_properties()
        features: dict[str, list[tuple[int, int, bool]] | bool] = {}
        for feature in dict(self.disabled):
            spans = (span for each, span in self.disabled if each == feature)
            features[feature] = [(span.start, span.stop, False) for span in spans]
        if buffer.script == "Arab" and not self.right_to_left and any(map(str.isalpha, self.text)):
            # Latin after an Arabic digit is shaped backwards, where "if" would become "fi".
            features["liga"] = False
        hb.shape(self.font.shaper, buffer, features)
        return [
            ShapedGlyph(info.codepoint, info.cluster, at.x_offset, at.y_offset, at.x_advance)
            for info, at in zip(buffer.glyph_infos, buffer.glyph_positions or [], strict=True)
        ]

    def glyph_ids(self) -> list[int]:
        return [each.glyph for each in self.glyphs()]


def place(
    font: Font, glyphs: Iterable[ShapedGlyph], pen: float = 0.0
) -> tuple[list[PlacedGlyph], float]:
    """The glyphs set from `pen` onwards, and where the pen then stands, in ems."""
    placed, em = [], font.units_per_em
    for glyph, _, x_offset, y_offset, advance in glyphs:
        placed.append(PlacedGlyph(font, glyph, pen + x_offset / em, y_offset / em))
        pen += advance / em
    return placed, pen
