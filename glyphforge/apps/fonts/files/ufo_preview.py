"""A UFO as a font that is only to be looked at, made far more quickly than by compiling."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

import ufoLib2
from fontTools.fontBuilder import FontBuilder
from fontTools.misc.psCharStrings import T2CharString, encodeIntCFF
from fontTools.pens.basePen import BasePen
from ufoLib2.objects import Glyph

from glyphforge.apps.fonts.files.names import glyph_name
from glyphforge.apps.fonts.files.ufo_files import inked_glyphs, units_per_em

_MOVE, _LINE, _CURVE, _END = b"\x15", b"\x05", b"\x08", b"\x0e"  # CFF's operators
_Point = tuple[float, float]
_encoded = cache(encodeIntCFF)


class _BytecodePen(BasePen):  # type: ignore[misc]
    def __init__(self, ufo: ufoLib2.Font) -> None:
        super().__init__(ufo)
        self.code, self._at = bytearray(), (0, 0)

    def _add(self, operator: bytes, *points: _Point) -> None:
        for x, y in points:
            (last_x, last_y), self._at = self._at, (round(x), round(y))
            self.code += _encoded(self._at[0] - last_x) + _encoded(self._at[1] - last_y)
        self.code += operator

    def _moveTo(self, point: _Point) -> None:
        self._add(_MOVE, point)

    def _lineTo(self, point: _Point) -> None:
        self._add(_LINE, point)

    def _curveToOne(self, *points: _Point) -> None:
        self._add(_CURVE, *points)


def preview_font(ufo: ufoLib2.Font, file: Path, characters: Collection[str] | None = None) -> Path:
    """Save the UFO's characters, or some of them, without kerning or features."""
    inked = {c: g for c, g in inked_glyphs(ufo).items() if characters is None or c in characters}
    names = {ord(character): glyph_name(character, ()) for character in inked}
    glyphs = {".notdef": Glyph()} | {names[ord(c)]: glyph for c, glyph in inked.items()}
    shapes = {}
    for name, glyph in glyphs.items():
        glyph.draw(pen := _BytecodePen(ufo))
        shapes[name] = T2CharString(bytes(pen.code + _END))
    em, widths = units_per_em(ufo), {name: max(round(g.width), 0) for name, g in glyphs.items()}
    above, below = round(abs(ufo.info.ascender or em)), round(abs(ufo.info.descender or 0))
    builder = FontBuilder(em, isTTF=False)
    builder.font.recalcBBoxes = False
    builder.setupHead(unitsPerEm=em, xMin=-em, yMin=-em, xMax=2 * em, yMax=2 * em)
    builder.setupGlyphOrder(list(shapes))
    builder.setupCharacterMap(names, allowFallback=True)
    builder.setupCFF("Proof", {}, shapes, {})
    builder.setupHorizontalMetrics({name: (width, 0) for name, width in widths.items()})
    builder.setupHorizontalHeader(
        ascent=above, descent=-below, advanceWidthMax=max(widths.values())
    )
    builder.setupNameTable({"familyName": "Proof", "styleName": "Regular", "psName": "Proof"})
    builder.setupOS2(usWinAscent=above, usWinDescent=below)
    builder.setupPost(keepGlyphNames=False)
    builder.save(file)
    return file
