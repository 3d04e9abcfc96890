"""A glyph's shape in font units."""

from collections.abc import Iterator
from typing import Any

import pathops
from attrs import frozen
from fontTools.pens.basePen import BasePen

Point = tuple[int, int]
Segment = tuple[Point, ...]
"""A line (its end point) or a cubic curve (two handles and its end point)."""
Contour = tuple[Segment, ...]
"""A closed path, which starts where its last segment ends."""


@frozen
class Outline:
    """Closed contours in whole font units, y upwards, with the ink on their left."""

    contours: tuple[Contour, ...] = ()
    quadratic: bool = False
    """Its curves are TrueType's: any number of handles, with a point implied between each two."""

    def draw(self, pen: Any) -> None:
        """Draw with a fontTools segment pen."""
        for contour in self.contours:
            pen.moveTo(contour[-1][-1])
            # Closing the path draws a final line by itself.
            for segment in contour[:-1] if len(contour[-1]) == 1 else contour:
                if len(segment) == 1:
                    pen.lineTo(*segment)
                elif self.quadratic:
                    pen.qCurveTo(*segment)
                else:
                    pen.curveTo(*segment)
            pen.closePath()

    def without_overlaps(self) -> "Outline":
        """The same ink, with contours that cross themselves or each other joined."""
        try:
            return self.joined(self)
        except pathops.PathOpsError:
            return self  # Overlaps still render correctly.

    @staticmethod
    def joined(shape: Any) -> "Outline":
        """The ink of anything that draws with a segment pen, without overlaps."""
        path, pen = pathops.Path(), _OutlinePen()
        shape.draw(path.getPen())
        pathops.simplify(path, keep_starting_points=False).draw(pen)
        return Outline(tuple(pen.contours))


@frozen(kw_only=True)
class Spaced(Outline):
    """An outline with an advance width of its own. Any other takes that of the font's hanzi."""

    advance: int


def tidy_contour(segments: list[Segment]) -> Iterator[Contour]:
    """The contour less the segments that rounding shrank to a point, if any area is left."""
    kept = tuple(
        segment
        for before, segment in zip(segments[-1:] + segments, segments, strict=False)
        if segment[-1] != before[-1] or len(set(segment)) > 3
    )
    if sum(map(len, kept)) > 2:
        yield kept


class _OutlinePen(BasePen):  # type: ignore[misc]
    """Collects contours; the base class turns quadratic curves into cubic ones."""

    def __init__(self) -> None:
        super().__init__()
        self.contours: list[Contour] = []

    def _moveTo(self, point: tuple[float, float]) -> None:
        self._start = point
        self._segments: list[Segment] = []

    def _curveToOne(self, *points: tuple[float, float]) -> None:
        self._segments.append(tuple((round(x), round(y)) for x, y in points))

    _lineTo = _curveToOne

    def _closePath(self) -> None:
        self._lineTo(self._start)
        self.contours.extend(tidy_contour(self._segments))
