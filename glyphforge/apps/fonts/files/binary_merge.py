"""Bring what the designer did in an existing binary output into one built from a changed input."""

from collections.abc import Collection, Mapping

from glyphforge.apps.fonts.files.coverage import character_map
from glyphforge.apps.fonts.files.drawn import DesignerFont
from glyphforge.apps.fonts.files.glyph_tables import Copied
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.apps.fonts.files.ufo_merge import clash_notes


def carried_over(
    earlier: Survey,
    font: DesignerFont,
    given: Mapping[str, str],
    keep: Collection[str],
    notes: list[str],
) -> tuple[dict[int, Copied], set[int]]:
    """The glyphs to copy from `earlier` into `font`, and the drawn ones that were deleted there.

    `given` has the shapes that the input gives now. Of the generated glyphs to `keep`, those that
    the input lacks are copied too.
    """
    before = (earlier.memory.input_shapes if earlier.memory else None) or {}
    edited = {c for c in earlier.edited if earlier.shapes[c] != given.get(c)}
    notes += clash_notes(sorted(c for c in edited if c in given and given[c] != before.get(c)))
    standing = {
        c
        for c in earlier.generated.keys() & keep
        if c not in given and ord(c) not in font.generated
    }
    tables, em = earlier.tables(), font.tables["head"].unitsPerEm
    names = character_map(tables)
    copied = {ord(c): Copied(tables, names[ord(c)], em, c in edited) for c in edited | standing}
    deleted = {c for c in before.keys() - earlier.characters if before[c] == given.get(c)}
    return copied, set(map(ord, deleted))


def second_code_points(
    earlier: Survey, copied: Mapping[int, Copied], generated: Collection[str]
) -> dict[int, int]:
    """Those of the `copied` that the designer put on a generated glyph, and that glyph's own."""
    names = character_map(earlier.tables())
    owners = {names[ord(c)]: ord(c) for c in earlier.generated.keys() & generated}
    return {
        code: own for code, glyph in copied.items() if (own := owners.get(glyph.name, code)) != code
    }
