"""Opening, starting and compiling a UFO."""

import io
from collections.abc import Mapping
from pathlib import Path

import ufoLib2
from fontTools import agl
from fontTools.ttLib import TTFont
from ufoLib2.objects import Glyph

from glyphforge.apps.fonts.files.coverage import is_ideograph, is_invisible
from glyphforge.apps.fonts.files.memory import INPUT_KEY, read_memory
from glyphforge.apps.fonts.files.names import FAMILY_NAME_IDS, glyph_name, postscript_name
from glyphforge.apps.fonts.files.provenance import check_mark, is_generated, outline_hash
from glyphforge.apps.fonts.tracing.outline import Outline, Spaced
from glyphforge.support.errors import GlyphforgeError

SKIPPED_KEY = "public.skipExportGlyphs"
SEQUENCES_KEY = "public.unicodeVariationSequences"
UNMAPPED_KEY = "org.glyphforge.unmapped"
"""In a glyph's lib: a build took its code point away, so its name must not bring that back."""
NEW_FONT_EM = (0, 880, 1000)
"""The em square of a font made from nothing, as (left, top, side) in its units."""
# Compiled rules cannot be turned back into feature code. ufo2ft and fontmake merge them from here.
TTX_FOLDER = "com.github.fonttools.ttx"


def is_ufo(path: str | Path) -> bool:
    """Whether a path names a UFO."""
    return Path(path).suffix.lower() in (".ufo", ".ufoz") or Path(path, "metainfo.plist").is_file()


def open_ufo(path: Path) -> ufoLib2.Font:
    """Read a whole UFO."""
    try:
        return prepared(ufoLib2.Font.open(path, lazy=False))
    except Exception as error:  # fontTools raises many types on damaged files
        raise GlyphforgeError(
            f"{path} is not a readable UFO ({error}). Check the path, or save it again."
        ) from error


def prepared(ufo: ufoLib2.Font) -> ufoLib2.Font:
    """Only glyphs that are still as they were generated keep their marks."""
    for glyph in filter(is_generated, ufo):
        check_mark(glyph, outline_hash(glyph))
    _map_by_name(ufo)
    return ufo


def _map_by_name(ufo: ufoLib2.Font) -> None:
    """Give a hanzi the code point that its name says, unless a drawn glyph has that already."""
    drawn = {c for c, glyph in inked_glyphs(ufo).items() if not is_generated(glyph)}
    settled = {*ufo.lib.get(SKIPPED_KEY, ()), *ufo.lib.get(INPUT_KEY, {}).get("glyphs", ())}
    production = ufo.lib.get("public.postscriptNames", {})
    for name in sorted(ufo.keys() - settled):
        glyph, label = ufo[name], production.get(name, name)
        if glyph.unicodes or "." in label or is_generated(glyph) or UNMAPPED_KEY in glyph.lib:
            continue
        character = agl.toUnicode(label) or label
        if len(character) == 1 and is_ideograph(ord(character)) and character not in drawn:
            code = ord(character)
            holders = [other for other in ufo if code in other.unicodes]
            if holders and not has_ink(ufo, glyph):
                continue
            for other in holders:
                other.unicodes.remove(code)
            glyph.unicode = code
            drawn.add(character)


def has_ink(ufo: ufoLib2.Font, glyph: Glyph, within: frozenset[str] = frozenset()) -> bool:
    """Whether a glyph, or any of its components, is more than empty or a copy of .notdef."""
    contours = [contour for contour in glyph.contours if len(contour) > 1]
    if contours and not (".notdef" in ufo and glyph.contours == ufo[".notdef"].contours):
        return True
    parts = {part.baseGlyph for part in glyph.components} - within
    return any(name in ufo and has_ink(ufo, ufo[name], within | {name}) for name in parts)


def inked_glyphs(ufo: ufoLib2.Font) -> dict[str, Glyph]:
    """The exported glyph of each character that has one. That of a space may be empty."""
    skipped = set(ufo.lib.get(SKIPPED_KEY, ()))
    return {
        chr(code): glyph
        for glyph in ufo
        if glyph.name not in skipped
        for code in glyph.unicodes
        if has_ink(ufo, glyph) or is_invisible(code)
    }


def generated_glyphs(ufo: ufoLib2.Font) -> dict[str, Glyph]:
    """Each generated glyph by its own character. Any other code point on it is the designer's."""
    glyphs = {c: glyph for c, glyph in inked_glyphs(ufo).items() if is_generated(glyph)}
    memory = read_memory(ufo) if any(len(g.unicodes) > 1 for g in glyphs.values()) else None
    recorded = memory.generated if memory else {}

    def own(glyph: Glyph) -> str:
        return max(
            map(chr, glyph.unicodes),
            key=lambda c: (c in recorded, glyph.name == glyph_name(c, ()), is_ideograph(ord(c))),
        )

    return {c: glyph for c, glyph in glyphs.items() if len(glyph.unicodes) == 1 or c == own(glyph)}


def has_compiled_rules(ufo: ufoLib2.Font) -> bool:
    """Whether it holds the kerning or features of the binary font that it was made from."""
    return any(f"{TTX_FOLDER}/{tag}.ttx" in ufo.data for tag in ("GSUB", "GPOS"))


def store_table(ufo: ufoLib2.Font, font: TTFont, tag: str) -> None:
    text = io.BytesIO()
    font.saveXML(text, tables=[tag], writeVersion=False)
    ufo.data[f"{TTX_FOLDER}/{tag}.ttx"] = text.getvalue()


def units_per_em(ufo: ufoLib2.Font) -> int:
    """The UFO's em, or the one that compilers assume."""
    return round(ufo.info.unitsPerEm or 1000)


def new_ufo(drawn: Mapping[str, Outline]) -> ufoLib2.Font:
    """An unnamed font with the usual metrics of a Chinese one, spaces, and the `drawn` glyphs."""
    _, top, em = NEW_FONT_EM
    ufo = ufoLib2.Font()
    info = ufo.info
    info.unitsPerEm, info.ascender, info.descender = em, top, top - em
    info.versionMajor, info.versionMinor, info.openTypeOS2Type = 1, 0, []
    # Lines leave room for strokes that lean out of the em square, which Windows would cut off.
    contours = [contour for outline in drawn.values() for contour in outline.contours]
    heights = [y for contour in contours for segment in contour for _, y in segment]
    ascent, descent = max([980, *heights]), -min([-220, *heights])
    info.openTypeHheaAscender = info.openTypeOS2WinAscent = ascent
    info.openTypeHheaDescender, info.openTypeOS2WinDescent = -descent, descent
    info.openTypeHheaLineGap = 0
    info.openTypeVheaVertTypoAscender, info.openTypeVheaVertTypoDescender = em // 2, -em // 2
    info.openTypeVheaVertTypoLineGap = 0
    for character, outline in {" ": Outline(), "\u3000": Outline(), **drawn}.items():
        glyph = ufo.newGlyph(glyph_name(character, ufo))
        glyph.unicode, glyph.width = ord(character), em // 4 if character == " " else em
        if isinstance(outline, Spaced):
            glyph.width = outline.advance
        glyph.height, glyph.verticalOrigin = em, top
        outline.draw(glyph.getPen())
    return ufo


def rename_ufo(ufo: ufoLib2.Font, family: str) -> None:
    """Give a UFO another family name, and clear the names that were derived from the old one."""
    info = ufo.info
    info.familyName, info.styleName = family, info.styleName or "Regular"
    info.postscriptFontName = postscript_name(family, info.styleName)
    info.postscriptFullName = info.styleMapFamilyName = info.openTypeNameUniqueID = None
    info.openTypeNamePreferredFamilyName = info.openTypeNameCompatibleFullName = None
    info.openTypeNameWWSFamilyName = info.openTypeNameWWSSubfamilyName = None
    records = info.openTypeNameRecords or []
    info.openTypeNameRecords = [r for r in records if r.nameID not in FAMILY_NAME_IDS] or None
