"""What a folder of pictures holds: photos of sheets, scans of single characters, or both."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from attrs import frozen

from glyphforge.apps.fonts.sheets.photos import NO_SHEET, Sheets, read_sheets
from glyphforge.core.frames import Frame, Ink
from glyphforge.core.images import Images
from glyphforge.reading.datasets.glyph_scans import GlyphScans
from glyphforge.reading.datasets.image_folder import FolderImages
from glyphforge.reading.datasets.stored_images import BLANK
from glyphforge.reading.labels.folder import Entry, Folder, scan_folder
from glyphforge.support.console import by_reason, log, warn_skipped
from glyphforge.support.errors import GlyphforgeError, counted, some

SCAN_SIZE = 320
_NO_PHOTO = "it is no photo of a sheet"
_FEWEST_BESIDE_SHEETS = 8  # Fewer are other pictures that happen to have names such as 猫.jpg.


@frozen
class Paper:
    sheets: Sheets
    scans: dict[str, Ink]
    """Squares, of the characters that no sheet has."""
    skipped: dict[str, str]

    @property
    def characters(self) -> frozenset[str]:
        return frozenset(self.sheets.glyphs.keys() | self.scans.keys())


def first_scans(images: Images) -> dict[str, Ink]:
    """Without those that showed nothing but their box."""
    firsts = {text: images.inks[rows[0]] for text, rows in images.rows_by_text().items()}
    return {text: ink for text, ink in firsts.items() if ink.any()}


def _labelled(folder: Folder, sheets: Sheets | None = None) -> list[Entry]:
    return [e for e in folder.entries if e.text and not (sheets and e.path in sheets.files)]


def look_through(path: Path, encoding: str | None, patience: int | None = None) -> Paper | None:
    """The glyphs in a folder or a file that shows sheets. None if it shows none."""
    if not (path.is_dir() or path.is_file()):
        return None
    folder = Folder([], [])
    with suppress(GlyphforgeError):  # The names of photos need not make sense as labels.
        folder = scan_folder(path, encoding)
    sheets = read_sheets(path, {entry.path for entry in _labelled(folder)}, patience)
    if not sheets.files:
        return None
    others = {entry.name_in(path): _NO_PHOTO for entry in _labelled(folder, sheets)}
    singles, skipped = Images(), folder.passed_over | others | sheets.skipped
    if len(entries := _labelled(folder, sheets)) >= _FEWEST_BESIDE_SHEETS:
        singles = GlyphScans(path, encoding, entries).load(Frame("character", SCAN_SIZE))
        skipped = {
            name: why for name, why in skipped.items() if name not in others
        } | singles.skipped
    scans = {c: ink for c, ink in first_scans(singles).items() if c not in sheets.glyphs}
    return Paper(sheets, scans, skipped)


def _single_scans(path: Path, encoding: str | None) -> Paper:
    folder = GlyphScans(path, encoding)
    images = folder.load(Frame("character", SCAN_SIZE))
    rows = images.rows_by_text()
    if not any(entry.text for entry in folder.entries):
        warn_skipped("Left out", images.skipped)
        raise GlyphforgeError(
            f"{path} has no image that is labelled with a character, and {NO_SHEET}. "
            "Name a scan of one character after it, as in 永.png or U+6C38.png."
        )
    if unlabelled := images.texts.count(None):
        log.warning("Scans left out: %d that have no label.", unlabelled)
    if repeated := [text for text, each in rows.items() if len(each) > 1]:
        log.warning("Of several scans of one character the first is used: %s", some(repeated))
    scans = first_scans(images)
    return Paper(Sheets(), scans, images.skipped | {c: BLANK for c in rows if c not in scans})


def read_paper(path: Path, encoding: str | None) -> Paper:
    """Says what it read, and what it leaves out."""
    paper = look_through(path, encoding) or _single_scans(path, encoding)
    if not paper.characters:
        reasons = (f" {some(names, 5)}: {why}." for why, names in by_reason(paper.skipped).items())
        raise GlyphforgeError(f"No glyph could be read from {path}.{''.join(islice(reasons, 3))}")
    warn_skipped("Left out", paper.skipped)
    if pages := paper.sheets.pages:
        log.info(
            "Read %s from %s (%s).%s",
            counted(len(paper.sheets.glyphs), "glyph"),
            counted(len(pages), "page"),
            ", ".join(map(str, sorted(page.number for page in pages))),
            f" Empty boxes: {some(empty)}" if (empty := paper.sheets.empty) else "",
        )
    return paper


def framed_scans(path: Path, encoding: str | None, size: int) -> dict[str, Ink]:
    """Single scans as training frames them."""
    return first_scans(FolderImages(path, encoding).load(Frame("character", size)))
