"""Read a folder of photos or scans of sheets, or one file of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from attrs import Factory, define, frozen
from PIL import Image, ImageOps

from glyphforge.apps.fonts.sheets import layout
from glyphforge.apps.fonts.sheets.cutting import Cut, cut_page
from glyphforge.apps.fonts.sheets.finding import Sighting, find_pages
from glyphforge.apps.fonts.sheets.flattening import find_surface
from glyphforge.apps.fonts.sheets.layout import Page
from glyphforge.apps.fonts.sheets.order import earliest_first
from glyphforge.core.frames import Ink
from glyphforge.core.images import Images
from glyphforge.reading.cache import cached, code_version, digest, file_version
from glyphforge.reading.labels.folder import Entry
from glyphforge.reading.listing import data_files
from glyphforge.reading.scans.image_files import (
    UnreadableImage,
    is_image,
    is_smaller_than,
    page_numbers,
    read_photo,
)
from glyphforge.support.console import tracked
from glyphforge.support.errors import some

NO_SHEET = (
    "no sheet's corner codes can be read in it. If it shows a sheet, photograph that again: "
    "the whole page, sharp, and filling the picture"
)
_FEW_CODES = (
    "fewer than three of the sheet's four corner codes can be read. Photograph the page again, "
    "sharp and with all four corners in view"
)
_NO_GRID = (
    "the dots between the boxes of page {} cannot be followed. Photograph it again, "
    "lying flat, uncovered and by itself"
)
_TOO_SMALL = (
    "page {} is too small in it for the strokes to stay apart. Use the camera's own file, "
    "or photograph the page from closer"
)
_SMALLEST_BOX = 32  # pixels
_UNREADABLE = "it "
_LABELLED_LOOKED_AT = 8
_SMALLEST_PHOTO = 300  # pixels along the shorter side
_LARGEST_NEEDED = 3500
_FEWEST_MARKS = 0.6
_CODE = code_version(Path(__file__).parent)


@frozen
class Shot:
    """One page as one picture shows it."""

    page: Page
    cut: Cut


@define
class Sheets:
    glyphs: dict[str, Ink] = Factory(dict)
    """As in `Cut`."""
    pages: dict[Page, str] = Factory(dict)
    """The name of the picture that each page was taken from."""
    empty: list[str] = Factory(list)
    skipped: dict[str, str] = Factory(dict)
    """The reason for each picture, or each cell of one, that was not used."""
    files: set[Path] = Factory(set)
    """Those in which a sheet shows, readable or not."""


def _shot(photo: Image.Image, sighting: Sighting) -> Shot | str:
    if not (page := sighting.page):
        return _FEW_CODES
    surface = find_surface(photo, *sighting.points())
    if surface.marks_found < _FEWEST_MARKS * len(layout.marks()):
        return _NO_GRID.format(page.number)
    corners = surface(layout.marks()[layout.marks_around(layout.COLUMNS * layout.ROWS // 2)])
    pixels_a_millimetre = np.linalg.norm(corners[-1] - corners[0]) / np.linalg.norm(layout.PITCH)
    if pixels_a_millimetre * layout.BOX < _SMALLEST_BOX:
        return _TOO_SMALL.format(page.number)
    return Shot(page, cut_page(photo, page, surface))


def read_picture(photo: Image.Image, *, is_likely: bool = True) -> list[Shot | str]:
    """The pages that a picture shows, and what is wrong with each that cannot be read."""
    sightings = find_pages(photo, is_likely=is_likely)
    if any(each.is_mirrored for each in sightings):
        sightings = find_pages(photo := ImageOps.mirror(photo))
    if any(each.page for each in sightings):  # A page beneath it may show a corner.
        sightings = [each for each in sightings if len(each.codes) > 1]
    return [_shot(photo, each) for each in sightings] or [NO_SHEET]


def _packed(results: list[Shot | str]) -> Images:
    """As the cache holds images: a row for each cell, with its page's place in `results`."""
    images = Images([np.zeros((1, 1), np.uint8)], [None], [None])  # An empty set is not kept.
    for place, result in enumerate(results):
        if isinstance(result, str):
            images.skipped[str(place)] = result
            continue
        for character in result.page.characters:
            absent = np.zeros((0, int(character in result.cut.hidden)), np.uint8)
            images.inks.append(result.cut.glyphs.get(character, absent))
            images.texts.append(character)
            images.styles.append(f"{place} {result.page.number}")
    return images


def _unpacked(images: Images) -> list[Shot | str]:
    pages: dict[str, dict[str, Ink]] = defaultdict(dict)
    for ink, character, page in zip(images.inks, images.texts, images.styles, strict=True):
        if character and page:
            pages[page][character] = ink
    results: list[Shot | str] = list(images.skipped.values())
    for page, cells in pages.items():
        hidden = "".join(c for c, ink in cells.items() if ink.shape == (0, 1))
        cut = Cut({c: ink for c, ink in cells.items() if ink.size}, hidden)
        results.append(Shot(Page(int(page.split()[1]), "".join(cells)), cut))
    return results or [NO_SHEET]


def _read_once(entry: Entry, is_likely: bool) -> list[Shot | str]:
    def read() -> Images:
        photo = read_photo(entry.path, entry.page, _LARGEST_NEEDED)
        results = read_picture(photo, is_likely=is_likely)
        # What a quick look does not find is not kept, so that a longer one may follow.
        return _packed(results) if is_likely or results != [NO_SHEET] else Images()

    if is_smaller_than(entry.path, _SMALLEST_PHOTO):
        return [f"{_UNREADABLE}is too small to show a sheet"]
    version = digest([_CODE, file_version(entry.path)])
    try:
        return _unpacked(cached(f"sheet {entry.path.resolve()} {entry.page}", version, read))
    except UnreadableImage as error:
        return [_UNREADABLE + error.fault]


def _gather(shots: list[tuple[str, Shot]], sheets: Sheets) -> None:
    """Go from the latest shot back. An earlier one only gives the cells that later ones hide."""
    settled: set[tuple[Page, str]] = set()
    hidden: dict[str, str] = {}
    for name, shot in reversed(shots):
        page, cut = shot.page, shot.cut
        if not cut.glyphs:  # such as the file that the sheets were printed from
            sheets.skipped[name] = "nothing is written on it"
            continue
        later = sheets.pages.setdefault(page, name)
        shown = [c for c in page.characters if c not in cut.hidden and (page, c) not in settled]
        settled.update((page, c) for c in shown)
        sheets.glyphs = {c: cut.glyphs[c] for c in shown if c in cut.glyphs} | sheets.glyphs
        hidden = dict.fromkeys(cut.hidden, name) | hidden
        if later != name and not shown:
            sheets.skipped[name] = f"{later} is a later picture of page {page.number}"
            if lost := [c for c in cut.glyphs if c not in sheets.glyphs]:
                sheets.skipped[name] += f", in which these are empty: {some(lost)}"
    sheets.empty = sorted({c for _, c in settled} - sheets.glyphs.keys())
    for character, name in hidden.items():
        if character not in sheets.glyphs and character not in sheets.empty:
            sheets.skipped[character] = (
                f"its box is covered or cut off in {name}. Photograph that page again"
            )


def _shows_sheet(result: Shot | str) -> bool:
    return isinstance(result, Shot) or not result.startswith((NO_SHEET, _UNREADABLE))


def _pictures(files: Sequence[Path]) -> list[Entry]:
    return [Entry(file, None, page=page) for file in files for page in page_numbers(file)]


def _results(
    files: Sequence[Path], is_likely: bool, patience: int | None
) -> Iterator[tuple[Entry, Shot | str]]:
    """Nothing, if none of `patience` pictures from all through the files shows a sheet."""
    if patience:
        sample = _pictures(files[:: len(files) // patience + 1])[:patience]
        looks = [(entry, False) for entry in sample] + [(entry, is_likely) for entry in sample[:2]]
        if not any(_shows_sheet(result) for look in looks for result in _read_once(*look)):
            return
    entries = _pictures(files)
    for entry in tracked("Reading pages", entries) if entries else ():
        yield from ((entry, result) for result in _read_once(entry, is_likely))


def read_sheets(path: Path, labelled: Collection[Path] = (), patience: int | None = None) -> Sheets:
    """`labelled` files are probably scans of single glyphs, so a few of them get a quick look.

    With `patience`, the others are taken for a dataset too, unless one in so many shows a sheet.
    """
    files = [f for f in (data_files(path) if path.is_dir() else [path]) if is_image(f.name)]
    sheets, shots = Sheets(), defaultdict(list)
    results = chain(
        _results([file for file in files if file in labelled], False, _LABELLED_LOOKED_AT),
        _results([file for file in files if file not in labelled], True, patience),
    )
    for entry, result in results:
        if isinstance(result, Shot):
            shots[entry.path].append((entry.name_in(path), result))
        else:
            sheets.skipped[entry.name_in(path)] = result
        if _shows_sheet(result):
            sheets.files.add(entry.path)
    _gather([shot for file in earliest_first(shots) for shot in shots[file]], sheets)
    return sheets
