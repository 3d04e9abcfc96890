"""Put generated glyphs into a UFO."""

import re
from collections.abc import Mapping

import ufoLib2
from fontTools.ttLib.tables.O_S_2f_2 import intersectUnicodeRanges
from ufoLib2.objects import Glyph

from glyphforge.fontbuild.coverage import code_pages
from glyphforge.fontbuild.drawn import is_invisible
from glyphforge.fontbuild.metrics import ideograph_names, usual
from glyphforge.fontbuild.names import glyph_name
from glyphforge.fontbuild.outline import Outline
from glyphforge.fontbuild.provenance import (
    is_generated,
    mark_generated,
    unmark,
)
from glyphforge.fontbuild.ufo_files import units_per_em


def add_to_ufo(ufo: ufoLib2.Font, glyphs: Mapping[str, Outline]) -> list[str]:
    """Make `glyphs` the UFO's only generated ones. Returns the characters that went in."""
    generated = {str(glyph.name) for glyph in ufo if is_generated(glyph)}
    drawn: dict[int, str] = {}
    slots: dict[int, str] = {}
    for glyph in ufo:
        name = str(glyph.name)
        if name not in generated:
            unmark(glyph)
        vacant = name in generated or _is_placeholder(ufo, glyph)
        for code in glyph.unicodes:
            (slots if vacant and not is_invisible(code) else drawn)[code] = name
    added = {ord(c): outline for c, outline in glyphs.items() if ord(c) not in drawn}

    in_use = names_in_use(ufo)
    for name in generated - {slots.get(code) for code in added}:
        remove_glyph(ufo, name, in_use)
    shared = {".notdef", *(part.baseGlyph for g in ufo for part in g.components)} - generated
    models = [ufo[name] for name in ideograph_names(drawn)]
    width = usual((model.width for model in models), units_per_em(ufo))
    height = usual((model.height for model in models), 0)
    origin = usual((model.verticalOrigin for model in models), None)
    for code, outline in sorted(added.items()):
        glyph = _glyph_for(ufo, code, slots.get(code), shared)
        # Anchors, guidelines and notes are the designer's, and stay.
        glyph.clearContours()
        glyph.clearComponents()
        outline.draw(glyph.getPen())
        glyph.width, glyph.height, glyph.verticalOrigin = width, height, origin
        mark_generated(glyph)

    if order := ufo.glyphOrder:
        ufo.glyphOrder = [name for name in order if name in ufo] + sorted(ufo.keys() - set(order))
    _declare_coverage(ufo, drawn.keys() | added.keys())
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
        glyph.unicodes = []
    else:
        del ufo[name]


def _is_placeholder(ufo: ufoLib2.Font, glyph: Glyph) -> bool:
    if any(part.baseGlyph != ".notdef" for part in glyph.components):
        return False
    return not glyph.contours or (".notdef" in ufo and glyph.contours == ufo[".notdef"].contours)


def _glyph_for(ufo: ufoLib2.Font, code: int, slot: str | None, shared: set[str]) -> Glyph:
    """The glyph to draw a character in: its placeholder, unless that serves others too."""
    if slot is not None:
        if ufo[slot].unicodes == [code] and slot not in shared:
            return ufo[slot]
        ufo[slot].unicodes.remove(code)
    # A glyph that `remove_glyph` unmapped comes back with its kerning.
    glyph = ufo.get(glyph_name(chr(code), ()))
    if glyph is None or glyph.unicodes or not is_generated(glyph):
        glyph = ufo.newGlyph(glyph_name(chr(code), ufo))
    glyph.unicode = code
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
