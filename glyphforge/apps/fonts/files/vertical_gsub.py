"""The vertical substitutions of a GSUB table. The font's other rules stay as they are."""

import copy
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fontTools.otlLib.builder import buildLookup, buildSingleSubstSubtable
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables import otTables
from fontTools.varLib.featureVars import buildFeatureRecord, buildGSUB, sortFeatureList

from glyphforge.apps.fonts.files.vertical_forms import FEATURES, features_to_extend


def _has_rules(font: TTFont) -> bool:
    table = font["GSUB"].table if "GSUB" in font else None
    return bool(table and table.ScriptList and table.FeatureList and table.LookupList)


def _mappings(font: TTFont) -> Iterator[dict[str, str]]:
    if not _has_rules(font):
        return
    table = font["GSUB"].table
    features = [r.Feature for r in table.FeatureList.FeatureRecord if r.FeatureTag in FEATURES]
    for index in sorted({index for feature in features for index in feature.LookupListIndex}):
        for subtable in table.LookupList.Lookup[index].SubTable:
            if isinstance(
                rules := getattr(subtable, "ExtSubTable", subtable), otTables.SingleSubst
            ):
                yield rules.mapping


def vertical_rules(font: TTFont) -> dict[str, str]:
    """By name, the glyphs that change in vertical text and what they become."""
    return {name: form for rules in reversed([*_mappings(font)]) for name, form in rules.items()}


def drop_rules(font: TTFont, is_gone: Callable[[str], bool]) -> None:
    for rules in _mappings(font):
        for name in [name for name, form in rules.items() if is_gone(name) or is_gone(form)]:
            del rules[name]


def add_rules(font: TTFont, rules: Mapping[str, str]) -> None:
    """Add them for every script and language, after the font's own."""
    if not rules:
        return
    if not _has_rules(font):
        font["GSUB"] = buildGSUB()
    table = font["GSUB"].table
    lookups, records = table.LookupList.Lookup, table.FeatureList.FeatureRecord
    lookups.append(buildLookup([buildSingleSubstSubtable(dict(rules))]))
    _ensure_default_script(table.ScriptList.ScriptRecord)
    present = {record.FeatureTag for record in records}
    for tag in features_to_extend(present):
        if tag not in present:
            records.append(buildFeatureRecord(tag, []))
        own = [at for at, record in enumerate(records) if record.FeatureTag == tag]
        for at in own:
            records[at].Feature.LookupListIndex.append(len(lookups) - 1)
        for language in _languages(table) if tag == "vert" or tag not in present else ():
            if set(own).isdisjoint(language.FeatureIndex):
                language.FeatureIndex.append(own[0])
    sortFeatureList(table)


def _languages(table: Any) -> Iterator[Any]:
    for script in (record.Script for record in table.ScriptList.ScriptRecord):
        yield from filter(None, [script.DefaultLangSys])
        yield from (record.LangSys for record in script.LangSysRecord)


def _ensure_default_script(records: list[Any]) -> None:
    """Punctuation belongs to no script. Without a default, shapers use the rules for Latin."""
    scripts = {record.ScriptTag: record.Script for record in records}
    if "DFLT" not in scripts:
        (default,) = buildGSUB().table.ScriptList.ScriptRecord
        if "latn" in scripts and scripts["latn"].DefaultLangSys:
            default.Script.DefaultLangSys = copy.deepcopy(scripts["latn"].DefaultLangSys)
        records.append(default)
        records.sort(key=lambda record: record.ScriptTag)
