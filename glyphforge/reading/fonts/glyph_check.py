"""Checking shaped glyphs against their text, and turning off the rules that depart from it.

Fonts put a shadda and an alef over the letters of "Allah", hide the tatweel, and swallow marks in
ligatures. Glyph names cannot be trusted to tell, so the checks go by ink.
"""

import math
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
import uharfbuzz as hb
from scipy import ndimage

from glyphforge.reading.fonts.drawing import draw_text, ink_bounds
from glyphforge.reading.fonts.font import NASKH, Font
from glyphforge.reading.fonts.glyph_runs import GlyphRun, PlacedGlyph, ShapedGlyph, place
from glyphforge.support.errors import UnsupportedText
from glyphforge.text.arabic import (
    FINAL,
    INITIAL,
    JOINER,
    MEDIAL,
    TATWEEL,
    joining_forms,
    ligature_starts,
)

# The features to turn off, from those that a font can best do without.
_STEPS = (("liga", "clig"), ("calt", "rclt"), ("rlig",), ("ccmp",))
_REMEDIES = (*_STEPS, (*(feature for step in _STEPS for feature in step), "locl"))
_UNSEEN = regex.compile(r"[\s\p{Default_Ignorable_Code_Point}]")
# The flag of a kaf, the hook of a heh goal and the ring of a Pashto teh may stand apart or not.
_WITH_LOOSE_PART = regex.compile(r"[\p{jg=Kaf}\p{jg=Gaf}\p{jg=Heh_Goal}ټڼ]")
_TATWEEL_AT_A_LETTER = regex.compile(
    r"(?<=[\p{L}--ـ][\p{M}ـ]*)ـ|ـ(?=[\p{M}ـ]*[\p{L}--ـ])", regex.V1
)
_PIXELS_AN_EM = 96
_MOST_PIXELS = 1024


class Misdrawn(UnsupportedText):
    """A font has the text's characters, but its rules would show something else."""


class _Fault(NamedTuple):
    characters: range
    reason: str
    mendable: bool = True


class _Pieces(NamedTuple):
    """Counts of separate pieces of ink: letter bodies, and the dots and marks around them."""

    bodies: int
    marks: int


def _separate_pieces(glyphs: Sequence[PlacedGlyph]) -> int:
    left, bottom, right, top = ink_bounds(glyphs)
    width, height = (
        min(math.ceil(side * _PIXELS_AN_EM) + 2, _MOST_PIXELS)
        for side in (right - left, top - bottom)
    )
    ink = draw_text(glyphs, height, _PIXELS_AN_EM, width=width)
    return max(1, int(ndimage.label(ink > 32, np.ones((3, 3)))[1]))


@lru_cache(maxsize=16384)
def _glyph_pieces(font: Font, glyph: int) -> _Pieces:
    extents = font.shaper.get_glyph_extents(glyph)
    if not extents or not extents.width or not extents.height:
        return _Pieces(0, 0)
    count = _separate_pieces([PlacedGlyph(font, glyph, 0, 0)])
    kind = font.shaper.face.get_layout_glyph_class(glyph)
    is_mark = (
        kind == hb.OTLayoutGlyphClass.MARK if kind else not font.shaper.get_glyph_h_advance(glyph)
    )
    return _Pieces(0, count) if is_mark else _Pieces(1, count - 1)


def _total(pieces: Sequence[_Pieces]) -> _Pieces:
    return _Pieces(sum(each.bodies for each in pieces), sum(each.marks for each in pieces))


@cache
def _reference_font() -> Font:
    """It keeps all dots apart, which other fonts run together in some words only."""
    return Font(NASKH)


@lru_cache(maxsize=16384)
def _most_pieces(font: Font, character: str, form: int, language: str) -> _Pieces:
    """What a character may add to a word, going by how it is drawn with no neighbours."""
    onward, backward = form in (INITIAL, MEDIAL), form in (MEDIAL, FINAL)
    text = JOINER * backward + character + JOINER * onward

    def pieces_in(each: Font) -> _Pieces:
        glyphs = GlyphRun(each, text, True, language).glyph_ids()
        return _total([_glyph_pieces(each, glyph) for glyph in glyphs if glyph])

    own, usual = pieces_in(font), pieces_in(_reference_font())
    loose_part = onward and bool(_WITH_LOOSE_PART.match(character))
    return _Pieces(max(own.bodies, usual.bodies), max(own.marks, usual.marks) + loose_part)


def _inked(run: GlyphRun) -> list[int]:
    return [glyph for glyph in run.glyph_ids() if any(_glyph_pieces(run.font, glyph))]


def _leaves_no_trace(run: GlyphRun, index: int) -> bool:
    """Whether the text has the same glyphs without this character."""
    before, character, after = run.text[:index], run.text[index], run.text[index + 1 :]
    # An unseen character stands in, which keeps the disabled features' ranges and the joins.
    stand_ins = "\N{WORD JOINER}" + JOINER * character.isalpha()
    inked = _inked(run)
    return any(_inked(run._replace(text=before + each + after)) == inked for each in stand_ins)


def _is_dropped(run: GlyphRun, index: int, forms: Sequence[int], blank: bool) -> bool:
    """For a character that has no inked glyph to itself."""
    character = run.text[index]
    if character == JOINER:
        unjoined = joining_forms(run.text[:index] + run.text[index + 1 :])
        has_effect = unjoined != [*forms[:index], *forms[index + 1 :]]
        return has_effect and _leaves_no_trace(run, index)
    if _UNSEEN.match(character):
        return False
    return (blank and character == TATWEEL) or _leaves_no_trace(run, index)


def _adds_ink(font: Font, glyphs: Sequence[ShapedGlyph], most: _Pieces, parts: int) -> bool:
    """For the glyphs of `parts` ligatures. The one glyph of several has bodies that stand apart."""
    found = _total([_glyph_pieces(font, each.glyph) for each in glyphs])
    spare_bodies = parts - 1 if found.bodies else most.bodies  # a font may set a digit as a mark
    if found.marks > most.marks + spare_bodies:
        return True
    # A further glyph is welcome if it only lengthens a join.
    return sum(found) > sum(most) and _separate_pieces(place(font, glyphs)[0]) > most.marks + parts


def _faults(run: GlyphRun, glyphs: Sequence[ShapedGlyph]) -> Iterator[_Fault]:
    """At most one for each ligature, or for several that the font draws as one glyph."""
    font, text = run.font, run.text
    forms, starts = joining_forms(text), ligature_starts(text)
    clusters: dict[int, list[ShapedGlyph]] = {}
    for each in glyphs:
        clusters.setdefault(each.cluster, []).append(each)
    edges = {i for i in starts if i in clusters and unicodedata.category(text[i])[0] != "M"}
    for start, stop in pairwise(sorted({0, *edges, len(text)})):
        span, shown = range(start, stop), text[start:stop].strip()
        in_order = reversed(span) if run.right_to_left else span
        own = [each for index in in_order for each in clusters.get(index, ())]
        most = _total([_most_pieces(font, text[i], forms[i], run.language) for i in span])
        parts = 1 + bisect_right(starts, stop - 1) - bisect_right(starts, start)
        if _adds_ink(font, own, most, parts):
            yield _Fault(span, f"adds a mark or stroke to {shown}")
            continue
        pieces = [(each.cluster, _glyph_pieces(font, each.glyph)) for each in own]
        inked = {cluster for cluster, each in pieces if any(each)}
        # A font that supplies a word's marks by itself is right when the text has them all.
        all_marks_shown = sum(each.marks for _, each in pieces) == most.marks > 1
        for index in span:
            has_own_ink = index in inked and (index + 1 in clusters or index + 1 == len(text))
            if has_own_ink or (all_marks_shown and unicodedata.combining(text[index])):
                continue
            if _is_dropped(run, index, forms, blank=index in clusters and index not in inked):
                # A tatweel that a font hides does not fit against that font's letters.
                mendable = not _TATWEEL_AT_A_LETTER.match(text, index)
                name = f"{text[index]} (U+{ord(text[index]):04X})"
                yield _Fault(span, f"does not show {name} in {shown}", mendable)
                break


@lru_cache(maxsize=256)  # a template is drawn more than once, to measure it
def checked_glyphs(run: GlyphRun) -> Sequence[ShapedGlyph]:
    """Glyphs that show the text and no more, with features turned off only where they must be."""
    remedies: dict[int, tuple[range, int]] = {}
    attempt = run
    while True:
        glyphs = attempt.glyphs()
        if any(each.glyph == 0 for each in glyphs):
            raise UnsupportedText(f"{run.font} draws part of it as a box")
        if not (faults := list(_faults(attempt, glyphs))):
            return glyphs
        for characters, reason, mendable in faults:
            _, tried = remedies.get(characters.start, (characters, -1))
            if not mendable or tried + 1 == len(_REMEDIES):
                raise Misdrawn(f"{run.font} {reason}")
            remedies[characters.start] = characters, tried + 1
        attempt = run
        for characters, remedy in remedies.values():
            attempt = attempt.without(_REMEDIES[remedy], characters)
