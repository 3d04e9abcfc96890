"""The hashes and marks that tell generated glyphs from drawn ones."""

import hashlib
import json
import struct
import zlib
from collections.abc import Iterable
from itertools import chain

import uharfbuzz as hb
from fontTools.pens.basePen import BasePen
from fontTools.ttLib import TTFont
from ufoLib2.objects import Glyph

from glyphforge.apps.fonts.files.memory import UNKNOWN_SHAPE

GENERATED_KEY = "org.glyphforge.generated"
"""In a UFO glyph's lib: the hash of its shape as it was generated."""
MARK_COLOUR = "1,0.6,0.2,1"
_Point = tuple[float, float]


class _HashPen(BasePen):  # type: ignore[misc]
    """Hashes a shape, whatever an editor does on saving it.

    That may be to reorder contours, move their start points, spell out TrueType's implied points
    or reverse all of them. Reversing only some changes the ink, and so the hash.
    """

    def __init__(self) -> None:
        super().__init__()
        self._segments: list[tuple[_Point, ...]] = []
        self._parts: list[object] = []

    def _moveTo(self, point: _Point) -> None:
        self._start = self._at = point

    def _curveToOne(self, *points: _Point) -> None:
        if points != (self._at,):
            self._segments.append((self._at, *points))
        self._at = points[-1]

    _lineTo = _qCurveToOne = _curveToOne

    def _closePath(self) -> None:
        self._lineTo(self._start)

    def addComponent(self, name: str, transformation: Iterable[float]) -> None:
        self._parts.append(tuple(map(float, transformation)))

    def hash(self, advance: float, *oddities: object) -> str:
        segments = min(sorted(self._segments), sorted(each[::-1] for each in self._segments))
        numbers = [advance, *chain.from_iterable(chain.from_iterable(segments))]
        points = struct.pack(f"<{len(numbers)}f", *numbers)
        return f"{zlib.crc32(points + repr([*self._parts, *oddities]).encode()):08x}"


def outline_hash(glyph: Glyph) -> str:
    """A hash of a UFO glyph's points, components and advance."""
    pen = _HashPen()
    glyph.draw(pen)
    return pen.hash(glyph.width)


def outline_hashes(shaper: hb.Font, tables: TTFont, characters: Iterable[str]) -> dict[str, str]:
    """The `outline_hash` of characters in a binary font. `tables` is that font, freshly read."""
    hashes = {}
    for character in characters:
        glyph, pen = shaper.get_nominal_glyph(ord(character)), _HashPen()
        shaper.draw_glyph_with_pen(glyph, pen)
        unseen = _unseen_edits(tables, glyph) if "glyf" in tables else ()
        hashes[character] = pen.hash(shaper.get_glyph_h_advance(glyph), *unseen)
    return hashes


def _unseen_edits(tables: TTFont, glyph: int) -> tuple[object, ...]:
    """Drawing hides that a glyph is a composite, or that its points moved without its bearing."""
    name = tables.getGlyphName(glyph)
    if not (data := getattr(tables["glyf"].glyphs.get(name), "data", b"")):
        return ()
    contours, left = struct.unpack_from(">hh", data)
    shift = left - tables["hmtx"][name][1]
    return (contours < 0, shift) if contours < 0 or shift else ()


def digest(value: object) -> str:
    """A short hash of plain data, in which 1 and 1.0 are the same."""
    plain = json.loads(json.dumps(value, default=repr), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


def points_hash(glyph: Glyph) -> str:
    """A hash of a UFO glyph's width, components and points, in whatever order they are joined."""
    contours = [sorted((p.x, p.y, p.type is None) for p in contour) for contour in glyph.contours]
    components = [(part.baseGlyph, *part.transformation) for part in glyph.components]
    return digest([sorted(contours), sorted(components), glyph.width])


def mark_generated(glyph: Glyph, shape: str | None = None) -> None:
    """Mark a UFO glyph as generated in its present shape. A designer's own colour stays."""
    glyph.lib[GENERATED_KEY] = outline_hash(glyph) if shape is None else shape
    glyph.markColor = glyph.markColor or MARK_COLOUR


def check_mark(glyph: Glyph, shape: str) -> None:
    """Take the mark off a glyph that was edited. `shape` is its `outline_hash`."""
    if (mark := glyph.lib.get(GENERATED_KEY)) in (None, UNKNOWN_SHAPE, shape):
        return
    if mark == points_hash(glyph):  # which the first format marked glyphs with
        mark_generated(glyph, shape)
    else:
        unmark(glyph)


def is_generated(glyph: Glyph) -> bool:
    """Whether a UFO glyph is as it was generated. Opening a UFO checks its marks."""
    return GENERATED_KEY in glyph.lib


def unmark(glyph: Glyph) -> None:
    """Take the marks off a glyph that was once generated."""
    if glyph.lib.pop(GENERATED_KEY, None) is not None and glyph.markColor == MARK_COLOUR:
        glyph.markColor = None
