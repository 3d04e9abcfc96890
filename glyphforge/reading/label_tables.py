"""Read the rows of a label table: CSV, TSV, JSON Lines or PaddleOCR's list."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

from attrs import frozen

from glyphforge.errors import GlyphforgeError
from glyphforge.reading.textfiles import read_text

# Where a folder has several, the first one here is read.
TABLE_NAMES = ("metadata.jsonl", "labels.tsv", "labels.csv", "metadata.csv", "labels.txt")

_FILE_COLUMNS = ("filename", "file", "imagepath", "filepath", "path", "image", "img")
_TEXT_COLUMNS = ("text", "transcript", "transcription", "character", "char", "word", "label")
_STYLE_COLUMNS = ("writer", "writerid", "style", "font")
_DELIMITERS = "\t,;"
_ROWS_SEARCHED_FOR_HEADER = 30
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')


@frozen
class Row:
    file: str
    text: str
    style: str
    overfull: bool = False  # more cells than columns: a delimiter may have cut the text short


@frozen
class _Columns:
    file: int
    text: int
    style: int | None
    count: int

    def row(self, cells: Sequence[str]) -> Row:
        cells = [*cells, *[""] * self.count]
        style = "" if self.style is None else cells[self.style]
        return Row(cells[self.file], cells[self.text], style, any(cells[self.count :]))


def read_table(path: Path, encoding: str | None, is_image: Callable[[str], bool]) -> list[Row]:
    """The table's rows in order. `is_image` finds the file column of a table without a header."""
    text = read_text(path, encoding)
    if path.suffix.lower() == ".jsonl":
        return list(_json_rows(path, text))
    unclosed_quote = GlyphforgeError(
        f"{path} has an unclosed quote or a line break in a cell. Keep each row on one line, "
        "and put a text that holds quotes in quotes, with its own ones doubled."
    )
    try:
        delimiter, start, columns = _layout(path, text, is_image)
        body = islice(_cells(path, text, delimiter), start, None)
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
            raise GlyphforgeError(
                f"Line {number} of {path} is not a label. "
                'Write it as {"file_name": "1.png", "text": "..."}.'
            )
        yield columns.row(["" if cell is None else str(cell).strip() for cell in record.values()])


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


def _layout(path: Path, text: str, is_image: Callable[[str], bool]) -> tuple[str, int, _Columns]:
    """The delimiter, the first row of data and the columns. Title rows are passed over."""
    tops = [
        (delimiter, number, cells)
        for delimiter in _DELIMITERS
        for number, cells in enumerate(
            islice(_cells(path, text, delimiter), _ROWS_SEARCHED_FOR_HEADER)
        )
    ]
    for delimiter, number, cells in tops:
        if columns := _named_columns(cells):
            return delimiter, number + 1, columns
    # With no header, only two columns leave no doubt which one is the text.
    for delimiter, number, cells in tops:
        if len(cells) < 2 or any(cells[2:]):
            continue
        for file in (0, 1):
            if is_image(cells[file]):
                return delimiter, number, _Columns(file, 1 - file, None, 2)
        if any(_column_name(cell) in _STYLE_COLUMNS for cell in cells):
            break  # a header after all, and the other column holds writers
    raise GlyphforgeError(
        f"Cannot tell which columns of {path} hold the file name and the text. "
        "Add a header row that names them file_name and text (and writer, if there is one)."
    )
