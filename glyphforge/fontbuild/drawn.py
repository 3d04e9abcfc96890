"""The designer's font, and which of its characters are really drawn."""

import io
import tempfile
import unicodedata
from pathlib import Path

import ufoLib2
from attrs import define
from fontTools.cffLib.CFF2ToCFF import convertCFF2ToCFF
from fontTools.ttLib import TTFont
from fontTools.ttLib.sfnt import WOFFFlavorData
from fontTools.varLib.instancer import instantiateVariableFont, setRibbiBits

from glyphforge.errors import GlyphforgeError
from glyphforge.fontbuild.coverage import character_map, set_character_map
from glyphforge.fontbuild.names import rename
from glyphforge.fontbuild.provenance import generated_codes
from glyphforge.fontbuild.ufo_files import compile_ufo, is_ufo, open_ufo
from glyphforge.reading.fonts import Font, font_file

_INVISIBLE = ("Zs", "Zl", "Zp", "Cc", "Cf")


@define
class DesignerFont:
    """A font in memory. `drawn` is the part of its character map that the designer drew."""

    tables: TTFont
    drawn: dict[int, str]
    location: dict[str, float]
    instance: str | None
    web_metadata: WOFFFlavorData | None

    def reload(self) -> None:
        """Compile the font and read it again, so that derived values are up to date."""
        self.tables = _tables(_font_bytes(self.tables))
        names = character_map(self.tables)  # Some formats store no glyph names.
        self.drawn = {code: names[code] for code in self.drawn}

    def freeze_instance(self) -> list[str]:
        """Make a variable font static, since generated glyphs fit one instance. Returns notes."""
        notes = []
        if self.location:
            style = self.instance or ("Italic" if self.tables["post"].italicAngle else "Regular")
            rename(self.tables, self.tables["name"].getBestFamilyName(), style)
            self.tables.recalcBBoxes = True
            instantiateVariableFont(self.tables, self.location, inplace=True)
            setRibbiBits(self.tables)  # The bold and italic flags follow the new style name.
            where = ", ".join(f"{axis} {value:g}" for axis, value in self.location.items())
            notes.append(
                f"The output is the static instance at {where}, not a variable font, "
                "since generated glyphs fit one instance only."
            )
        if "CFF2" in self.tables:
            self.reload()
            convertCFF2ToCFF(self.tables)
            notes.append("The CFF2 outlines are stored as CFF, in the same shapes.")
        if notes:
            self.reload()
        return notes


def _font_bytes(font: TTFont) -> bytes:
    """The font as a file's contents."""
    data = io.BytesIO()
    font.save(data)
    return data.getvalue()


def _tables(data: bytes, face: int = 0) -> TTFont:
    # Recalculating would recompile the designer's glyphs, which otherwise keep their bytes.
    return TTFont(io.BytesIO(data), fontNumber=face, recalcBBoxes=False)


def open_binary(path: str | Path, face: int | None, instance: str | None) -> DesignerFont:
    """Open a TTF, OTF, TTC or WOFF font at the face and instance that training reads."""
    font = Font(path, face, instance)
    tables = _tables(font.shaper.face.blob.data, font.face)
    if not any(tag in tables for tag in ("glyf", "CFF ", "CFF2")):
        raise GlyphforgeError(f"{path} has no outlines. Give a font with TrueType or CFF outlines.")
    generated = generated_codes(tables)
    drawn = {
        code: name
        for code, name in character_map(tables).items()
        if code not in generated and (is_invisible(code) or not font.lacks(chr(code)))
    }
    axes = font.shaper.face.axis_infos
    values = font.shaper.get_var_coords_design() or [axis.default_value for axis in axes]
    location = {axis.tag: value for axis, value in zip(axes, values, strict=True)}
    with font_file(path).open("rb") as file:
        web_metadata = TTFont(file, fontNumber=font.face, lazy=True).flavorData
    return DesignerFont(tables, drawn, location, font.instance, web_metadata)


def open_compiled(ufo: ufoLib2.Font, *, cubic: bool, features: bool = True) -> DesignerFont:
    """Compile a UFO, and judge its glyphs as any other font's."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "compiled")
        compile_ufo(ufo, cubic=cubic, features=features).save(path)
        return open_binary(path, None, None)


def is_invisible(code: int) -> bool:
    """Whether a character is meant to have an empty glyph."""
    return unicodedata.category(chr(code)) in _INVISIBLE


def drawn_font(path: str | Path, face: int | None = None) -> bytes:
    """A TTF, OTF, TTC face, WOFF2 or UFO as an sfnt that maps only the designer's drawn glyphs.

    Empty glyphs (but for spaces), copies of .notdef and glyphs that `build_font` generated are
    unmapped; a generated glyph that was since edited in a UFO counts as drawn. A variable font
    stays variable, and a UFO is compiled without its features.
    """
    if is_ufo(path):
        font = open_compiled(open_ufo(Path(path)), cubic=True, features=False)
    else:
        font = open_binary(path, face, None)
    set_character_map(font.tables, font.drawn)
    return _font_bytes(font.tables)
