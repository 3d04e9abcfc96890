"""Which glyphs change in vertical text, whatever the font's format.

A glyph set is a UFO, or a binary font's `getGlyphSet()`.
"""

from collections.abc import Collection, Mapping
from typing import Any

from fontTools.misc.arrayTools import rectCenter
from fontTools.misc.transform import Transform
from fontTools.pens.boundsPen import BoundsPen

from glyphforge.apps.fonts.files.metrics import ideograph_names, usual
from glyphforge.text.punctuation import MIRRORED, SMALL_KANA, STOPS, TALL_STOPS, VERTICAL_FORMS

FEATURES = ("vert", "vrt2")
# As shares of the advance.
_LEAST_FULL_WIDTH = 0.8
_FURTHEST_LEFT_PLACE = 0.42
_SMALL_KANA_SHIFT = 0.11


def features_to_extend(present: Collection[str]) -> tuple[str, ...]:
    """Programs use `vrt2` in place of `vert`, so a new `vrt2` would hide the font's own rules."""
    return ("vert",) if "vert" in present and "vrt2" not in present else FEATURES


def is_set_left(middle: float, advance: float) -> bool:
    """Whether a stop whose ink has this `middle` is at the left of its cell, and not centred."""
    return middle < _FURTHEST_LEFT_PLACE * advance


def needs_vertical_form(character: str, middle: float, advance: float, cell: float) -> bool:
    """A centred stop suits both directions, and a narrow mark turns with the Latin letters."""
    if advance < _LEAST_FULL_WIDTH * cell:
        return False
    return character not in STOPS + TALL_STOPS or is_set_left(middle, advance)


def _middle(glyphs: Any, name: str) -> tuple[float, float] | None:
    glyphs[name].draw(pen := BoundsPen(glyphs))
    return rectCenter(pen.bounds) if pen.bounds else None


def _changing(
    glyphs: Any, names: Mapping[int, str], em: int, characters: Collection[str]
) -> dict[str, tuple[float, float]]:
    """The middle of each of these characters that needs a vertical form."""
    cell = usual((glyphs[name].width for name in ideograph_names(names)), em)
    return {
        c: middle
        for c in characters
        if (name := names.get(ord(c)))
        and (middle := _middle(glyphs, name))
        and needs_vertical_form(c, middle[0], glyphs[name].width, cell)
    }


def encoded_rules(glyphs: Any, names: Mapping[int, str], em: int) -> dict[str, str]:
    """By glyph name, each mark whose vertical form is a character of the font."""
    forms = {c: names[ord(form)] for c, form in VERTICAL_FORMS.items() if ord(form) in names}
    inked = [c for c, form in forms.items() if _middle(glyphs, form)]
    return {names[ord(c)]: forms[c] for c in _changing(glyphs, names, em, inked)}


def unencoded_forms(
    glyphs: Any, names: Mapping[int, str], em: int, asked: Collection[str]
) -> dict[str, Transform]:
    """For those `asked` whose vertical form is no character: what moves them into that form."""
    characters = [c for c in MIRRORED + SMALL_KANA if c in asked]
    moves = {}
    for character, (x, y) in _changing(glyphs, names, em, characters).items():
        advance = glyphs[names[ord(character)]].width
        if character in MIRRORED:
            moves[character] = Transform(0, -1, -1, 0, round(advance / 2 + y), round(x + y))
        else:
            shift = round(_SMALL_KANA_SHIFT * advance)
            moves[character] = Transform().translate(shift, shift)
    return moves
