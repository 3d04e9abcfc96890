"""Bring the input's changes into an output UFO that the designer may have edited too.

The output records a hash of each part of the input as it was at the last build. A part is taken
from the input only where the input has changed it and the output has not.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import attrs
import ufoLib2
from ufoLib2.objects import Glyph

from glyphforge.apps.fonts.files.memory import INPUT_KEY
from glyphforge.apps.fonts.files.provenance import (
    GENERATED_KEY,
    MARK_COLOUR,
    digest,
    is_generated,
    points_hash,
)
from glyphforge.apps.fonts.files.ufo_features import FILTERS_KEY, WRITERS_KEY
from glyphforge.apps.fonts.files.ufo_files import (
    SEQUENCES_KEY,
    SKIPPED_KEY,
    inked_glyphs,
    units_per_em,
)
from glyphforge.apps.fonts.files.ufo_glyphs import names_in_use, remove_glyph
from glyphforge.apps.fonts.files.ufo_vertical import own_data_digest, own_features
from glyphforge.support.errors import GlyphforgeError, some

_COVERAGE_FIELDS = ("openTypeOS2CodePageRanges", "openTypeOS2UnicodeRanges")  # A build sets these.
_COMPILED_KEYS = (
    *(FILTERS_KEY, WRITERS_KEY, SEQUENCES_KEY, SKIPPED_KEY),
    *("public.postscriptNames", "public.openTypeCategories", "public.openTypeMeta"),
)


def record_input(output: ufoLib2.Font, source: ufoLib2.Font) -> None:
    """Note in `output` what `source` is like now."""
    glyphs = {glyph.name: _glyph_hash(glyph) for glyph in source}
    output.lib[INPUT_KEY] = {"parts": _part_hashes(source), "glyphs": glyphs}


def _recorded(output: ufoLib2.Font) -> dict[str, dict[str, str]]:
    return {"parts": {}, "glyphs": {}} | dict(output.lib.get(INPUT_KEY, {}))


def hand_made_characters(output: ufoLib2.Font) -> set[str]:
    """The characters whose glyphs are neither generated nor as the input gave them."""
    before = _recorded(output)
    return {chr(c) for glyph in output if _is_hand_made(glyph, before) for c in glyph.unicodes}


def take_input_changes(
    output: ufoLib2.Font, source: ufoLib2.Font, keep: Collection[str]
) -> list[str]:
    """Update `output` from `source`. Returns notes on what both changed, where `output` wins.

    A generated glyph to `keep` that only `source` has is copied too.
    """
    if units_per_em(output) != units_per_em(source):
        raise GlyphforgeError(
            f"The existing output has {units_per_em(output)} units per em and the input has "
            f"{units_per_em(source)}. Choose another output name."
        )
    before, clashes = _recorded(output), []
    ours = _part_hashes(output)
    for part, theirs in _part_hashes(source).items():
        if theirs in (before["parts"].get(part), ours[part]):
            continue
        if ours[part] == before["parts"].get(part):
            _copy_part(output, source, part)
        elif part in before["parts"]:
            clashes.append(part)

    edited = set(map(ord, hand_made_characters(output)))
    lacking = set(map(ord, set(keep) - inked_glyphs(output).keys()))
    for name in sorted(source.keys()):
        glyph, existing = source[name], output.get(name)
        theirs = _glyph_hash(glyph)
        if theirs == before["glyphs"].get(name) and lacking.isdisjoint(glyph.unicodes):
            continue
        if existing is not None and _is_hand_made(existing, before):
            if _glyph_hash(existing) != theirs:
                clashes.append(name)
        elif edited.intersection(glyph.unicodes):
            clashes.append(name)
        else:
            output.layers.defaultLayer.insertGlyph(glyph)
            if existing is not None and is_generated(existing):
                _keep_annotations(existing, output[name])
    in_use = names_in_use(output)
    for name, recorded in before["glyphs"].items():
        left_over = name not in source and name in output and not is_generated(output[name])
        if left_over and _glyph_hash(output[name]) == recorded:
            remove_glyph(output, name, in_use)
    return clash_notes(clashes)


def clash_notes(clashes: Collection[str]) -> list[str]:
    if not clashes:
        return []
    return [f"Changed in both the input and the output, whose version stays: {some(clashes)}."]


def glyph_states(output: ufoLib2.Font) -> dict[str, tuple[object, ...]]:
    """Enough of each glyph to see whether a build has changed it."""
    return {str(g.name): (g, *g.unicodes, g.height, dict(g.lib)) for g in output}


def save_changes(output: ufoLib2.Font, before: dict[str, tuple[object, ...]], copy: Path) -> None:
    """Write `output` over a `copy` of its folder. Unchanged glyphs keep their very files."""
    with ufoLib2.Font.open(copy) as saved:
        for part in _part_hashes(output):
            _copy_part(saved, output, part)
        saved.lib, recorded = output.lib, _recorded(output)
        for name in saved.keys() - output.keys():
            del saved[name]
        for name, state in glyph_states(output).items():
            # Opening a UFO takes the marks off edited glyphs, before their states are taken.
            if state != before.get(name) or _is_hand_made(output[name], recorded):
                saved.layers.defaultLayer.insertGlyph(output[name])
        saved.save()


def _keep_annotations(old: Glyph, new: Glyph) -> None:
    new.anchors, new.guidelines = new.anchors or old.anchors, new.guidelines or old.guidelines
    new.note = new.note or old.note
    if old.markColor not in (None, MARK_COLOUR) and new.markColor in (None, MARK_COLOUR):
        new.markColor = old.markColor


def _is_hand_made(glyph: Glyph, before: dict[str, dict[str, str]]) -> bool:
    return not is_generated(glyph) and _glyph_hash(glyph) != before["glyphs"].get(str(glyph.name))


def _glyph_hash(glyph: Glyph) -> str:
    anchors = [(anchor.name, anchor.x, anchor.y) for anchor in glyph.anchors]
    guides = [(guide.x, guide.y, guide.angle) for guide in glyph.guidelines]
    shape = glyph.lib.get(GENERATED_KEY) or points_hash(glyph)
    return digest([shape, glyph.unicodes, glyph.height, anchors, guides, glyph.note])


def _part_hashes(ufo: ufoLib2.Font) -> dict[str, str]:
    info = attrs.asdict(ufo.info)
    parts = {
        "info": {field: v for field, v in info.items() if v and field not in _COVERAGE_FIELDS},
        "kerning": sorted(ufo.kerning.items()),
        "groups": ufo.groups,
        "features": own_features(ufo).splitlines(),
        "lib": _compiled_lib(ufo),
    }
    return {part: digest(value) for part, value in parts.items()} | {"data": own_data_digest(ufo)}


def _compiled_lib(ufo: ufoLib2.Font) -> dict[str, Any]:
    return {key: ufo.lib[key] for key in _COMPILED_KEYS if key in ufo.lib}


def _copy_part(output: ufoLib2.Font, source: ufoLib2.Font, part: str) -> None:
    if part == "data":  # It keeps track of the files to delete, so it cannot be swapped.
        output.data.clear()
        output.data.update(source.data)
    elif part == "lib":
        others = {key: value for key, value in output.lib.items() if key not in _COMPILED_KEYS}
        output.lib = others | _compiled_lib(source)
    else:
        setattr(output, part, getattr(source, part))
