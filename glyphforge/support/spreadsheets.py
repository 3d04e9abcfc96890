"""Write tables that people open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence

import regex

# A spreadsheet may also split a row at commas and semicolons, and drops quotes and spaces first.
_FORMULA_START = regex.compile(r"(?<=^|[,;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")


def spreadsheet_tsv(rows: Iterable[Sequence[str]]) -> str:
    """Tab-separated rows. What would be a formula gets an apostrophe before it, and stays text."""
    table = io.StringIO()
    cells = ([_FORMULA_START.sub("'", cell) for cell in row] for row in rows)
    csv.writer(table, delimiter="\t").writerows(cells)
    return table.getvalue()
