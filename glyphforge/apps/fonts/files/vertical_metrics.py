"""Whether the designer changed a generated glyph's vertical metrics, which its hash leaves out."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

import uharfbuzz as hb
from fontTools.ttLib import TTFont
from ufoLib2.objects import Glyph

from glyphforge.apps.fonts.files.coverage import is_ideograph
from glyphforge.apps.fonts.files.memory import Memory

Metrics = tuple[int, ...]
"""A glyph's vertical advance, then its origin in each way that the format states it."""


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


def _differ(one: Metrics, other: Metrics | None) -> bool:
    """An editor may round an origin the other way."""
    if other is None or one[:1] != other[:1]:
        return True
    return any(abs(a - b) > 1 for a, b in zip(one, other, strict=False))


def with_edited_metrics(
    now: Mapping[str, Metrics], generated: Collection[str], memory: Memory | None
) -> set[str]:
    """The `generated` characters whose metrics are neither as built nor those of the drawn hanzi.

    An editor that sets all glyphs' metrics on saving has edited none of them.
    """
    present = [c for c in generated if c in now]
    drawn = Counter(m for c, m in now.items() if c not in generated and is_ideograph(ord(c)))
    of_drawn = max(drawn, key=drawn.__getitem__, default=None)
    if memory and memory.vertical_metrics:
        groups = [
            (tuple(map(int, re.findall(r"-?\d+", k))), v)
            for k, v in memory.vertical_metrics.items()
        ]
        built = {c: values for values, characters in groups for c in characters}
    else:  # Without a record, a build gave them all the same.
        shared = [m for m, count in Counter(now[c] for c in present).most_common(1) if count > 1]
        built = dict.fromkeys(present, shared[0]) if shared else {}
    return {
        c
        for c in present
        if (c in built or of_drawn) and _differ(now[c], built.get(c)) and _differ(now[c], of_drawn)
    }
