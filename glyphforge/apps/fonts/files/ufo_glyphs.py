"""Put generated glyphs into a UFO."""

import re
from collections.abc import Collection, Mapping

import ufoLib2
from fontTools.ttLib.tables.O_S_2f_2 import intersectUnicodeRanges
from ufoLib2.objects import Glyph

from glyphforge.apps.fonts.files.coverage import code_pages
from glyphforge.apps.fonts.files.metrics import ideograph_names, usual
from glyphforge.apps.fonts.files.names import glyph_name
from glyphforge.apps.fonts.files.provenance import is_generated, mark_generated
from glyphforge.apps.fonts.files.ufo_files import (
    SKIPPED_KEY,
    UNMAPPED_KEY,
    generated_glyphs,
    inked_glyphs,
    units_per_em,
)
from glyphforge.apps.fonts.tracing.outline import Outline


def add_to_ufo(
    ufo: ufoLib2.Font, glyphs: Mapping[str, Outline], keep: Collection[str]
) -> list[str]:
    """Make `glyphs` and those to `keep` the only generated ones. Returns those that went in."""
    skipped = set(ufo.lib.get(SKIPPED_KEY, ()))
    generated = {str(glyph.name) for glyph in ufo if is_generated(glyph)} - skipped
    drawn = {ord(c): str(g.name) for c, g in inked_glyphs(ufo).items() if not is_generated(g)}
    own, slots = generated_glyphs(ufo), dict[int, str]()
    for glyph in sorted(ufo, key=lambda glyph: glyph.name in generated):
        if glyph.name in generated:
            glyph.unicodes = [code for code in glyph.unicodes if code not in drawn]
        slots |= {code: str(glyph.name) for code in glyph.unicodes if code not in drawn}
    added = {ord(c): outline for c, outline in glyphs.items() if ord(c) not in drawn}

    in_use = names_in_use(ufo)
    for name in generated - {slots.get(code) for code in (*added, *map(ord, keep))}:
        remove_glyph(ufo, name, in_use)
    shared = {".notdef", *(part.baseGlyph for g in ufo for part in g.components)} - generated
    shared |= skipped
    models = [ufo[name] for name in ideograph_names(drawn)]
    width = usual((model.width for model in models), units_per_em(ufo))
    height = usual((model.height for model in models), 0)
    origin = usual((model.verticalOrigin for model in models), None)
    for code, outline in sorted(added.items()):
        glyph = _glyph_for(ufo, code, slots.get(code), shared, chr(code) in own)
        # Anchors, guidelines and notes are the designer's, and stay.
        glyph.clearContours()
        glyph.clearComponents()
        outline.draw(glyph.getPen())
        glyph.width, glyph.height, glyph.verticalOrigin = width, height, origin
        mark_generated(glyph)

    if order := ufo.glyphOrder:
        ufo.glyphOrder = [name for name in order if name in ufo] + sorted(ufo.keys() - set(order))
    _declare_coverage(ufo, set(map(ord, inked_glyphs(ufo))))
    return [chr(code) for code in added]


def names_in_use(ufo: ufoLib2.Font) -> set[str]:
    """The glyph names that components, kerning, groups, features or other layers may refer to."""
    texts = [ufo.features.text, *(data.decode(errors="ignore") for data in ufo.data.values())]
    return {
        *(part.baseGlyph for glyph in ufo for part in glyph.components),
        *(name for pair in ufo.kerning for name in pair),
        *(name for group in ufo.groups.values() for name in group),
        *(name for text in texts for name in re.findall(r"[\w.]+", text)),
        *(
            str(g.name)
            for layer in ufo.layers
            if layer is not ufo.layers.defaultLayer
            for g in layer
        ),
    }


def remove_glyph(ufo: ufoLib2.Font, name: str, in_use: set[str]) -> None:
    """Delete a glyph, or only unmap it if the designer's work hangs on it."""
    glyph = ufo[name]
    if name in in_use or glyph.anchors or glyph.guidelines or glyph.note:
        glyph.unicodes, glyph.lib[UNMAPPED_KEY] = [], True
    else:
        del ufo[name]


def _glyph_for(
    ufo: ufoLib2.Font, code: int, slot: str | None, shared: set[str], is_own: bool
) -> Glyph:
    """The glyph to draw a character in: its placeholder, unless that serves others too.

    A glyph that was generated for it (`is_own`) keeps any other code points that it was given.
    """
    if slot is not None:
        if (ufo[slot].unicodes == [code] or is_own) and slot not in shared:
            return ufo[slot]
        ufo[slot].unicodes.remove(code)
    # A glyph that `remove_glyph` unmapped comes back with its kerning.
    glyph = ufo.get(glyph_name(chr(code), ()))
    if glyph is None or glyph.unicodes or not is_generated(glyph) or glyph.name in shared:
        glyph = ufo.newGlyph(glyph_name(chr(code), ufo))
    glyph.unicode = code
    glyph.lib.pop(UNMAPPED_KEY, None)
    return glyph


def _declare_coverage(ufo: ufoLib2.Font, codes: set[int]) -> None:
    """Extend the bits that the UFO lists. Where it lists none, compilers work them out."""
    info = ufo.info
    if info.openTypeOS2CodePageRanges is not None:
        info.openTypeOS2CodePageRanges = sorted(
            {*info.openTypeOS2CodePageRanges, *code_pages(codes)}
        )
    if info.openTypeOS2UnicodeRanges is not None:
        bits = {*info.openTypeOS2UnicodeRanges, *intersectUnicodeRanges(codes)}
        info.openTypeOS2UnicodeRanges = sorted(bits)
