"""Read the rows of a label table: CSV, TSV, JSON Lines, a workbook or PaddleOCR's list."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from attrs import frozen

from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.textfiles import read_text

_WORKBOOKS = ("labels.xlsx", "metadata.xlsx", "labels.xls", "labels.ods")
# Where a folder has several, the first one here gives the order and the writers.
TABLE_NAMES = (
    *("metadata.jsonl", "labels.tsv", "labels.csv", "metadata.csv", "labels.txt"),
    *("metadata.tsv", "labels.jsonl", *_WORKBOOKS),
)

_FILE_COLUMNS = ("filename", "file", "imagepath", "filepath", "path", "image", "img")
_TEXT_COLUMNS = ("text", "transcript", "transcription", "character", "char", "word", "label")
_STYLE_COLUMNS = ("writer", "writerid", "style", "font")
_DELIMITERS = "\t,;"
_ROWS_SEARCHED_FOR_HEADER = 30
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')
# What a script or a spreadsheet writes where it has no text, or a list in place of one.
_NO_TEXT = re.compile(r"nan|NaN|<NA>|#N/A|#NAME\?|#(VALUE|REF|NUM|NULL|DIV/0)!|\['.*'\]")
_NOT_TEXT = "its label in {table} is not text, but a value such as NaN, a list or a date"
_OVERFULL = "it has too many cells in {table}; put its text in quotes"


class NoLabelColumns(GlyphforgeError):
    """A file has a label table's name, but no columns of file names and texts."""


@frozen
class Row:
    file: str
    text: str
    style: str
    doubt: str | None = None
    """Why the text cannot be trusted, with `{table}` for the table's name."""


@frozen
class _Columns:
    file: int
    text: int
    style: int | None
    count: int

    def row(self, cells: Sequence[object]) -> Row:
        cells = [*cells, *[""] * self.count]
        file, text = _as_text(cells[self.file]), _as_text(cells[self.text])
        style = "" if self.style is None else _as_style(cells[self.style])
        if any(cells[self.count :]):  # a delimiter may have cut the text short
            return Row(file or "", text or "", style, _OVERFULL)
        if text is None or _NO_TEXT.fullmatch(text):
            return Row(file or "", "", style, _NOT_TEXT)
        return Row(file or "", text, style)


def _as_text(cell: object) -> str | None:
    """None for a value whose spelling is lost, or that has none."""
    if cell is None:
        return ""
    return str(cell).strip() if type(cell) in (str, int) else None


def _as_style(cell: object) -> str:
    style = "" if cell is None else str(cell).strip()
    return "" if isinstance(cell, float) and math.isnan(cell) else style


def read_table(path: Path, encoding: str | None, is_image: Callable[[str], bool]) -> list[Row]:
    """The table's rows in order. `is_image` finds the file column of a table without a header."""
    if path.name.lower() in _WORKBOOKS:
        return _workbook_rows(path, is_image)
    text = read_text(path, encoding)
    if path.suffix.lower() == ".jsonl":
        return list(_json_rows(path, text))
    unclosed_quote = GlyphforgeError(
        f"{path} has an unclosed quote or a line break in a cell. Keep each row on one line, "
        "and put a text that holds quotes in quotes, with its own ones doubled."
    )
    try:
        readings = [_cells(path, text, delimiter) for delimiter in _DELIMITERS]
        reading, start, columns = _layout(path, readings, is_image)
        body = islice(_cells(path, text, _DELIMITERS[reading]), start, None)
        rows = [columns.row(cells) for cells in body if any(cells)]
    except csv.Error as error:
        raise unclosed_quote from error
    # An unclosed quote takes the rows after it into its cell.
    if any("\n" in row.file + row.text + row.style for row in rows):
        raise unclosed_quote
    # Between tabs, a spreadsheet's quoted line break leaves half a text, then a row without a file.
    if any(row.text.startswith('"') and not is_image(after.file) for row, after in pairwise(rows)):
        raise unclosed_quote
    return rows


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]", "", cell).lower()


def _named_columns(header: Sequence[str]) -> _Columns | None:
    names = [_column_name(cell) for cell in header]
    file, text, style = (
        next((names.index(alias) for alias in aliases if alias in names), None)
        for aliases in (_FILE_COLUMNS, _TEXT_COLUMNS, _STYLE_COLUMNS)
    )
    return None if file is None or text is None else _Columns(file, text, style, len(names))


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError:
            record = None
        columns = _named_columns(list(record)) if isinstance(record, dict) else None
        if columns is None:
            # A later line is damage. A first one without a text may be another kind of metadata.
            is_foreign = number == 1 and isinstance(record, dict)
            raise (NoLabelColumns if is_foreign else GlyphforgeError)(
                f"Line {number} of {path} is not a label. "
                'Write it as {"file_name": "1.png", "text": "..."}.'
            )
        yield columns.row(list(record.values()))


def _sheet_cells(book: Any, name: str, path: Path) -> list[list[object]]:
    """A cell that is merged down a column, as a writer's often is, stands in each of its rows."""
    tells_merges = path.suffix.lower() != ".ods"
    sheet = book.get_sheet_by_name(name, load_merged_cells=tells_merges)
    rows: list[list[object]] = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if tells_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _workbook_rows(path: Path, is_image: Callable[[str], bool]) -> list[Row]:
    """The rows of every sheet that has the columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = [_sheet_cells(book, name, path) for name in book.sheet_names]
    except (CalamineError, OSError) as error:
        raise GlyphforgeError(
            f"{path} is damaged or has a password. Save it again, or as labels.csv."
        ) from error
    rows = []
    for sheet in sheets:
        # A workbook stores every number as a float.
        body = [
            [int(c) if isinstance(c, float) and c.is_integer() else c for c in r] for r in sheet
        ]
        with suppress(NoLabelColumns):
            spelled = ([str(cell).strip() for cell in cells] for cells in body)
            _, start, columns = _layout(path, [spelled], is_image)
            rows += [columns.row(cells) for cells in body[start:] if any(cells)]
    if not rows:
        raise _no_columns(path)
    return rows


def _cells(path: Path, text: str, delimiter: str) -> Iterator[list[str]]:
    # Tab-separated files are mostly written without quoting, so a lone quote in them is text.
    tabs = delimiter == "\t"
    for cells in csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if tabs else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
    ):
        if tabs and path.suffix.lower() != ".txt":
            cells = [_unquote(cell) for cell in cells]
        yield [cell.strip() for cell in cells]


def _unquote(cell: str) -> str:
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _layout(
    path: Path, readings: Iterable[Iterable[list[str]]], is_image: Callable[[str], bool]
) -> tuple[int, int, _Columns]:
    """The right reading, its first row of data and its columns. Title rows are passed over."""
    tops = [
        (reading, number, cells)
        for reading, rows in enumerate(readings)
        for number, cells in enumerate(islice(rows, _ROWS_SEARCHED_FOR_HEADER))
    ]
    for reading, number, cells in tops:
        if columns := _named_columns(cells):
            return reading, number + 1, columns
    # With no header, only two columns leave no doubt which one is the text.
    for reading, number, cells in tops:
        if len(cells) < 2 or any(cells[2:]):
            continue
        for file in (0, 1):
            if is_image(cells[file]):
                return reading, number, _Columns(file, 1 - file, None, 2)
        if any(_column_name(cell) in _STYLE_COLUMNS for cell in cells):
            break  # a header after all, and the other column holds writers
    raise _no_columns(path)


def _no_columns(path: Path) -> NoLabelColumns:
    return NoLabelColumns(
        f"Cannot tell which columns of {path} hold the file name and the text. "
        "Add a header row that names them file_name and text (and writer, if there is one)."
    )
