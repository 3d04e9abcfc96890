"""`glyphforge inspect`: what a font or a folder would give to train on."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from attrs import Factory, define

from glyphforge.apps.fonts.files.drawn import drawn_font
from glyphforge.apps.fonts.files.masters import check_master, is_editable
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.apps.fonts.scanned.reading import Paper, look_through
from glyphforge.apps.fonts.sheets.overview import cut_glyphs_picture
from glyphforge.apps.report.sheets import contact_sheet
from glyphforge.core.frames import Frame, Ink
from glyphforge.core.images import Images
from glyphforge.core.pictures import as_picture
from glyphforge.core.recipe.dataset_choice import dataset_table
from glyphforge.core.recipe.loading import checked_dataset
from glyphforge.core.recipe.parsing import Parser
from glyphforge.core.recipe.schema import Data
from glyphforge.reading.contents import is_font
from glyphforge.reading.fonts.coverage import best_charset, can_draw, charset_coverage
from glyphforge.reading.fonts.font import Font
from glyphforge.reading.fonts.suitability import font_for_script
from glyphforge.reading.labels.checking import is_text
from glyphforge.reading.limits import require_room
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.public_functions import public_function
from glyphforge.text import charsets
from glyphforge.text.units import Unit, unit_of

_SHEET_WIDTH = 1024
_SHEET_ROWS = 8
_LOOKED_AT_FOR_SHEETS = 24


@define(kw_only=True)
class Inspection:
    """A dataset as training would see it."""

    name: str
    """What messages call the data."""
    dataset: str
    """The name of the dataset component that reads it, or `sheets` for photos of sheets."""
    unit: Unit
    """What one image shows."""
    images: int
    """How many images can be used."""
    texts: int
    """How many distinct texts they show."""
    coverage: dict[str, tuple[int, int]]
    """By charset: how many of its texts are there, and how many it holds."""
    writers: dict[str, int]
    """How many images each writer has."""
    skipped: dict[str, str]
    """The reason for each text or file that was left out."""
    charset: str | None = None
    """For a font, the charset that was drawn. None means all its letters."""
    faces: list[str] = Factory(list)
    """For a font, the names of its faces."""
    face: int | None = None
    """The number of the face that was read."""
    instances: list[str] = Factory(list)
    """For a variable font, its named instances."""
    instance: str | None = None
    """The instance that was read."""
    masters: list[str] = Factory(list)
    """For a Glyphs file or a designspace, the names of its masters."""
    master: str | None = None
    """The master that was read."""
    sheet: str | None = None
    """The contact sheet's file, if one was written."""
    pages: list[tuple[int, str]] = Factory(list)
    """For photos of a template's sheets, each page's number and the picture that it came from."""
    empty: list[str] = Factory(list)
    """The characters whose boxes were left empty on those pages."""


def _sheet(images: Images, frame: Frame, captioned: bool) -> Ink:
    """Images from all through the dataset. A caption is the label in faint print below."""
    usual_width = np.quantile([ink.shape[1] for ink in images.inks], 0.9)
    columns = max(1, int(_SHEET_WIDTH // usual_width))
    count = min(len(images), columns * _SHEET_ROWS)
    shown = images.select(np.linspace(0, len(images) - 1, count, dtype=int).tolist())
    layers: list[Sequence[Ink | None]] = [shown.inks]
    if captioned and (texts := list(filter(is_text, shown.rows_by_text()))):
        font = (
            checked_dataset(dataset_table(font_for_script(texts), frame.unit)).pinned(texts).build()
        )
        printed = font.draw(frame, texts)
        captions = {text: ink // 3 for text, ink in zip(printed.texts, printed.inks, strict=True)}
        layers.append([captions.get(text) for text in shown.texts])
    padded = [[*layer, *[None] * (-count % columns)] for layer in layers]
    starts = range(0, count, columns)
    return contact_sheet([layer[start : start + columns] for start in starts for layer in padded])


def _save(picture: Ink, sheet: str | Path) -> None:
    Path(sheet).parent.mkdir(parents=True, exist_ok=True)
    with Path(sheet).open("xb") as file:
        as_picture(picture).save(file, "PNG")


def _of_photos(path: Path, paper: Paper, sheet: str | Path | None) -> Inspection:
    characters = paper.characters
    if sheet is not None and characters:
        _save(cut_glyphs_picture(paper.sheets, paper.scans), sheet)
    return Inspection(
        name=f"the sheets in {path.resolve().name}",
        dataset="sheets",
        unit=Unit("character"),
        images=len(characters),
        texts=len(characters),
        coverage=charset_coverage(characters.__contains__),
        writers={},
        skipped=paper.skipped,
        sheet=str(sheet) if sheet is not None and characters else None,
        pages=sorted((page.number, name) for page, name in paper.sheets.pages.items()),
        empty=paper.sheets.empty,
    )


@public_function
def inspect(
    path: str | Path,
    *,
    sheet: str | Path | None = None,
    unit: str | None = None,
    size: int = 64,
    language: str = "",
    charset: str | None = None,
    face: int | None = None,
    instance: str | None = None,
    master: str | None = None,
    encoding: str | None = None,
) -> Inspection:
    """Read a font, a folder or a `.gnt` file as a run would, and draw a sample into a new `sheet`.

    By default a font draws the charset that it covers best, and the texts decide the `unit`.
    A UFO, or a `master` of a Glyphs file or a designspace, is read as `complete` reads it.
    Of photos of a template's sheets, it shows every glyph that `complete` would cut from them.
    """
    if sheet is not None and Path(sheet).exists():
        raise GlyphforgeError(f"{sheet} exists already. Give --sheet a new name.")
    parser = Parser(Path())
    if not parser.options(Data, {"size": size, "unit": unit or "character"}, "data"):
        raise GlyphforgeError(" ".join(parser.problems))
    check_master(path, master)
    if is_editable(path):
        survey = Survey(path, face, instance, master)
        with tempfile.TemporaryDirectory() as scratch:
            (drawn := Path(scratch, "drawn.otf")).write_bytes(drawn_font(survey))
            found = inspect(
                drawn, sheet=sheet, unit=unit, size=size, language=language, charset=charset
            )
        found.name = f"{found.faces[0]} ({Path(path).name})"
        if survey.master:
            found.masters, found.master = survey.master.names, survey.master.name
        return found
    if paper := look_through(Path(path), encoding, _LOOKED_AT_FOR_SHEETS):
        return _of_photos(Path(path), paper, sheet)
    table = dataset_table(path, Unit(unit or "character"))
    table |= {"charset": charset, "face": face, "instance": instance, "encoding": encoding}
    of_font: dict[str, Any] = {}
    if is_font(Path(table["path"])):
        font = Font(table["path"], face, instance)
        charset = charset or best_charset(partial(can_draw, font))
        texts = charsets.charset(charset) if charset else font.letters
        font = Font(table["path"], face, instance, texts)  # the face for their region
        opened = checked_dataset(table | {"face": font.face}).build()
        frame = Frame(unit or unit_of(texts), size, language)
        require_room(opened, len(texts), frame.pixels_for(texts))
        images, coverage = opened.draw(frame, texts), charset_coverage(partial(can_draw, font))
        of_font = {"charset": charset, "faces": font.face_names, "face": font.face}
        of_font |= {"instances": font.instance_names, "instance": font.instance}
    else:
        opened = checked_dataset(table).build()
        if unit is None:
            unit = unit_of(filter(is_text, opened.labels(Frame("character", size, language))))
        frame = Frame(unit or "character", size, language)
        images = opened.load(frame)
        coverage = charset_coverage(images.rows_by_text().__contains__)
    if sheet is not None and images:
        _save(_sheet(images, frame, captioned=not of_font), sheet)
    return Inspection(
        name=str(opened),
        dataset=table["use"],
        unit=frame.unit,
        images=len(images),
        texts=sum(map(is_text, images.rows_by_text())),
        coverage=coverage,
        writers=dict(Counter(style for style in images.styles if style)),
        skipped=images.skipped,
        sheet=str(sheet) if sheet is not None and images else None,
        **of_font,
    )
