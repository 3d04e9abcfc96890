"""Build a font from the designer's own and generated outlines."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import ufoLib2
from attrs import frozen

from glyphforge.errors import GlyphforgeError
from glyphforge.fontbuild.conversion import convert_outlines
from glyphforge.fontbuild.drawn import DesignerFont, open_binary, open_compiled
from glyphforge.fontbuild.names import check_family, rename
from glyphforge.fontbuild.outline import Outline
from glyphforge.fontbuild.output import check_output, holds_something, replacing
from glyphforge.fontbuild.sfnt import add_to_binary
from glyphforge.fontbuild.ufo_export import to_ufo
from glyphforge.fontbuild.ufo_files import is_ufo, new_ufo, open_ufo, rename_ufo
from glyphforge.fontbuild.ufo_glyphs import add_to_ufo
from glyphforge.fontbuild.ufo_merge import record_input, take_input_changes


@frozen
class BuildReport:
    """What became of each character that was passed in, and `notes` to show to the user."""

    added: list[str]
    kept: list[str]
    """Not added, since the designer has drawn them in the input or in the output UFO."""
    blank: list[str]
    """Not added, since their outlines were empty."""
    notes: list[str]


def build_font(
    base: str | Path | None,
    glyphs: Mapping[str, Outline],
    out: Path,
    *,
    face: int | None = None,
    instance: str | None = None,
    family: str | None = None,
    drawn: Mapping[str, Outline] | None = None,
) -> BuildReport:
    """Write `base` plus the generated `glyphs` to `out`: a .ttf, .otf, .woff2 or .ufo.

    `base` is a TTF, OTF, TTC, WOFF2 or UFO; `face` and `instance` choose as `reading.fonts.Font`
    does. With None, the font is new: it needs `family`, its em square is `NEW_FONT_EM`, and
    `drawn` holds the designer's traced glyphs. With a base, `family` renames the font.

    Outlines are in the base's units, with x = 0 at the glyph's origin, and get the usual advance
    of its ideographs. Pass all of them every time: glyphs that an earlier build generated are
    replaced, or removed if they are not in `glyphs`. Drawn glyphs are never replaced.

    The designer's glyphs, hinting, metrics, kerning and features stay exactly as they were from
    TrueType to .ttf, from CFF to .otf, from either to .woff2 and from UFO to .ufo. Otherwise, and
    for a variable font, which becomes one static instance, the report's notes say what changed.

    An existing output is replaced only if this function built it. An existing UFO is updated:
    hand edits in it stay, and whatever was not edited follows the input.
    """
    check_output(base, out)
    if base is None and family is None:
        raise GlyphforgeError("A new font needs a name: give a family name.")
    if base is not None and drawn:
        raise GlyphforgeError(f"Drawn glyphs belong in {base}: pass them only for a new font.")
    if family is not None:
        check_family(family)
    for text in (*glyphs, *(drawn or ())):
        if len(text) != 1 or 0xD800 <= ord(text) <= 0xDFFF:
            raise GlyphforgeError(f"Cannot add {text!r} to a font: give single characters.")
    inked = {character: outline for character, outline in glyphs.items() if outline.contours}

    source: ufoLib2.Font | DesignerFont
    if base is None or is_ufo(base):
        source, notes = new_ufo(drawn or {}) if base is None else open_ufo(Path(base)), []
        if family:
            rename_ufo(source, family)
    else:
        source = open_binary(base, face, instance)
        notes = source.freeze_instance()
        if family:
            rename(source.tables, family)
    write = _write_ufo if out.suffix.lower() == ".ufo" else _write_binary
    added = write(source, inked, out, notes)
    went_in = set(added)
    kept = [character for character in inked if character not in went_in]
    return BuildReport(added, kept, [c for c in glyphs if c not in inked], notes)


def _write_binary(
    source: ufoLib2.Font | DesignerFont, glyphs: Mapping[str, Outline], out: Path, notes: list[str]
) -> list[str]:
    cubic, compressed = out.suffix.lower() == ".otf", out.suffix.lower() == ".woff2"
    if isinstance(source, ufoLib2.Font):
        if source.path:
            curves = "overlaps removed" if cubic else "curves made quadratic"
            notes.append(f"The UFO was compiled, with points rounded and {curves}.")
        source = open_compiled(source, cubic=cubic)
    elif not compressed:
        notes += convert_outlines(source, cubic=cubic)
    added = add_to_binary(source, glyphs)
    if compressed:
        source.tables.flavor, source.tables.flavorData = "woff2", source.web_metadata
    with replacing(out) as draft:
        source.tables.save(draft)
    return added


def _write_ufo(
    source: ufoLib2.Font | DesignerFont, glyphs: Mapping[str, Outline], out: Path, notes: list[str]
) -> list[str]:
    if isinstance(source, DesignerFont):
        source, export_notes = to_ufo(source.tables)
        notes += export_notes
    with replacing(out) as draft:
        if holds_something(out):
            # Working on a copy keeps files that are no part of the format, such as a .git folder.
            shutil.copytree(out, draft, symlinks=True)
            ufo = open_ufo(draft, shown_as=out)
            notes += take_input_changes(ufo, source)
        else:
            ufo = source
        record_input(ufo, source)
        added = add_to_ufo(ufo, glyphs)
        ufo.save(None if draft.exists() else draft, structure="package")
    return added
