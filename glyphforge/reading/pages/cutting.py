"""Cut a line out of its page: level, with its own strokes whole and none of its neighbours'."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageDraw
from scipy import ndimage

from glyphforge.core.frames import Ink
from glyphforge.reading.pages.geometry import LineShape, Path2D, line_shapes
from glyphforge.reading.pages.layout import Layout, LineOnPage
from glyphforge.reading.scans.cleaning import ink_mask
from glyphforge.reading.scans.image_files import (
    UnreadableImage,
    read_grey,
    require_few_pixels,
)
from glyphforge.reading.scans.paper import Grey, ink_of
from glyphforge.reading.scans.polarity import has_dark_paper

Mask = NDArray[np.bool_]

# Lengths are in line heights.
_MARGIN, _END_MARGIN = 0.8, 0.4  # room for the strokes that a tight polygon cuts
_LARGEST_MARK, _MARK_REACH = 0.45, 0.3
_SOFT_EDGE = 2  # pixels
_SHAPE_TOLERANCE = 0.02
_TURNS_TO_STORED = {6: 1, 8: -1}  # by EXIF orientation
_NEIGHBOURS = np.ones((3, 3))


def _header(path: Path) -> tuple[int, tuple[float, float] | None]:
    """The image's EXIF orientation and its dots an inch."""
    try:
        with Image.open(path, formats=("JPEG", "TIFF", "PNG")) as image:
            return image.getexif().get(ExifTags.Base.Orientation, 1), image.info.get("dpi")
    except OSError:
        return 1, None


def _fitted(path: Path, number: int, layout: Layout) -> tuple[Grey, Path2D]:
    """The page as its XML file saw it, and its pixels for each unit of that file."""
    grey = read_grey(path, number)
    if layout.size is None and layout.units_an_inch is None:
        return grey, np.ones(2)
    orientation, dpi = _header(path)
    if layout.size is None:
        if not dpi or min(dpi) <= 1 or not layout.units_an_inch:
            raise UnreadableImage(path, "has an XML file that does not state the page's size")
        return grey, np.array(dpi, np.float64) / layout.units_an_inch
    for view in (grey, np.rot90(grey, _TURNS_TO_STORED.get(orientation, 0))):
        scale = np.divide(view.shape[::-1], layout.size)
        if abs(scale[0] / scale[1] - 1) <= _SHAPE_TOLERANCE:
            return view, scale
    raise UnreadableImage(
        path,
        f"is {grey.shape[1]} x {grey.shape[0]} pixels, but its XML file describes a page of "
        f"another shape, {layout.size[0]:g} x {layout.size[1]:g}; use the transcribed image",
    )


def _filled(polygons: list[Path2D], grid: Path2D) -> Mask:
    """Which pixels of a levelled line lie in any of the page's polygons."""
    corner, far = grid.min(axis=(1, 2))[::-1], grid.max(axis=(1, 2))[::-1]
    canvas = Image.new("1", tuple((far - corner + 2).astype(int).tolist()))
    for polygon in polygons:
        ImageDraw.Draw(canvas).polygon((polygon - corner).ravel().tolist(), fill=1)
    rows, columns = (grid - corner[::-1, None, None] + 0.5).astype(np.intp)
    filled: Mask = np.asarray(canvas)[rows, columns]
    return filled


def _distance(mask: Mask) -> NDArray[np.int32]:
    if not mask.any():
        return np.full(mask.shape, sum(mask.shape), np.int32)
    distance: NDArray[np.int32] = ndimage.distance_transform_cdt(~mask)
    return distance


def _ink(grey: Grey, inside: Mask, height: float) -> Ink:
    """Stains and the scanner's background go, and the line's own darkest ink becomes black."""
    paper = ndimage.grey_closing(grey, size=max(3, round(0.7 * height)), mode="nearest")
    even = 250 * (grey / paper.clip(min=1))  # under white, so that the grain is taken out too
    return ink_of(even.clip(min=np.quantile(even[inside], 0.003)).astype(np.uint8))


def _own_strokes(
    ink: Ink, own: tuple[Mask, Mask], others: tuple[Mask, Mask], height: float
) -> Mask:
    """Each piece of ink goes to one line, unless it joins two. The masks are polygon and body."""
    (inside, body), (in_others, other_bodies) = own, others
    strokes, other_bodies = ink_mask(ink), other_bodies & ~body
    is_nearer = _distance(body) <= _distance(other_bodies)
    territory = np.where(inside == in_others, is_nearer, inside)
    pieces, count = ndimage.label(strokes, _NEIGHBOURS)
    numbers = pieces[strokes]
    areas = np.bincount(numbers, minlength=count + 1).clip(min=1)

    def share(mask: Mask) -> NDArray[np.float64]:
        shares: NDArray[np.float64] = np.bincount(numbers, mask[strokes], count + 1) / areas
        return shares

    on_body, on_other_body = share(body) > 0, share(other_bodies) > 0
    runs_out = share(np.pad(np.zeros_like(inside)[1:-1, 1:-1], 1, constant_values=True)) > 0
    sides = [max(s.stop - s.start for s in box) for box in ndimage.find_objects(pieces)]
    is_mark = np.array([0, *sides]) <= _LARGEST_MARK * height
    near = (_distance(inside) <= _MARK_REACH * height) & inside.any(axis=0)
    # A tight polygon leaves out dots and accents. Unlike dust, they are as dark as the strokes.
    is_close = (share(inside) > 0.5) | is_mark & (share(near) > 0.5) & (share(ink > 127) > 0)
    whole = np.where(
        on_body,
        ~on_other_body & ~runs_out & (share(inside) > 0.25),
        (share(territory) > 0.5) & is_close & ~runs_out & ~on_other_body,
    )
    # Of a piece that joins two lines, what hangs together with this one's letters is kept.
    shared = strokes & (on_body & ~whole)[pieces] & territory & near
    parts = ndimage.label(shared, _NEIGHBOURS)[0]
    kept: Mask = strokes & whole[pieces] | shared & np.isin(parts, parts[shared & body & inside])
    return kept


class _PageImage:
    def __init__(self, path: Path, number: int, layout: Layout) -> None:
        self.path = path
        self.grey, scale = _fitted(path, number, layout)
        self.shapes = line_shapes(layout.lines, scale, self.grey.shape[::-1])

    def cut(self, index: int) -> Ink:
        if (shape := self.shapes[index]) is None:
            raise UnreadableImage(self.path, "has no polygon, box or baseline on its page")
        extent = np.ptp(shape.polygon @ shape.axes.T, axis=0) + 2 * _MARGIN * shape.height
        require_few_pixels(self.path, *extent.astype(int))
        grid = shape.grid(_MARGIN * shape.height, _END_MARGIN * shape.height)
        inside, body = _filled([shape.polygon], grid), _filled([shape.body], grid)
        if not inside.any():
            return np.zeros(inside.shape, np.uint8)
        grey = ndimage.map_coordinates(self.grey, grid, order=1, mode="nearest")
        if has_dark_paper(grey[np.ix_(inside.any(axis=1), inside.any(axis=0))]):
            grey = 255 - grey
        ink = _ink(grey, inside, shape.height)
        rest: list[LineShape] = [each for each in self.shapes if each and each is not shape]
        others = _filled([e.polygon for e in rest], grid), _filled([e.body for e in rest], grid)
        kept = _own_strokes(ink, (inside, body), others, shape.height)
        soft = ndimage.binary_dilation(kept, _NEIGHBOURS, _SOFT_EDGE) & ~ink_mask(ink)
        cut: Ink = ink * (kept | soft)
        return cut


class LineCutter:
    """It keeps the last page, so that each is decoded once when its lines come in order."""

    def __init__(self) -> None:
        self._key: tuple[Path, int, str] | None = None
        self._page: _PageImage | UnreadableImage

    def cut(self, path: Path, number: int, line: LineOnPage) -> Ink:
        """Raises UnreadableImage for a page that cannot be read or is not the transcribed one."""
        if self._key != (key := (path, number, line.version)):
            try:
                self._page = _PageImage(path, number, line.layout)
            except UnreadableImage as error:
                self._page = error
            self._key = key
        if isinstance(self._page, UnreadableImage):
            raise self._page
        return self._page.cut(line.index)
