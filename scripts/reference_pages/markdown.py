"""What the pages share."""

from collections.abc import Iterator, Sequence

NO_MEANING = "**UNDOCUMENTED**"
"""Stands where a docstring is missing. The script and a test look for it."""


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """One paragraph, or none if there are no rows."""

    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in cells) + " |"

    if rows:
        yield "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])
