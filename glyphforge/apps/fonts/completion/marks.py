"""Punctuation: the source's outline, at the drawn glyphs' weight, in the region's place.

The network learns from hanzi alone, so it would distort a mark and pull it to the middle.
"""

from enum import Enum
from functools import cached_property, partial

import numpy as np
from fontTools.misc.transform import Transform

from glyphforge.apps.fonts.completion.drawings import Drawings
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.files.glyph_tables import transformed
from glyphforge.apps.fonts.files.metrics import usual
from glyphforge.apps.fonts.files.vertical_forms import is_set_left, needs_vertical_form
from glyphforge.apps.fonts.parts.shape import Shape, middle_and_size
from glyphforge.apps.fonts.parts.weight import emboldened
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.reading.fonts.font import Font
from glyphforge.text import punctuation as marks

Style = Enum("Style", "MAINLAND TAIWAN JAPAN")
_EVERY_MARK = "bundled:hei-sc"
_EM = 1000.0
_SAMPLE = 48
_SIZES = 0.6, 1.1
# As shares of the cell, from its middle.
_CORNER, _BESIDE, _EDGE = 0.29, 0.25, 0.45
_LOWERED = {"：": 0.07, "；": 0.13}
_SHARES_OF_GAIN = (1, 0.8, 0.6, 0.4, 0.2)


def _advance(font: Font, character: str) -> float:
    glyph = font.shaper.get_nominal_glyph(ord(character))
    return float(font.shaper.get_glyph_h_advance(glyph) * _EM / font.units_per_em)


def _centred(font: Font, character: str) -> Shape:
    """A glyph on an em of 1,000, with the middle of its cell at 0."""
    glyph, scale = font.shaper.get_nominal_glyph(ord(character)), _EM / font.units_per_em
    shape = Shape.drawn_by(partial(font.shaper.draw_glyph_with_pen, glyph))
    middle = complex(_advance(font, character) / 2, font.em_frame[0] * scale)
    return shape.moved(scale * (1 + 1j), -middle)


def _box(shape: Shape) -> tuple[complex, complex]:
    return middle_and_size(shape.flattened)


def _with_gain(shape: Shape, gain: float) -> Shape:
    """As much of the gain as neither fills the hole of 。 nor joins the halves of 《."""
    tried = (emboldened(shape, share * gain * (1 + 1j)) for share in _SHARES_OF_GAIN)
    joined = (Shape.drawn_by(each.draw) for each in tried)
    return next((each for each in joined if each.topology == shape.topology), shape)


class MarkMaker:
    """`usual_style` holds unless the designer's own stops show another."""

    def __init__(self, drawings: Drawings, sources: Sources, usual_style: Style) -> None:
        self._drawings, self._font = drawings, drawings.font
        self._sources, self._usual_style = sources, usual_style
        self._measured: dict[Font, tuple[float, float, float]] = {}

    @cached_property
    def _width(self) -> float:
        return usual((_advance(self._font, c) for c in self._drawings.square), _EM)

    def _drawn_place(self, mark: str) -> tuple[float, float]:
        """How far along its advance the middle of a drawn mark is, and that advance."""
        advance = _advance(self._font, mark)
        return _box(_centred(self._font, mark))[0].real + advance / 2, advance

    @cached_property
    def style(self) -> Style:
        drawn = [c for c in marks.STOPS[:3] if not self._font.lacks(c)]
        if not drawn:
            return self._usual_style
        if 2 * sum(is_set_left(*self._drawn_place(c)) for c in drawn) < len(drawn):
            return Style.TAIWAN
        return Style.MAINLAND if self._usual_style is Style.TAIWAN else self._usual_style

    def changes_in_vertical_text(self, mark: str) -> bool:
        if not self._font.lacks(mark):
            return needs_vertical_form(mark, *self._drawn_place(mark), self._width)
        return mark not in marks.STOPS + marks.TALL_STOPS or self._is_set_left(mark)

    def _is_set_left(self, stop: str) -> bool:
        return self.style is Style.MAINLAND or (self.style is Style.JAPAN and stop in marks.STOPS)

    def outline(self, character: str) -> Outline:
        """A vertical form is made from the designer's own mark, if there is one."""
        mark = marks.HORIZONTAL_FORMS.get(character, character)
        is_drawn = mark != character and not self._font.lacks(mark)
        shape = _centred(self._font, mark) if is_drawn else self._placed(mark)
        scale = self._font.units_per_em / _EM
        move = Transform().translate(self._width * scale / 2, self._font.em_frame[0]).scale(scale)
        if mark != character:
            move = move.transform(self._into_column(mark, _box(shape)[0]))
        return transformed(shape, move)

    def _into_column(self, mark: str, middle: complex) -> Transform:
        if mark in marks.STOPS:
            shift = _CORNER * complex(self._width, _EM) - middle
            return Transform().translate(shift.real, shift.imag)
        if mark in marks.TALL_STOPS:
            return Transform().translate(_BESIDE * self._width - middle.real, 0)
        if mark in marks.DASHES:
            return Transform(0, -_EM / self._width, 1, 0, -middle.imag, 0)
        # A quarter turn, after which a bracket keeps its distance from the text that it encloses.
        spare = (_EM - self._width) / 2 * ((mark in marks.CLOSING) - (mark in marks.OPENING))
        return Transform(
            0, -1, 1, 0, 0 if mark in marks.OPENING + marks.CLOSING else -middle.imag, spare
        )

    def _placed(self, mark: str) -> Shape:
        source = found[0] if (found := self._sources.find(mark)) else self._fallback
        size, weight, stem = self._proportions(source)
        shape = _centred(source, mark).moved(size * (1 + 1j), 0)
        shape = _with_gain(shape, (weight - 1) * min(shape.stem, stem))
        middle, extent = _box(shape)
        if mark in marks.DASHES:
            stretch = self._width / extent.real
            return shape.moved(complex(stretch, 1), -complex(stretch * middle.real, middle.imag))
        return shape.moved(1 + 1j, self._place(mark, middle, extent, size) - middle)

    def _place(self, mark: str, middle: complex, extent: complex, size: float) -> complex:
        """Where the middle of its ink goes."""
        side = (mark in marks.OPENING + marks.OPENING_QUOTES) - (
            mark in marks.CLOSING + marks.CLOSING_QUOTES
        )
        if side:
            is_quote = mark in marks.OPENING_QUOTES + marks.CLOSING_QUOTES
            height = _EDGE * size * _EM - extent.imag / 2 if is_quote else middle.imag
            return complex(side * (_EDGE * self._width - extent.real / 2), height)
        if mark in marks.STOPS and self._is_set_left(mark):
            inset = min(_CORNER * self._width, _EDGE * self._width - extent.real / 2)
            return -complex(inset, _CORNER * size * _EM)
        if mark in marks.TALL_STOPS and self._is_set_left(mark):
            inset = min(_BESIDE * self._width, _EDGE * self._width - extent.real / 2)
            return -complex(inset, _LOWERED.get(mark, 0) * size * _EM)
        return 0j

    @cached_property
    def _fallback(self) -> Font:
        return Font(_EVERY_MARK)

    def _proportions(self, source: Font) -> tuple[float, float, float]:
        """The drawn glyphs' size and weight over the source's, and its stem at their size."""
        if source not in self._measured:
            shared = [
                c for c in self._drawings.square if not (source.lacks(c) or self._font.lacks(c))
            ]
            sample = shared[:: len(shared) // _SAMPLE + 1]
            self._measured[source] = self._compared(source, sample) if sample else (1, 1, _EM)
        return self._measured[source]

    def _compared(self, source: Font, sample: list[str]) -> tuple[float, float, float]:
        def measures(font: Font) -> list[tuple[float, float]]:
            shapes = [_centred(font, character) for character in sample]
            return [(abs(_box(shape)[1]), shape.stem) for shape in shapes]

        own, theirs = np.array(measures(self._font)), np.array(measures(source))
        size, weight = np.median(own / theirs, axis=0).tolist()
        size = min(float(np.clip(size, *_SIZES)), self._width / _EM)
        return size, weight / size, size * float(np.median(theirs[:, 1]))
