"""`glyphforge suggest`: the characters whose parts let most others be built whole."""

from collections.abc import Collection, Iterator, Sequence
from importlib.resources import files
from itertools import islice
from pathlib import Path

from attrs import frozen

from glyphforge.apps.fonts.completion.choosing import asked_characters, is_full_width, region_of
from glyphforge.apps.fonts.completion.drawings import drawn_characters
from glyphforge.apps.fonts.completion.nearest_source import GENRES
from glyphforge.apps.fonts.parts.planning import plan
from glyphforge.reading.fonts.font import Font
from glyphforge.support.console import log, warn_skipped
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.public_functions import public_function
from glyphforge.text import charsets
from glyphforge.text.strokes import stroke_names

PLANS = "drawing-orders"
"""The bundled folder with each common charset's plan from nothing, which takes a minute to make."""
_COMMONER = {"gbk": "gb2312", "tgh": "gb2312-1", "big5": "big5-1"}
"""A font of a large charset starts from the plan for its commoner characters."""
_LONGEST_RUN = 4  # long enough to tell most radicals apart


@frozen
class Suggestion:
    """A character to draw. Its figures assume that the ones before it are drawn too."""

    character: str
    """The character to draw."""
    new_strokes: tuple[str, ...]
    """The stroke types that it is the first to have."""
    new_sequences: int
    """How many runs of two to four strokes it is the first to have."""
    buildable: int
    """How many of the characters that are still missing can then be built whole from parts."""
    share: float
    """`buildable` as a share of those characters."""


def _runs(strokes: Sequence[str]) -> set[tuple[str, ...]]:
    return {
        tuple(strokes[start : start + length])
        for length in range(1, _LONGEST_RUN + 1)
        for start in range(len(strokes) - length + 1)
    }


def drawing_order(
    drawn: Collection[str], missing: Sequence[str]
) -> tuple[Iterator[tuple[str, int]], int]:
    """The plan for the missing characters that the sans source has, and their number."""
    sources = [Font(GENRES["sans"][region_of(drawn, missing)]), *map(Font, GENRES["sans"].values())]
    source = min(sources, key=lambda font: sum(bool(font.lacks(c)) for c in missing))
    skipped = {c: "no bundled source has it" for c in missing if source.lacks(c)}
    warn_skipped("Not considered", skipped)
    known = [character for character in missing if character not in skipped]
    givers = sorted(c for c in drawn if _has_parts(c) and not source.lacks(c))
    return (plan(source, givers, known) if known else iter(())), len(known)


def _has_parts(character: str) -> bool:
    return character.isalpha() and is_full_width(character)


def _saved_order(charset: str) -> list[tuple[str, int]]:
    file = files("glyphforge") / "bundled" / PLANS / f"{charset}.tsv"
    lines = file.read_text(encoding="utf-8").splitlines() if file.is_file() else []
    return [(character, int(built)) for character, built in map(str.split, lines)]


@public_function
def suggest(
    font_or_folder: str | Path | None = None,
    count: int = 50,
    *,
    charset: str | None = None,
    text: str | None = None,
    text_file: str | Path | None = None,
    face: int | None = None,
    master: str | None = None,
    encoding: str | None = None,
) -> list[Suggestion]:
    """Up to `count` characters of the charset or text to draw next, the most useful first.

    Without a font, it starts from nothing.
    """
    if count < 1:
        raise GlyphforgeError("--count must be at least 1.")
    wanted = asked_characters(charset, text_file, encoding, text)
    drawn: Collection[str] = ()
    if font_or_folder is not None:
        drawn = drawn_characters(
            font_or_folder, face=face, master=master, encoding=encoding, texts=wanted
        )
    if not wanted:
        wanted = charsets.charset(charset := region_of(drawn))
    missing = [c for c in wanted if c not in drawn and _has_parts(c)]
    common = "" if any(map(_has_parts, drawn)) else _COMMONER.get(charset or "", charset or "")
    asked = set(missing)
    order = [row for row in _saved_order(common) if row[0] in asked]
    if len(order) >= count:
        total = len(charsets.charset(common))
        if common != charset:
            log.info("The list and its shares are for %s, the commoner characters.", common)
    else:
        planned, total = drawing_order(drawn, missing)
        order = list(islice(planned, count))

    seen = {run for character in drawn for run in _runs(stroke_names(character))}
    suggestions = []
    for number, (character, built) in enumerate(order[:count], 1):
        new = _runs(stroke_names(character)) - seen
        seen |= new
        types = tuple(sorted(run[0] for run in new if len(run) == 1))
        share = round(built / (total - number), 4) if number < total else 1.0
        suggestions.append(Suggestion(character, types, len(new) - len(types), built, share))
    return suggestions
