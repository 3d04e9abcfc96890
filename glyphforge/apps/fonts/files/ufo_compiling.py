"""Compiling a UFO to a binary font."""

import copy
import logging
import textwrap
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ufo2ft  # type: ignore[import-untyped, unused-ignore]
import ufoLib2
from fontTools.ttLib import TTFont
from ufo2ft.fontInfoData import getAttrWithFallback  # type: ignore[import-untyped, unused-ignore]
from ufo2ft.outlineCompiler import OutlineOTFCompiler  # type: ignore[import-untyped, unused-ignore]

from glyphforge.apps.fonts.files.absent_glyphs import absent_glyphs, without_last_glyphs
from glyphforge.apps.fonts.files.names import CHINESE, glyph_name, postscript_name
from glyphforge.apps.fonts.files.ufo_features import keep_available_tools, with_includes
from glyphforge.apps.fonts.files.ufo_files import (
    SEQUENCES_KEY,
    SKIPPED_KEY,
    TTX_FOLDER,
    has_compiled_rules,
    units_per_em,
)
from glyphforge.support.errors import GlyphforgeError, counted, some

_LONGEST_CAUSE = 400  # It may list every glyph that the features name and the font lacks.
_LOCAL_NAMES = {1: "styleMapFamilyName", 16: "openTypeNamePreferredFamilyName"}


class _CffCompiler(OutlineOTFCompiler):  # type: ignore[misc, unused-ignore]
    """CFF holds ASCII names only. The `name` table has the real ones."""

    def setupTable_CFF(self) -> None:
        super().setupTable_CFF()
        cff = self.otf["CFF "].cff
        top, name = cff.topDictIndex[0], cff.fontNames[0]
        for field, plain in (("FullName", name), ("FamilyName", name.partition("-")[0])):
            if not (getattr(top, field) or "").isascii():
                setattr(top, field, plain)
        if not (top.Weight or "").isascii():
            top.Weight = None


def compile_ufo(
    ufo: ufoLib2.Font,
    where: str | Path,
    *,
    cubic: bool,
    features: bool,
    without: Collection[str] = (),
) -> tuple[TTFont, list[str]]:
    """A UFO with CFF (`cubic`) or TrueType outlines, less the glyphs `without`; and notes."""
    if features and has_compiled_rules(ufo) and (ufo.kerning or ufo.features.text.strip()):
        raise GlyphforgeError(
            f"{where} has kerning or features of its own, which would displace the original "
            f"font's in data/{TTX_FOLDER}. Delete that folder, or the new kerning and features."
        )
    try:
        with _stale_hints() as unhinted:
            font, notes = _compile_what_is_there(
                _working_copy(ufo, features, without), cubic, features
            )
    except Exception as error:  # ufo2ft raises many types on faulty sources
        cause = textwrap.shorten(str(error), _LONGEST_CAUSE, placeholder=" ...")
        raise GlyphforgeError(
            f"Cannot compile {where} ({cause}). Correct that in a font editor, or build a .ufo."
        ) from error
    if unhinted:
        notes.append(f"The hinting of {counted(len(unhinted), 'glyph')} is stale, and left out.")
    if not (font.getBestCmap() or without):
        raise GlyphforgeError(f"{where} has no glyph with a Unicode value. Assign some.")
    return font, notes


@contextmanager
def _stale_hints() -> Iterator[list[logging.LogRecord]]:
    """Collect what ufo2ft would say, a line for each glyph."""
    logger = logging.getLogger("ufo2ft.instructionCompiler")
    records: list[logging.LogRecord] = []

    def passes(record: logging.LogRecord) -> bool:
        if is_stale := "no instructions" in str(record.msg):
            records.append(record)
        return not is_stale

    logger.addFilter(passes)
    try:
        yield records
    finally:
        logger.removeFilter(passes)


def _compile_what_is_there(
    ufo: ufoLib2.Font, cubic: bool, features: bool
) -> tuple[TTFont, list[str]]:
    """Empty glyphs stand in for those that only the features name, until these are compiled."""
    if not (absent := absent_glyphs(ufo.features.text, ufo.keys())):
        return _compile(ufo, cubic, features)
    ufo.layers = copy.deepcopy(ufo.layers)
    if ".notdef" in absent:  # Every font has one, and it comes first.
        absent.remove(".notdef")
        ufo.newGlyph(".notdef").width = units_per_em(ufo)
        if not absent:
            return _compile(ufo, cubic, features)
    known = [name for name in ufo.glyphOrder if name in ufo]
    ufo.glyphOrder = [*known, *sorted(ufo.keys() - set(known)), *absent]
    for name in absent:
        ufo.newGlyph(name)
    font, notes = _compile(ufo, cubic, features)
    note = (
        f"The features name {counted(len(absent), 'glyph')} that the font does not have, so the "
        f"rules for them are left out: {some(absent, 8)}."
    )
    return without_last_glyphs(font, len(absent)), [*notes, note]


def _compile(ufo: ufoLib2.Font, cubic: bool, features: bool) -> tuple[TTFont, list[str]]:
    notes = keep_available_tools(ufo.lib) + _drop_stale_sequences(ufo)
    options: dict[str, Any] = {}
    if not features:
        options = {"skipFeatureCompilation": True, "useProductionNames": False}
    if cubic:
        # CFF does not allow overlaps. Level 1 leaves out the slow search for subroutines.
        options |= {"removeOverlaps": True, "overlapsBackend": "pathops", "optimizeCFF": 1}
        font = ufo2ft.compileOTF(ufo, outlineCompilerClass=_CffCompiler, **options)
    else:
        font = ufo2ft.compileTTF(ufo, **options)
    names = font["name"]
    for name_id, field in _LOCAL_NAMES.items():
        # The compiler files these under English, where a name record may then replace them.
        text = getAttrWithFallback(ufo.info, field)
        if not text.isascii() and names.getDebugName(name_id):
            for language in CHINESE:
                if not names.getName(name_id, 3, 1, language):
                    names.setName(text, name_id, 3, 1, language)
    return font, notes


def _working_copy(ufo: ufoLib2.Font, features: bool, without: Collection[str]) -> ufoLib2.Font:
    """A copy with names that a binary font can hold. It shares the glyphs if it can."""
    unfit = [name for name in sorted(ufo.keys()) if not name.isascii()]
    work = ufoLib2.Font(
        layers=copy.deepcopy(ufo.layers) if unfit else ufo.layers,
        info=copy.deepcopy(ufo.info),
        groups=dict(ufo.groups),
        kerning=dict(ufo.kerning),
        lib=copy.deepcopy(dict(ufo.lib)),
        data={name: data for name, data in ufo.data.items() if features},
    )
    if features:
        work.features.text = with_includes(ufo.features.text, Path(str(ufo.path or "")))
    work.lib[SKIPPED_KEY] = [*work.lib.get(SKIPPED_KEY, []), *without]
    info = work.info
    family, style = (
        getAttrWithFallback(info, f"openTypeNamePreferred{part}Name")
        for part in ("Family", "Subfamily")
    )
    if not (info.postscriptFontName or family + style).isascii():
        info.postscriptFontName = postscript_name(family, style)
    if unfit:
        _rename_glyphs(work, unfit)
    return work


def _rename_glyphs(ufo: ufoLib2.Font, unfit: list[str]) -> None:
    taken, renamed = set(ufo.keys()), {}
    for name in unfit:
        renamed[name] = glyph_name(chr(ufo[name].unicode or ord(name[0])), taken)
        taken.add(renamed[name])
    for layer in ufo.layers:
        for name in renamed.keys() & layer.keys():
            layer.renameGlyph(name, renamed[name])
        for part in (part for glyph in layer for part in glyph.components):
            part.baseGlyph = renamed.get(part.baseGlyph, part.baseGlyph)
    ufo.kerning, ufo.groups, ufo.lib = (
        _substituted(dict(each), renamed) for each in (ufo.kerning, ufo.groups, ufo.lib)
    )


def _substituted(value: Any, renamed: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return dict(_substituted(list(value.items()), renamed))
    if isinstance(value, list | tuple):
        return type(value)(_substituted(each, renamed) for each in value)
    return renamed.get(value, value) if isinstance(value, str) else value


def _drop_stale_sequences(ufo: ufoLib2.Font) -> list[str]:
    """Leave out the variation sequences whose glyphs are gone or not exported. Returns notes."""
    exported, stale = ufo.keys() - set(ufo.lib[SKIPPED_KEY]), 0
    sequences = {}
    for selector, glyphs in ufo.lib.get(SEQUENCES_KEY, {}).items():
        if kept := {code: name for code, name in glyphs.items() if name in exported}:
            sequences[selector] = kept
        stale += len(glyphs) - len(kept)
    ufo.lib[SEQUENCES_KEY] = sequences
    return [f"Variation sequences left out, as their glyphs are absent: {stale}."] if stale else []
