"""Turn a binary font into a UFO."""

from collections.abc import Iterable

import ufoLib2
from fontTools.pens.pointPen import ReverseContourPointPen
from fontTools.ttLib import TTFont

from glyphforge.apps.fonts.files.coverage import character_map
from glyphforge.apps.fonts.files.metrics import vertical_origins
from glyphforge.apps.fonts.files.provenance import mark_generated
from glyphforge.apps.fonts.files.ufo_files import SEQUENCES_KEY, TTX_FOLDER, store_table
from glyphforge.apps.fonts.files.ufo_info import copy_info

_LAYOUT_TABLES = {"GDEF", "GPOS", "GSUB", "BASE", "JSTF", "MATH", "kern"}
_REBUILT_TABLES = {
    *("GlyphOrder", "head", "hhea", "vhea", "maxp", "OS/2", "name", "post", "cmap", "meta"),
    *("glyf", "loca", "CFF ", "hmtx", "vmtx", "VORG", "DSIG"),
}


def to_ufo(font: TTFont, generated: Iterable[str]) -> tuple[ufoLib2.Font, list[str]]:
    """The font as a UFO with the same points, and notes on what a UFO cannot hold."""
    ufo = ufoLib2.Font()
    copy_info(font, ufo)
    _copy_glyphs(font, ufo)
    mapping = character_map(font)
    for character in generated:
        mark_generated(ufo[mapping[ord(character)]])
    tags = set(font.keys())
    layout = sorted(tags & _LAYOUT_TABLES)
    for tag in layout:
        store_table(ufo, font, tag)

    lost = ", ".join(sorted(tags - _LAYOUT_TABLES - _REBUILT_TABLES))
    notes = [
        "The UFO has the drawn glyphs' points and the names and metrics, but no hinting"
        + (f" and none of the tables {lost}." if lost else ".")
    ]
    if layout:
        notes.append(
            f"Kerning and features ({', '.join(layout)}) are in the UFO's data/{TTX_FOLDER}. "
            "glyphforge and fontmake put them back unless the UFO gets kerning or features of its "
            "own; font editors do not show them. Start from your UFO source to edit them."
        )
    return ufo, notes


def _copy_glyphs(font: TTFont, ufo: ufoLib2.Font) -> None:
    shapes, mapping = font.getGlyphSet(), character_map(font)
    ufo.glyphOrder = list(font.getGlyphOrder())
    for name in ufo.glyphOrder:
        glyph = ufo.newGlyph(name)
        glyph.width, pen = shapes[name].width, glyph.getPointPen()
        # A UFO's contours run the PostScript way, whatever their curves.
        shapes[name].drawPoints(ReverseContourPointPen(pen) if "glyf" in font else pen)
    for name, origin in vertical_origins(font, ufo.glyphOrder).items():
        ufo[name].height, ufo[name].verticalOrigin = font["vmtx"][name][0], origin
    for code, name in mapping.items():
        ufo[name].unicodes.append(code)
    if sequences := font["cmap"].getcmap(0, 5):
        ufo.lib[SEQUENCES_KEY] = {
            f"{selector:04X}": {
                f"{code:04X}": name or mapping[code]
                for code, name in pairs
                if name or code in mapping
            }
            for selector, pairs in sequences.uvsDict.items()
        }
