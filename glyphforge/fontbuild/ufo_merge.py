"""Bring the input's changes into an output UFO that the designer may have edited too.

The output records a hash of each part of the input as it was at the last build. A part is taken
from the input only where the input has changed it and the output has not.
"""

import attrs
import ufoLib2
from ufoLib2.objects import Glyph

from glyphforge.errors import GlyphforgeError, some
from glyphforge.fontbuild.provenance import digest, is_generated, shape_hash
from glyphforge.fontbuild.ufo_files import units_per_em
from glyphforge.fontbuild.ufo_glyphs import names_in_use, remove_glyph

INPUT_KEY = "org.glyphforge.input"
_COVERAGE_FIELDS = ("openTypeOS2CodePageRanges", "openTypeOS2UnicodeRanges")  # A build sets these.


def record_input(output: ufoLib2.Font, source: ufoLib2.Font) -> None:
    """Note in `output` what `source` is like now."""
    glyphs = {glyph.name: _glyph_hash(glyph) for glyph in source}
    output.lib[INPUT_KEY] = {"parts": _part_hashes(source), "glyphs": glyphs}


def take_input_changes(output: ufoLib2.Font, source: ufoLib2.Font) -> list[str]:
    """Update `output` from `source`. Returns notes on what both changed, where `output` wins."""
    if units_per_em(output) != units_per_em(source):
        raise GlyphforgeError(
            f"The existing output has {units_per_em(output)} units per em and the input has "
            f"{units_per_em(source)}. Choose another output name."
        )
    before, clashes = output.lib[INPUT_KEY], []
    ours = _part_hashes(output)
    for part, theirs in _part_hashes(source).items():
        if theirs in (before["parts"][part], ours[part]):
            continue
        if ours[part] == before["parts"][part]:
            _copy_part(output, source, part)
        else:
            clashes.append(part)

    edited = {code for glyph in output if _is_hand_made(glyph, before) for code in glyph.unicodes}
    for name in sorted(source.keys()):
        glyph, existing = source[name], output.get(name)
        theirs = _glyph_hash(glyph)
        if theirs == before["glyphs"].get(name):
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
        if name not in source and name in output and _glyph_hash(output[name]) == recorded:
            remove_glyph(output, name, in_use)
    if not clashes:
        return []
    return [f"Changed in both the input and the output, whose version stays: {some(clashes)}."]


def _keep_annotations(old: Glyph, new: Glyph) -> None:
    new.anchors, new.guidelines = new.anchors or old.anchors, new.guidelines or old.guidelines
    new.note = new.note or old.note


def _is_hand_made(glyph: Glyph, before: dict[str, dict[str, str]]) -> bool:
    return not is_generated(glyph) and _glyph_hash(glyph) != before["glyphs"].get(str(glyph.name))


def _glyph_hash(glyph: Glyph) -> str:
    anchors = [(anchor.name, anchor.x, anchor.y) for anchor in glyph.anchors]
    guides = [(guide.x, guide.y, guide.angle) for guide in glyph.guidelines]
    return digest([shape_hash(glyph), glyph.unicodes, glyph.height, anchors, guides, glyph.note])


def _part_hashes(ufo: ufoLib2.Font) -> dict[str, str]:
    info = attrs.asdict(ufo.info)
    parts = {
        "info": {field: v for field, v in info.items() if v and field not in _COVERAGE_FIELDS},
        "kerning": sorted(ufo.kerning.items()),
        "groups": ufo.groups,
        "features": ufo.features.text.splitlines(),
        "data": dict(ufo.data),
    }
    return {part: digest(value) for part, value in parts.items()}


def _copy_part(output: ufoLib2.Font, source: ufoLib2.Font, part: str) -> None:
    if part == "data":  # It keeps track of the files to delete, so it cannot be swapped.
        output.data.clear()
        output.data.update(source.data)
    else:
        setattr(output, part, getattr(source, part))
