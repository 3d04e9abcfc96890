"""Whether the designer changed a generated glyph's vertical metrics, which its hash leaves out."""

import re
from collections.abc import Collection, Iterable, Mapping
from statistics import median_low, mode

import uharfbuzz as hb
from fontTools.ttLib import TTFont
from ufoLib2.objects import Glyph

from glyphforge.apps.fonts.files.coverage import is_ideograph
from glyphforge.apps.fonts.files.memory import Memory

Metrics = tuple[int, ...]
"""A glyph's vertical advance, then its origin in each way that the format states it."""
# How far an origin may be off, in font units. A cubic curve's top is only estimated.
_ROUNDING, _UNRECORDED = 1, 40


def ufo_metrics(glyphs: Mapping[str, Glyph]) -> dict[str, Metrics]:
    return {c: (round(g.height), round(g.verticalOrigin or 0)) for c, g in glyphs.items()}


def binary_metrics(
    shaper: hb.Font, tables: TTFont, characters: Iterable[str]
) -> dict[str, Metrics]:
    if "vmtx" not in tables:
        return {}
    found: dict[str, Metrics] = {}
    for character in characters:
        name = tables.getGlyphName(glyph := shaper.get_nominal_glyph(ord(character)))
        (advance, bearing), extents = tables["vmtx"][name], shaper.get_glyph_extents(glyph)
        origin = bearing + (extents.y_bearing if extents else 0)
        found[character] = advance, origin, tables["VORG"][name] if "VORG" in tables else origin
    return found


def recorded(metrics: Mapping[str, Metrics]) -> dict[str, str]:
    """For `Memory.vertical_metrics`."""
    groups: dict[str, list[str]] = {}
    for character in sorted(metrics):
        groups.setdefault(" ".join(map(str, metrics[character])), []).append(character)
    return {values: "".join(characters) for values, characters in groups.items()}


def _differ(one: Metrics, other: Metrics, slack: int) -> bool:
    return one[:1] != other[:1] or any(abs(a - b) > slack for a, b in zip(one, other, strict=False))


def _usual(metrics: Iterable[Metrics]) -> list[Metrics]:
    """The commonest advance with the median origin, as a build gives them, if there are any."""
    if not (columns := list(zip(*metrics, strict=True))):
        return []
    return [(mode(columns[0]), *map(median_low, columns[1:]))]


def with_edited_metrics(
    now: Mapping[str, Metrics], generated: Collection[str], memory: Memory | None
) -> set[str]:
    """The `generated` characters whose metrics are neither as built nor those of the drawn hanzi.

    An editor that sets all glyphs' metrics on saving has edited none of them.
    """
    present, slack = [c for c in generated if c in now], _ROUNDING
    if memory and memory.vertical_metrics:
        groups = memory.vertical_metrics.items()
        read = [(tuple(map(int, re.findall(r"-?\d+", values))), each) for values, each in groups]
        built = {c: [values] for values, characters in read for c in characters}
    else:  # Without a record: a build gave them all the same.
        now, slack = {c: (values[0], values[-1]) for c, values in now.items()}, _UNRECORDED
        built = dict.fromkeys(present, _usual(now[c] for c in present) if len(present) > 2 else [])
    drawn = _usual(m for c, m in now.items() if c not in generated and is_ideograph(ord(c)))
    return {
        c
        for c in present
        if (unedited := built.get(c, []) + drawn)
        and all(_differ(now[c], each, slack) for each in unedited)
    }
