"""Cut one line or word into the ligatures of its transcript."""

import numpy as np
from attrs import frozen
from scipy import ndimage

from glyphforge.apps.handwriting.segmentation.bodies import alef_height, choose_bodies
from glyphforge.apps.handwriting.segmentation.letters import Expectation, expectation
from glyphforge.apps.handwriting.segmentation.marks import attach_marks
from glyphforge.apps.handwriting.segmentation.pieces import Disagreement, Piece, find_pieces
from glyphforge.core.frames import Ink
from glyphforge.reading.scans.cleaning import ink_mask, pen_width, without_form_lines, writing_box
from glyphforge.support.errors import UnsupportedText
from glyphforge.text.arabic import ligatures

MAX_PIECES = 600  # a long line has about 150


@frozen(eq=False)
class Cut:
    """One ligature's ink alone, and where its corner lies in the line."""

    text: str
    ink: Ink
    top: int
    left: int


def cut_line(ink: Ink, text: str) -> list[Cut]:
    """The ligatures of normalised `text` in reading order, or Disagreement with the reason.

    Digits and punctuation are matched to their ink too, but give no cut.
    """
    try:
        expected = [expectation(ligature) for ligature in ligatures(text)]
    except UnsupportedText as error:
        raise Disagreement(str(error)) from error
    if not any(ligature.text[0].isalpha() for ligature in expected):
        raise Disagreement("the transcript has no letters")
    ink = without_form_lines(ink)
    box = writing_box(ink)
    if box is None:
        raise Disagreement("the image is blank")
    ink = ink[box]
    try:
        groups = _match(ink, expected)
    except Disagreement as disagreement:
        # Blur bridges narrow gaps. The dark core of the ink must pass the same checks.
        try:
            groups = _match(_dark_core(ink), expected)
        except Disagreement:
            raise disagreement from None
    cuts = []
    for ligature, pieces in zip(expected, groups, strict=True):
        if ligature.text[0].isalpha():
            alone, top, left = _lift(ink, pieces)
            cuts.append(Cut(ligature.text, alone, box[0].start + top, box[1].start + left))
    return cuts


def _match(ink: Ink, expected: list[Expectation]) -> list[list[Piece]]:
    """Each ligature's body and marks."""
    pen = pen_width(ink)
    pieces = find_pieces(ink, pen)
    if len(pieces) < len(expected):
        raise Disagreement("there are fewer pieces of ink than ligatures")
    if len(pieces) > MAX_PIECES:
        raise Disagreement(f"there are over {MAX_PIECES} pieces of ink, too many for one line")
    unit = alef_height(pieces, expected)
    bodies = choose_bodies(pieces, expected, unit)
    loose = [piece for piece in pieces if piece not in bodies]
    marks = attach_marks(loose, bodies, expected, unit, pen)
    return [[body, *own] for body, own in zip(bodies, marks, strict=True)]


def _dark_core(ink: Ink) -> Ink:
    """The ink without its soft edges, unless a faint stroke or dot would go with them."""
    core = ink > ink.max() / 2
    pen = pen_width(ink)
    lost = ink_mask(ink) & (ndimage.distance_transform_edt(~core) > max(1.5, pen / 2))
    if lost.sum() > pen**2 / 2:
        raise Disagreement("some of the ink is faint")
    return np.where(core, ink, 0)


def _lift(ink: Ink, pieces: list[Piece]) -> tuple[Ink, int, int]:
    """These pieces with their soft edges, without the neighbours that reach into their box."""
    rows = np.concatenate([piece.rows for piece in pieces])
    columns = np.concatenate([piece.columns for piece in pieces])
    top, left = max(int(rows.min()) - 1, 0), max(int(columns.min()) - 1, 0)
    window = ink[top : rows.max() + 2, left : columns.max() + 2]
    own = np.zeros(window.shape, bool)
    own[rows - top, columns - left] = True
    return window * ndimage.binary_dilation(own, np.ones((3, 3))), top, left
