"""Make a UFO use its vertical forms: in its feature code, or in its compiled rules."""

import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import ufoLib2
from fontTools.feaLib import ast
from fontTools.feaLib.error import FeatureLibError
from fontTools.feaLib.parser import Parser
from fontTools.ttLib import TTFont
from ufoLib2.objects import Component

from glyphforge.apps.fonts.files.provenance import digest
from glyphforge.apps.fonts.files.ufo_features import with_includes
from glyphforge.apps.fonts.files.ufo_files import (
    TTX_FOLDER,
    UNMAPPED_KEY,
    has_compiled_rules,
    inked_glyphs,
    store_table,
    units_per_em,
)
from glyphforge.apps.fonts.files.vertical_forms import (
    FEATURES,
    encoded_rules,
    features_to_extend,
    unencoded_forms,
)
from glyphforge.apps.fonts.files.vertical_gsub import add_rules, drop_rules, vertical_rules

_COMMENT = "# written by glyphforge"
_ADDED_RULE = re.compile(rf"(?m)^[ \t]*sub \S+ by \S+; {_COMMENT}\r?\n")
_EMPTY_FEATURE = re.compile(r"\r?\nfeature (vert|vrt2) \{\r?\n\} \1;(\r?\n|\Z)")
_NAME_IN_CODE = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)
_DATA_KEY = "org.glyphforge.dataBeforeVerticalRules"


def own_features(ufo: ufoLib2.Font) -> str:
    """Its feature code, less the rules that builds have added."""
    text, added = _ADDED_RULE.subn("", ufo.features.text)
    return _EMPTY_FEATURE.sub("", text) if added else text


def own_data_digest(ufo: ufoLib2.Font) -> str:
    """A hash of its data files, which the rules that builds have added do not change."""
    now = digest(dict(ufo.data))
    return str(ufo.lib.get(_DATA_KEY, {}).get(now, now))


def glyphs_with_vertical_rules(ufo: ufoLib2.Font, path: Path) -> set[str]:
    if has_compiled_rules(ufo):
        return set(vertical_rules(_compiled_rules(ufo)))
    return set().union(*_substituted(with_includes(ufo.features.text, path), ufo).values())


def update_ufo_vertical_forms(ufo: ufoLib2.Font, path: Path, asked: Collection[str]) -> None:
    """Add the rules that the UFO lacks. `path` is where its included files are looked for."""
    if has_compiled_rules(ufo):
        _update_compiled_rules(ufo, asked)
        return
    text = own_features(ufo)
    own = _substituted(with_includes(text, path), ufo)
    lines = "".join(
        f"    sub \\{name} by \\{form}; {_COMMENT}\n"
        for name, form in _lacking_rules(ufo, asked, set().union(*own.values())).items()
        if _NAME_IN_CODE.fullmatch(name) and _NAME_IN_CODE.fullmatch(form)
    )
    blocks = [f"\nfeature {tag} {{\n{lines}}} {tag};\n" for tag in features_to_extend(own)]
    ufo.features.text = text + "".join(blocks if lines else ())


def _lacking_rules(
    ufo: ufoLib2.Font, asked: Collection[str], own: Collection[str]
) -> dict[str, str]:
    """A form without a code point is added as a component, so it follows its horizontal glyph."""
    names = {ord(character): str(glyph.name) for character, glyph in inked_glyphs(ufo).items()}
    rules = encoded_rules(ufo, names, units_per_em(ufo))
    for character, move in unencoded_forms(ufo, names, units_per_em(ufo), asked).items():
        name = names[ord(character)]
        rules[name] = f"{name}.vert"
        if name not in own and rules[name] not in ufo:
            form, glyph = ufo.newGlyph(rules[name]), ufo[name]
            form.width, form.height = glyph.width, glyph.height
            form.verticalOrigin = glyph.verticalOrigin
            form.components.append(Component(name, move))
            if ufo.glyphOrder:
                ufo.glyphOrder = [*ufo.glyphOrder, rules[name]]
    return {name: form for name, form in rules.items() if name not in own}


def _substituted(features: str, ufo: ufoLib2.Font) -> dict[str, set[str]]:
    """By vertical feature, the glyphs that it replaces."""
    found: dict[str, set[str]] = {
        tag: set() for tag in re.findall(r"feature\s+(vert|vrt2)\s*\{", features)
    }
    if found:
        # An unfinished font may lack glyphs that its features name, so any word counts as a glyph.
        names = [*ufo.keys(), *re.findall(r"[\w.][\w.-]*", features)]
        with suppress(FeatureLibError):  # The compiler reports it.
            for block in (
                Parser(io.StringIO(features), names, followIncludes=False).parse().statements
            ):
                if isinstance(block, ast.FeatureBlock) and block.name in FEATURES:
                    found.setdefault(block.name, set()).update(_replaced(block.statements))
    return found


def _replaced(statements: Iterable[object]) -> Iterator[str]:
    for statement in statements:
        if isinstance(statement, ast.SingleSubstStatement):
            yield from statement.glyphs[0].glyphSet()
        elif isinstance(statement, ast.LookupReferenceStatement):
            yield from _replaced(statement.lookup.statements)
        elif isinstance(statement, ast.LookupBlock):
            yield from _replaced(statement.statements)


def _compiled_rules(ufo: ufoLib2.Font) -> TTFont:
    font = TTFont()
    font.setGlyphOrder(sorted(ufo.keys()))
    if rules := ufo.data.get(f"{TTX_FOLDER}/GSUB.ttx"):
        font.importXML(io.BytesIO(rules))
    return font


def _update_compiled_rules(ufo: ufoLib2.Font, asked: Collection[str]) -> None:
    font, original = _compiled_rules(ufo), own_data_digest(ufo)
    before = vertical_rules(font)
    drop_rules(font, lambda name: name not in ufo or UNMAPPED_KEY in ufo[name].lib)
    add_rules(font, _lacking_rules(ufo, asked, vertical_rules(font)))
    if vertical_rules(font) != before:
        store_table(ufo, font, "GSUB")
        ufo.lib[_DATA_KEY] = {digest(dict(ufo.data)): original}
