"""Make a binary font use its vertical forms."""

from collections.abc import Collection, Mapping

from glyphforge.apps.fonts.files.coverage import character_map
from glyphforge.apps.fonts.files.drawn import DesignerFont
from glyphforge.apps.fonts.files.glyph_tables import Copied, transformed
from glyphforge.apps.fonts.files.provenance import outline_hash
from glyphforge.apps.fonts.files.sfnt import write_alternate
from glyphforge.apps.fonts.files.vertical_forms import encoded_rules, unencoded_forms
from glyphforge.apps.fonts.files.vertical_gsub import add_rules, drop_rules, vertical_rules


def update_vertical_forms(
    designer: DesignerFont,
    before: Mapping[int, str],
    asked: Collection[str],
    made: Mapping[str, str],
) -> dict[str, str]:
    """Add the rules that the font lacks, now that its character map is no longer as `before`.

    `made` has the hash of each form without a code point that an earlier build made. Such a form
    follows its horizontal glyph until it is edited. Returns those hashes as they now are.
    """
    font = designer.tables
    names, em, glyphs = character_map(font), font["head"].unitsPerEm, font.getGlyphSet()
    drop_rules(font, (set(before.values()) - set(names.values())).__contains__)
    own, rules, hashes = vertical_rules(font), encoded_rules(glyphs, names, em), {}
    for character, move in unencoded_forms(glyphs, names, em, asked).items():
        name = names[ord(character)]
        if name in own and made.get(character) != outline_hash(font.getGlyphSet()[own[name]]):
            continue
        outline = transformed(Copied(font, name, em), move)
        rules[name] = write_alternate(designer, character, own.get(name), outline)
        hashes[character] = outline_hash(font.getGlyphSet()[rules[name]])
    add_rules(font, {name: form for name, form in rules.items() if name not in own})
    return hashes
