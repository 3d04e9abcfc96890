"""The metrics that a font's ideographs have in common."""

import copy
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeVar

import regex
from fontTools.ttLib import TTFont

from glyphforge.apps.fonts.files.coverage import is_ideograph

T = TypeVar("T")
_WIDE_LETTER = regex.compile(r"(?=\p{Lo})\p{East_Asian_Width=W}")
_SAMPLE = 200


def ideograph_names(drawn: Mapping[int, str]) -> list[str]:
    """The glyph names of an even sample of the drawn ideographs, or else other wide letters."""
    names = [name for code, name in drawn.items() if is_ideograph(code)]
    names = names or [name for code, name in drawn.items() if _WIDE_LETTER.match(chr(code))]
    return names[:: len(names) // _SAMPLE + 1]


def usual(values: Iterable[T], default: T) -> T:
    """The commonest of `values`, or `default` if there are none."""
    counts = Counter(values)
    return counts.most_common(1)[0][0] if counts else default


def glyph_top(font: TTFont, name: str) -> int:
    """The height from which a glyph's top side bearing is measured."""
    if "glyf" in font:
        glyph = copy.copy(font["glyf"].glyphs[name])  # An unpacked glyph would be recompiled.
        glyph.expand(font["glyf"])
        return int(getattr(glyph, "yMax", 0))
    strings = font["CFF "].cff.topDictIndex[0].CharStrings
    bounds = strings[name].calcBounds(strings)
    return math.ceil(bounds[3]) if bounds else 0


def vertical_origins(font: TTFont, names: Iterable[str]) -> dict[str, int]:
    """The height at which each glyph hangs in vertical text, if the font says."""
    if "vmtx" not in font:
        return {}
    if "VORG" in font:
        return {name: font["VORG"][name] for name in names}
    return {name: font["vmtx"][name][1] + glyph_top(font, name) for name in names}
