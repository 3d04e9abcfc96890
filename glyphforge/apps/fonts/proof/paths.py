"""Outlines as short SVG paths, in font units with y upwards: the form that a sheet carries."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import ufoLib2
from fontTools.pens.areaPen import AreaPen
from fontTools.pens.basePen import BasePen
from fontTools.pens.recordingPen import RecordingPen
from fontTools.pens.reverseContourPen import ReverseContourPen
from fontTools.pens.transformPen import TransformPen
from fontTools.svgLib.path import parse_path

from glyphforge.apps.fonts.files.ufo_files import inked_glyphs
from glyphforge.apps.fonts.tracing.outline import Outline, Segment
from glyphforge.reading.fonts.font import Font

_Point = tuple[float, float]
_PAIR = r"-?\d{1,5}(\.\d+)? -?\d{1,5}(\.\d+)?"
_CURVES = (f"q{_PAIR} {_PAIR}", f"c{_PAIR} {_PAIR} {_PAIR}")
_PATHS = [re.compile(f"(m{_PAIR}(l{_PAIR}|{curve})*z)+") for curve in _CURVES]


class _PathPen(BasePen):  # type: ignore[misc]
    """Writes each command relative to the last point, which compresses well."""

    def __init__(self, glyphs: ufoLib2.Font | None = None) -> None:
        super().__init__(glyphs)
        self.commands: list[str] = []
        self._at = self._start = (0.0, 0.0)

    def _add(self, command: str, *points: _Point) -> None:
        (left, low), self._at = self._at, points[-1]
        self.commands.append(command + " ".join([f"{x - left:g} {y - low:g}" for x, y in points]))

    def _moveTo(self, point: _Point) -> None:
        self._add("m", point)
        self._start = point

    def _lineTo(self, point: _Point) -> None:
        self._add("l", point)

    def _qCurveToOne(self, *points: _Point) -> None:
        self._add("q", *points)

    def _curveToOne(self, *points: _Point) -> None:
        self._add("c", *points)

    def _closePath(self) -> None:
        self.commands.append("z")
        self._at = self._start

    _endPath = _closePath


def path_of(draw: Callable[[Any], object], components: ufoLib2.Font | None = None) -> str:
    draw(pen := _PathPen(components))
    return "".join(pen.commands)


def glyph_path(font: Font, character: str) -> str:
    glyph = font.shaper.get_nominal_glyph(ord(character))
    return path_of(partial(font.shaper.draw_glyph_with_pen, glyph))


def paths_in(font: Font | ufoLib2.Font) -> Callable[[str], str]:
    """A function from each character that the font has to its path."""
    if isinstance(font, Font):
        return partial(glyph_path, font)
    glyphs = inked_glyphs(font)
    return lambda character: path_of(glyphs[character].draw, font)


def is_path(text: str) -> bool:
    """Whether it is closed contours with one kind of curve, as `path_of` writes them."""
    return any(pattern.fullmatch(text) for pattern in _PATHS)


def outline_from(path: str, scale: float = 1.0) -> Outline:
    """The outline with the same points. It turns TrueType's contours the other way round."""
    shape, area, pen = RecordingPen(), AreaPen(), RecordingPen()
    parse_path(path, TransformPen(shape, (scale, 0, 0, scale, 0, 0)))
    shape.replay(area)
    shape.replay(ReverseContourPen(pen, outputImpliedClosingLine=True) if area.value < 0 else pen)
    contours = []
    for command, points in pen.value:
        if command == "moveTo":
            start, segments = points, []
        elif points:
            segments.append(points)
        elif segments:
            closing = [] if segments[-1][-1:] == start else [start]
            contours.append(tuple(_with_implied_points(segments + closing)))
    return Outline(tuple(contours), quadratic="q" in path)


def _with_implied_points(segments: list[tuple[_Point, ...]]) -> list[Segment]:
    """A point halfway between two quadratic handles may be off the grid, so it is left out."""

    def is_implied(one: tuple[_Point, ...], after: tuple[_Point, ...]) -> bool:
        if not len(one) == len(after) == 2:
            return False
        return all(abs(a + b - 2 * at) < 0.01 for a, at, b in zip(*one, after[0], strict=True))

    implied = list(map(is_implied, segments, segments[1:] + segments[:1]))
    # A contour needs one point that is written out. If all are implied, take one in whole units.
    last = min(
        range(len(segments)),
        key=lambda at: (implied[at], any(n % 1 for n in segments[at][-1]), -at),
    )
    joined: list[Segment] = []
    points: list[_Point] = []
    for at in range(last + 1 - len(segments), last + 1):
        points += segments[at]
        if implied[at] and at != last:
            points.pop()
        else:
            joined.append(tuple((round(x), round(y)) for x, y in points))
            points = []
    return joined
