"""`glyphforge template`: sheets to print, write on and photograph."""

import string
from pathlib import Path

from attrs import frozen

from glyphforge.apps.fonts.completion.choosing import asked_characters
from glyphforge.apps.fonts.completion.suggest import suggest
from glyphforge.apps.fonts.sheets.codes import paginate
from glyphforge.apps.fonts.sheets.layout import BOX, PAPER, box_corner
from glyphforge.apps.fonts.sheets.printing import has_label, sheets_pdf
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError, some
from glyphforge.support.files import replacing
from glyphforge.support.public_functions import public_function

DEFAULT_COUNT = 400
_BESIDE_HANZI = (
    "，。、；：？！（）《》—…“”‘’·"
    + string.digits
    + string.ascii_uppercase
    + string.ascii_lowercase
    + string.punctuation
)


@frozen
class Cell:
    """One box of a template."""

    page: int
    """Its page, from 1."""
    text: str
    """The character to write."""
    box: tuple[float, float, float, float]
    """Left, top, right and bottom of the area to write in, as shares of the page."""


def _characters(
    count: int | None,
    text_file: str | Path | None,
    charset: str | None,
    encoding: str | None,
    text: str | None,
) -> list[str]:
    if text_file is None and text is None:
        hanzi = suggest(None, DEFAULT_COUNT if count is None else count, charset=charset)
        quotes = "「」『』" if charset and charset.startswith("big5") else ""
        return [*(each.character for each in hanzi), *quotes, *_BESIDE_HANZI]
    if count is not None:
        raise GlyphforgeError("Give --count or a text, not both.")
    if charset is not None:
        log.warning("The sheets ask for the characters of your text, so --charset is not used.")
    return asked_characters(None, text_file, encoding, text)


def _box(cell: int) -> tuple[float, float, float, float]:
    (x, y), (width, height) = box_corner(cell), PAPER
    left, right = round(x / width, 5), round((x + BOX) / width, 5)
    return left, round(y / height, 5), right, round((y + BOX) / height, 5)


@public_function
def template(
    out: str | Path,
    *,
    count: int | None = None,
    text: str | None = None,
    text_file: str | Path | None = None,
    charset: str | None = None,
    encoding: str | None = None,
) -> list[Cell]:
    """Write a new PDF of sheets to fill in by hand, for `complete` to read from photos.

    They ask for the `count` hanzi of `charset` that `suggest` picks, by default 400, and for
    punctuation, digits and Latin letters. With `text` or `text_file`, they ask for its characters.
    """
    out = Path(out)
    if out.suffix.lower() != ".pdf":
        raise GlyphforgeError(f"Cannot write {out}: end its name in .pdf.")
    if out.exists():
        raise GlyphforgeError(f"{out} exists already. Give --out a new name.")
    characters = _characters(count, text_file, charset, encoding, text)
    if unlabelled := [f"{c} (U+{ord(c):04X})" for c in characters if not has_label(c)]:
        log.warning(
            "No bundled font has these, so their boxes are labelled with code points: %s",
            some(unlabelled),
        )
    pages = paginate(characters)
    with replacing(out) as draft:
        draft.write_bytes(sheets_pdf(pages))
    return [
        Cell(page.number, character, _box(cell))
        for page in pages
        for cell, character in enumerate(page.characters)
    ]
