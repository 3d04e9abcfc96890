"""Find the codes in a photo, and so the pages that it shows."""

from collections.abc import Iterator

import numpy as np
import zxingcpp
from attrs import Factory, define
from PIL import Image, ImageFilter

from glyphforge.apps.fonts.sheets import layout
from glyphforge.apps.fonts.sheets.codes import PREFIXES, Code, page_of, parse_code
from glyphforge.apps.fonts.sheets.flattening import Homography, flattened, without_shade
from glyphforge.apps.fonts.sheets.layout import Page, Points

# The longer side that a photo is scaled to, and the radius of its sharpening, in the order tried.
_VIEWS = ((2000, 0), (2600, 2.5), (1400, 1.5), (3400, 4), (2000, 3))
_CLOSE_UP = 6  # pixels a millimetre
_AROUND_CODE = 14.0


@define
class Sighting:
    """The codes of one page that a photo shows, by corner."""

    codes: dict[int, Code] = Factory(dict)
    corners: dict[int, Points] = Factory(dict)
    """In the photo's pixels."""

    @property
    def page(self) -> Page | None:
        return page_of(self.codes)

    def points(self) -> tuple[Points, Points]:
        """The codes' corners on the page, and in the photo."""
        on_page = [layout.code_corners(corner) for corner in self.corners]
        return np.concatenate(on_page), np.concatenate(list(self.corners.values()))

    @property
    def is_mirrored(self) -> bool:
        """As a front camera may save it. A code's corners are always found clockwise."""
        on_page, in_photo = self.points()
        reverse = in_photo.reshape(-1, 4, 2)[:, [0, 3, 2, 1]].reshape(-1, 2)
        misfits = [
            np.abs(Homography.fit(on_page, each)(on_page) - each).mean()
            for each in (in_photo, reverse)
        ]
        return len(self.codes) > 1 and bool(misfits[1] < misfits[0])


def _codes_in(picture: Image.Image) -> Iterator[tuple[Code, Points]]:
    formats = zxingcpp.BarcodeFormats(zxingcpp.QRCode)
    for found in zxingcpp.read_barcodes(picture, formats, try_invert=False):
        if code := parse_code(found.text):
            at = found.position
            corners = (at.top_left, at.top_right, at.bottom_right, at.bottom_left)
            yield code, np.array([(corner.x, corner.y) for corner in corners], float)


def _sharpened(picture: Image.Image, radius: float) -> Image.Image:
    return picture.filter(ImageFilter.UnsharpMask(radius, 200, 0)) if radius else picture


def _look_closer(photo: Image.Image, sighting: Sighting) -> None:
    """Straighten the places where the other codes must be, and read them there."""
    check = next(iter(sighting.codes.values())).check
    for corner in sorted(set(range(len(PREFIXES))) - sighting.codes.keys()):
        to_photo = Homography.fit(*sighting.points())
        start, _, stop, _ = layout.code_corners(corner)
        start, stop = start - _AROUND_CODE, stop + _AROUND_CODE
        close_up = without_shade(flattened(photo, to_photo, start, stop, _CLOSE_UP), 10 * _CLOSE_UP)
        views = (_sharpened(close_up, radius) for radius in (0, 2, 3, 4.5))
        for code, points in (each for view in views for each in _codes_in(view)):
            if (code.check, code.corner) == (check, corner):
                sighting.codes[corner] = code
                sighting.corners[corner] = to_photo(start + points / _CLOSE_UP)
                break


def find_pages(photo: Image.Image, *, is_likely: bool = True) -> list[Sighting]:
    """Every page of which a code shows. Unless one `is_likely`, a first look may end it."""
    sightings: dict[bytes, Sighting] = {}
    for attempt, (side, radius) in enumerate(_VIEWS):
        scale = side / max(photo.size)
        size = max(1, round(photo.width * scale)), max(1, round(photo.height * scale))
        view = photo.resize(size, Image.Resampling.BICUBIC)
        view = _sharpened(without_shade(view, side // 25), radius) if attempt else view
        for code, points in _codes_in(view):
            sighting = sightings.setdefault(code.check, Sighting())
            sighting.codes.setdefault(code.corner, code)
            sighting.corners.setdefault(code.corner, points / scale)
        for sighting in sightings.values():
            _look_closer(photo, sighting)
        if all(each.page for each in sightings.values()) and (sightings or not is_likely):
            break
    return list(sightings.values())
