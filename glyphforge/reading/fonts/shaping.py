"""Text to positioned glyphs: mixed directions, joining, digit forms and fallback fonts."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from itertools import groupby

import regex

from glyphforge.reading.fonts.font import Font
from glyphforge.reading.fonts.glyph_check import Misdrawn, checked_glyphs
from glyphforge.reading.fonts.glyph_runs import GlyphRun, place
from glyphforge.reading.fonts.glyph_runs import PlacedGlyph as PlacedGlyph
from glyphforge.support.errors import UnsupportedText
from glyphforge.text.arabic import INITIAL, JOINER, MEDIAL, TATWEEL, joining_forms
from glyphforge.text.bidi import mirrored, visual_runs
from glyphforge.text.items import MAX_TEXT_LENGTH
from glyphforge.text.languages import writes_urdu_digits

_LAST_LATIN = "\u024f"
# What stands alone, and so may come from another font. A mark or a joining letter may not.
_BORROWABLE = regex.compile(r"[\p{P}\p{S}\p{N}\p{Latin}\ufdfa\ufdfb]")
# Plain fonts draw these alike whether they join or not.
_ONE_SHAPE = "طظھ" + TATWEEL
# Urdu and Persian share these code points, and write them differently.
_REGIONAL_DIGITS = "۴۶۷"


@lru_cache(maxsize=1024)
def _joins(font: Font, letter: str) -> bool:
    return GlyphRun(font, letter).glyph_ids() != GlyphRun(font, letter + JOINER).glyph_ids()


def _is_assembled(font: Font, character: str) -> bool:
    """Some fonts map a letter to an empty glyph, and build it from its body and its dots."""
    glyphs = GlyphRun(font, character).glyph_ids()
    mapped = font.shaper.get_nominal_glyph(ord(character))
    inked = len(glyphs) > 1 and all(g and font.shaper.get_glyph_extents(g).width for g in glyphs)
    return bool(mapped) and inked


@cache
def _signs_font() -> Font:
    """Its dashes and quotation marks are narrow, unlike those of a Chinese font."""
    return Font("bundled:book-arabic")


def _lenders(fallback: Font, character: str) -> tuple[Font, ...]:
    if character <= _LAST_LATIN and not fallback.lacks(character):
        return (fallback,)
    return (_signs_font(), fallback) if _BORROWABLE.match(character) else ()


def would_borrow(font: Font, instead_of: Font, text: str) -> bool:
    """Whether `font` needs another font's copy of a sign that `instead_of` has itself."""
    signs = (each for each in _BORROWABLE.findall(text) if each > _LAST_LATIN)
    return any(font.lacks(sign) and not instead_of.lacks(sign) for sign in signs)


@lru_cache(maxsize=4096)
def _font_for(font: Font, fallback: Font | None, right_to_left: bool, character: str) -> Font:
    if character.isspace() or unicodedata.category(character) == "Cf":
        return font
    # HarfBuzz would leave a bracket facing the wrong way in a font that lacks its partner.
    character = mirrored(character) if right_to_left else character
    reason = font.lacks(character)
    if reason is None or _is_assembled(font, character):
        return font
    for lender in _lenders(fallback, character) if fallback else ():
        if not lender.lacks(character):
            return lender
    raise UnsupportedText(f"{character} (U+{ord(character):04X}) is {reason} {font}")


def _runs(font: Font, text: str, language: str, fallback: Font | None) -> Iterator[GlyphRun]:
    """Stretches of one direction and one font, from left to right."""
    for start, stop, backwards in visual_runs(text):
        # A joiner takes the direction of what precedes it, but also acts on what follows.
        start -= backwards and text[start - 1 : start] == JOINER
        font_for = partial(_font_for, font, fallback, backwards)
        by_font = groupby(text[start:stop], font_for)
        runs = [GlyphRun(own, "".join(part), backwards, language) for own, part in by_font]
        yield from reversed(runs) if backwards else runs


def _with_persian_digits(run: GlyphRun) -> GlyphRun:
    """Some fonts give Urdu's digits unless Persian is asked for, and some even then."""
    if not any(digit in run.text for digit in _REGIONAL_DIGITS):
        return run
    persian = unlocalised = run._replace(language="fa")
    for digits in re.finditer(f"[{_REGIONAL_DIGITS}]+", run.text):
        unlocalised = unlocalised.without(["locl"], range(*digits.span()))

    def digit_glyphs(each: GlyphRun) -> list[int]:
        return [g.glyph for g in each.glyphs() if run.text[g.cluster] in _REGIONAL_DIGITS]

    urdu = digit_glyphs(run._replace(language="ur"))
    return next((each for each in (run, persian, unlocalised) if digit_glyphs(each) != urdu), run)


def shape(
    font: Font,
    text: str,
    language: str = "",
    fallback: Font | None = None,
    *,
    urdu_data: bool = False,
) -> list[PlacedGlyph]:
    """Lay the text out on one line, or raise UnsupportedText rather than draw it wrongly.

    With a `fallback` for Latin, other punctuation and signs that the font lacks are borrowed too.
    Without a `language`, `urdu_data` leaves the font's Urdu digits as they are.
    """
    if len(text) > MAX_TEXT_LENGTH:
        raise UnsupportedText(f"it is longer than {MAX_TEXT_LENGTH} characters")
    for letter, form in zip(text, joining_forms(text), strict=True):
        _font_for(font, fallback, False, letter)
        must_join = form in (INITIAL, MEDIAL) and letter.isalpha() and letter not in _ONE_SHAPE
        if must_join and not _joins(font, letter):
            raise UnsupportedText(f"{font} has no OpenType rules to join its letters")
    urdu_digits = writes_urdu_digits(language) if language else urdu_data
    runs = _runs(font, text, language, fallback)
    placed, pen = list[PlacedGlyph](), 0.0
    for run in runs if urdu_digits else map(_with_persian_digits, runs):
        glyphs, pen = place(run.font, checked_glyphs(run), pen)
        placed += glyphs
    if len(set(placed)) < len(placed):
        inked = [each for each in placed if each.font.shaper.get_glyph_extents(each.glyph).width]
        if len(set(inked)) < len(inked):
            raise Misdrawn(f"{font} hides a repeated mark under its twin")
    return placed
