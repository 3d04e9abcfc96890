"""`glyphforge suggest`: the characters whose strokes the drawn glyphs show least."""

import heapq
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from attrs import frozen

from glyphforge.apps.fonts.completion.choosing import asked_characters, region_of
from glyphforge.apps.fonts.completion.drawings import drawn_characters
from glyphforge.support.console import warn_skipped
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.public_functions import public_function
from glyphforge.text import charsets
from glyphforge.text.strokes import stroke_names

Run = tuple[str, ...]
"""Strokes that follow each other in writing order."""
_LONGEST_RUN = 4  # long enough to tell most radicals apart


@frozen
class Suggestion:
    """A character to draw, and what neither the font nor earlier suggestions have."""

    character: str
    """The character to draw."""
    new_strokes: tuple[str, ...]
    """The stroke types that it adds."""
    new_sequences: int
    """How many new short sequences of strokes it adds."""


def _runs(strokes: Sequence[str]) -> set[Run]:
    return {
        tuple(strokes[start : start + length])
        for length in range(1, _LONGEST_RUN + 1)
        for start in range(len(strokes) - length + 1)
    }


def best_additions(
    missing: Mapping[str, Sequence[str]], drawn: Collection[Sequence[str]], count: int
) -> list[Suggestion]:
    """Greedy cover. New strokes come first, then sequences by how many missing glyphs need them."""
    runs = {character: _runs(strokes) for character, strokes in missing.items()}
    demand = Counter(run for each in runs.values() for run in each)
    covered: set[Run] = set().union(*map(_runs, drawn))

    def entry(character: str) -> tuple[int, int, str]:
        new = runs[character] - covered
        return -sum(len(run) == 1 for run in new), -sum(demand[run] for run in new), character

    queue = sorted(map(entry, runs))
    chosen: list[Suggestion] = []
    while queue and len(chosen) < count:
        character = queue[0][-1]
        # Gains only fall, so an entry that is still right at the front is the best.
        if (current := entry(character)) != queue[0]:
            heapq.heapreplace(queue, current)
            continue
        heapq.heappop(queue)
        new = runs[character] - covered
        covered |= new
        strokes = tuple(sorted(run[0] for run in new if len(run) == 1))
        chosen.append(Suggestion(character, strokes, len(new) - len(strokes)))
    return chosen


@public_function
def suggest(
    font_or_folder: str | Path,
    count: int = 50,
    *,
    charset: str | None = None,
    text_file: str | Path | None = None,
    face: int | None = None,
    encoding: str | None = None,
) -> list[Suggestion]:
    """Up to `count` characters of the charset or text to draw next, the most useful first."""
    if count < 1:
        raise GlyphforgeError("--count must be at least 1.")
    wanted = asked_characters(charset, text_file, encoding)
    drawn = drawn_characters(font_or_folder, face=face, encoding=encoding, texts=wanted)
    wanted = wanted or charsets.charset(region_of(drawn))
    missing = {character: stroke_names(character) for character in wanted if character not in drawn}
    warn_skipped("Not considered", {c: "it has no stroke data" for c in missing if not missing[c]})
    known = {character: each for character, each in missing.items() if each}
    return best_additions(known, [stroke_names(character) for character in drawn], count)
