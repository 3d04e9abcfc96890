"""The designer's font, and which of its characters are really drawn."""

import io
import tempfile
from pathlib import Path

import ufoLib2
from attrs import define
from fontTools.cffLib.CFF2ToCFF import convertCFF2ToCFF
from fontTools.ttLib import TTFont
from fontTools.ttLib.sfnt import WOFFFlavorData
from fontTools.varLib.instancer import instantiateVariableFont, setRibbiBits

from glyphforge.apps.fonts.files.coverage import character_map, set_character_map
from glyphforge.apps.fonts.files.mending import read_tables
from glyphforge.apps.fonts.files.names import rename
from glyphforge.apps.fonts.files.provenance import is_generated
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.apps.fonts.files.ufo_compiling import compile_ufo
from glyphforge.apps.fonts.files.ufo_files import generated_glyphs
from glyphforge.reading.fonts.font import Font, font_file
from glyphforge.support.errors import GlyphforgeError


@define
class DesignerFont:
    """A font in memory. `drawn` is the part of its character map that the designer drew."""

    tables: TTFont
    drawn: dict[int, str]
    generated: set[int]
    location: dict[str, float]
    instance: str | None
    web_metadata: WOFFFlavorData | None

    def reload(self) -> None:
        """Compile the font and read it again, so that derived values are up to date."""
        self.tables = read_tables(font_bytes(self.tables))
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


def font_bytes(font: TTFont) -> bytes:
    """The font as a file's contents."""
    data = io.BytesIO()
    font.save(data)
    return data.getvalue()


def open_binary(survey: Survey) -> DesignerFont:
    """A TTF, OTF, TTC or WOFF font, at the face and instance that training reads."""
    font, tables = survey.font, survey.tables()
    assert isinstance(font, Font)
    if not any(tag in tables for tag in ("glyf", "CFF ", "CFF2")):
        raise GlyphforgeError(
            f"{survey.path} has no outlines. Give a font with TrueType or CFF outlines."
        )
    generated = set(map(ord, survey.generated))
    drawn = {
        code: name
        for code, name in character_map(tables).items()
        if code not in generated and chr(code) in survey.characters
    }
    axes = font.shaper.face.axis_infos
    values = font.shaper.get_var_coords_design() or [axis.default_value for axis in axes]
    location = {axis.tag: value for axis, value in zip(axes, values, strict=True)}
    with font_file(survey.path).open("rb") as file:
        web_metadata = TTFont(file, fontNumber=font.face, lazy=True).flavorData
    return DesignerFont(tables, drawn, generated, location, font.instance, web_metadata)


def open_compiled(ufo: ufoLib2.Font, compiled: TTFont) -> DesignerFont:
    """A UFO that was `compiled`, with its glyphs judged as any other font's."""
    with tempfile.TemporaryDirectory() as folder:
        compiled.save(path := Path(folder, "compiled"))
        font = open_binary(Survey(path))
    generated = set(map(ord, generated_glyphs(ufo)))
    font.generated = generated & font.drawn.keys()
    font.drawn = {code: name for code, name in font.drawn.items() if code not in generated}
    return font


def drawn_font(font: str | Path | Survey, face: int | None = None) -> bytes:
    """A TTF, OTF, TTC face, WOFF2 or UFO as an sfnt that maps only the designer's drawn glyphs.

    Empty glyphs (but for spaces), copies of .notdef and glyphs that `build_font` generated are
    unmapped; a generated glyph that was since edited counts as drawn. A variable font stays
    variable, and a UFO is compiled without its features.
    """
    survey = font if isinstance(font, Survey) else Survey(font, face)
    if isinstance(ufo := survey.font, ufoLib2.Font):
        generated = [str(glyph.name) for glyph in ufo if is_generated(glyph)]
        compiled, _ = compile_ufo(ufo, survey.file, cubic=True, features=False, without=generated)
        designer = open_compiled(ufo, compiled)
    else:
        designer = open_binary(survey)
    set_character_map(designer.tables, designer.drawn)
    return font_bytes(designer.tables)
