"""Opening, starting and compiling a UFO."""

from collections.abc import Mapping
from pathlib import Path

import ufo2ft  # type: ignore[import-untyped, unused-ignore]
import ufoLib2
from fontTools.ttLib import TTFont

from glyphforge.errors import GlyphforgeError
from glyphforge.fontbuild.names import FAMILY_NAME_IDS, glyph_name, postscript_name, rename
from glyphforge.fontbuild.outline import Outline
from glyphforge.fontbuild.provenance import is_generated, record_generated

NEW_FONT_EM = (0, 880, 1000)
"""The em square of a font made from nothing, as (left, top, side) in its units."""
# Compiled rules cannot be turned back into feature code. ufo2ft and fontmake merge them from here.
TTX_FOLDER = "com.github.fonttools.ttx"


def is_ufo(path: str | Path) -> bool:
    """Whether a path names a UFO."""
    return Path(path).suffix.lower() in (".ufo", ".ufoz") or Path(path, "metainfo.plist").is_file()


def open_ufo(path: Path, shown_as: Path | None = None) -> ufoLib2.Font:
    """Read a whole UFO."""
    try:
        return ufoLib2.Font.open(path, lazy=False)
    except Exception as error:  # fontTools raises many types on damaged files
        raise GlyphforgeError(
            f"{shown_as or path} is not a readable UFO ({error}). Check the path, or save it again."
        ) from error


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
    info.openTypeHheaAscender = info.openTypeOS2WinAscent = 980
    info.openTypeHheaDescender, info.openTypeOS2WinDescent, info.openTypeHheaLineGap = -220, 220, 0
    info.openTypeVheaVertTypoAscender, info.openTypeVheaVertTypoDescender = em // 2, -em // 2
    info.openTypeVheaVertTypoLineGap = 0
    for character, outline in {" ": Outline(), "\u3000": Outline(), **drawn}.items():
        glyph = ufo.newGlyph(glyph_name(character, ufo))
        glyph.unicode, glyph.width = ord(character), em // 4 if character == " " else em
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
    records = info.openTypeNameRecords or []
    info.openTypeNameRecords = [r for r in records if r.nameID not in FAMILY_NAME_IDS] or None


def compile_ufo(ufo: ufoLib2.Font, *, cubic: bool, features: bool) -> TTFont:
    """Compile a UFO, which is used up, to CFF (`cubic`) or TrueType outlines."""
    generated = {code for glyph in ufo if is_generated(glyph) for code in glyph.unicodes}
    info, where = ufo.info, str(ufo.path or "the new font")
    precompiled = any(f"{TTX_FOLDER}/{tag}.ttx" in ufo.data for tag in ("GSUB", "GPOS"))
    if features and precompiled and (ufo.kerning or ufo.features.text.strip()):
        raise GlyphforgeError(
            f"{where} has kerning or features of its own, which would displace the original "
            f"font's in data/{TTX_FOLDER}. Delete that folder, or the new kerning and features."
        )
    family, style = info.openTypeNamePreferredFamilyName or info.familyName, info.styleName
    if family and not family.isascii():
        # CFF holds ASCII names only, so the real name goes on afterwards.
        rename_ufo(ufo, postscript_name(family, style or "Regular"))
    options = {"inplace": True, "useProductionNames": False, "skipFeatureCompilation": not features}
    try:
        if cubic:
            # CFF does not allow overlaps. Level 1 leaves out the slow search for subroutines.
            font = ufo2ft.compileOTF(
                ufo, removeOverlaps=True, overlapsBackend="pathops", optimizeCFF=1, **options
            )
        else:
            font = ufo2ft.compileTTF(ufo, **options)
    except Exception as error:  # ufo2ft raises many types on faulty sources
        raise GlyphforgeError(
            f"Cannot compile {where} ({error}). Correct that in the UFO."
        ) from error
    if not font.getBestCmap():
        raise GlyphforgeError(f"{where} has no glyph with a Unicode value. Assign some.")
    if family and not family.isascii():
        rename(font, family, style)
    record_generated(font, generated)
    return font
