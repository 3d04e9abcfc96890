"""Text to positioned glyphs: mixed directions, joining and a fallback for Latin."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import uharfbuzz as hb
from bidi import algorithm as bidi

from glyphforge.errors import UnsupportedText
from glyphforge.reading.fonts import Font
from glyphforge.text.arabic import joining_forms
from glyphforge.text.items import MAX_TEXT_LENGTH

_JOINER = "\u200d"
_LAST_LATIN = "\u024f"
_JOINS_ONWARD = (1, 2)
# Plain fonts draw these alike whether they join or not.
_ONE_SHAPE = "طظھـ" + _JOINER


class PlacedGlyph(NamedTuple):
    """A glyph and its origin, in ems."""

    font: Font
    glyph: int
    x: float
    y: float


def _shaped(font: Font, text: str, right_to_left: bool, language: str = "") -> hb.Buffer:
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.flags = hb.BufferFlags.REMOVE_DEFAULT_IGNORABLES
    buffer.direction = "rtl" if right_to_left else "ltr"
    buffer.language = language or "und"  # never the machine's locale
    buffer.guess_segment_properties()
    hb.shape(font.shaper, buffer)
    return buffer


@lru_cache(maxsize=1024)
def _joins(font: Font, letter: str) -> bool:
    alone, joined = (
        [info.codepoint for info in _shaped(font, text, True).glyph_infos]
        for text in (letter, letter + _JOINER)
    )
    return alone != joined


def _is_assembled(font: Font, character: str) -> bool:
    """Some fonts map a letter to an empty glyph, and build it from its body and its dots."""
    glyphs = [info.codepoint for info in _shaped(font, character, True).glyph_infos]
    mapped = font.shaper.get_nominal_glyph(ord(character))
    inked = len(glyphs) > 1 and all(g and font.shaper.get_glyph_extents(g).width for g in glyphs)
    return bool(mapped) and inked


@lru_cache(maxsize=4096)
def _font_for(character: str, font: Font, fallback: Font | None) -> Font:
    if character.isspace() or unicodedata.category(character) == "Cf":
        return font
    reason = font.lacks(character)
    if reason is None or _is_assembled(font, character):
        return font
    if fallback and character <= _LAST_LATIN and not fallback.lacks(character):
        return fallback
    raise UnsupportedText(f"{character} (U+{ord(character):04X}) is {reason} {font}")


def _directional_runs(text: str) -> Iterator[tuple[str, bool]]:
    """Stretches of one direction, from left to right, and whether each reads right to left."""
    storage = bidi.get_empty_storage()
    storage["base_level"] = bidi.get_base_level(text)
    storage["base_dir"] = "LR"[storage["base_level"]]
    bidi.get_embedding_levels(text, storage)
    for index, entry in enumerate(storage["chars"]):
        entry["index"] = index
    for stage in (
        bidi.explicit_embed_and_overrides,
        bidi.resolve_weak_types,
        bidi.resolve_neutral_types,
        bidi.resolve_implicit_levels,
        bidi.reorder_resolved_levels,
    ):
        stage(storage, False)
    for level, entries in groupby(storage["chars"], key=lambda entry: entry["level"]):
        indices = [entry["index"] for entry in entries]
        yield text[min(indices) : max(indices) + 1], level % 2 == 1


def shape(
    font: Font, text: str, language: str = "", fallback: Font | None = None
) -> list[PlacedGlyph]:
    """Lay the text out on one line, or raise UnsupportedText rather than draw it wrongly."""
    if len(text) > MAX_TEXT_LENGTH:
        raise UnsupportedText(f"it is longer than {MAX_TEXT_LENGTH} characters")
    for letter, form in zip(text, joining_forms(text), strict=True):
        _font_for(letter, font, fallback)
        must_join = form in _JOINS_ONWARD and letter.isalpha() and letter not in _ONE_SHAPE
        if must_join and not _joins(font, letter):
            raise UnsupportedText(f"{font} has no OpenType rules to join its letters")
    placed, pen = [], 0.0
    for run, right_to_left in _directional_runs(text):
        by_font = groupby(run, key=lambda character: _font_for(character, font, fallback))
        pieces = [(piece_font, "".join(characters)) for piece_font, characters in by_font]
        for piece_font, piece in reversed(pieces) if right_to_left else pieces:
            buffer = _shaped(piece_font, piece, right_to_left, language)
            em = piece_font.units_per_em
            for info, at in zip(buffer.glyph_infos, buffer.glyph_positions or [], strict=True):
                if info.codepoint == 0:
                    raise UnsupportedText(f"{piece_font} draws part of it as a box")
                x, y = pen + at.x_offset / em, at.y_offset / em
                placed.append(PlacedGlyph(piece_font, info.codepoint, x, y))
                pen += at.x_advance / em
    return placed
