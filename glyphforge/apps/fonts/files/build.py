"""Build a font from the designer's own and generated outlines."""

import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

import ufoLib2
import uharfbuzz as hb
from attrs import Factory, frozen

from glyphforge.apps.fonts.files.binary_merge import carried_over, second_code_points
from glyphforge.apps.fonts.files.binary_vertical import update_vertical_forms
from glyphforge.apps.fonts.files.conversion import convert_outlines
from glyphforge.apps.fonts.files.coverage import character_map
from glyphforge.apps.fonts.files.drawn import DesignerFont, font_bytes, open_binary, open_compiled
from glyphforge.apps.fonts.files.glyph_tables import Copied
from glyphforge.apps.fonts.files.memory import UNKNOWN_SHAPE, Decisions, Memory, write_memory
from glyphforge.apps.fonts.files.mending import read_tables
from glyphforge.apps.fonts.files.names import check_family, rename
from glyphforge.apps.fonts.files.output import check_output, earlier_output
from glyphforge.apps.fonts.files.provenance import (
    GENERATED_KEY,
    digest,
    mark_generated,
    outline_hashes,
)
from glyphforge.apps.fonts.files.sfnt import map_by_name, write_glyphs
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.apps.fonts.files.ufo_compiling import compile_ufo
from glyphforge.apps.fonts.files.ufo_export import to_ufo
from glyphforge.apps.fonts.files.ufo_features import with_includes
from glyphforge.apps.fonts.files.ufo_files import (
    generated_glyphs,
    inked_glyphs,
    new_ufo,
    rename_ufo,
)
from glyphforge.apps.fonts.files.ufo_glyphs import add_to_ufo
from glyphforge.apps.fonts.files.ufo_merge import (
    glyph_states,
    hand_made_characters,
    record_input,
    save_changes,
    take_input_changes,
)
from glyphforge.apps.fonts.files.ufo_vertical import own_features, update_ufo_vertical_forms
from glyphforge.apps.fonts.files.vertical_metrics import binary_metrics, recorded, ufo_metrics
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.files import replacing


@frozen
class BuildReport:
    """What became of each character that was passed in, and `notes` to show to the user."""

    added: list[str]
    kept: list[str]
    """Not added, since the designer has drawn them in the input or in the output."""
    blank: list[str]
    """Not added, since their outlines were empty."""
    notes: list[str]
    memory: Memory
    font: bytes | ufoLib2.Font
    """What was written. A binary font is not compressed here."""


@frozen(kw_only=True)
class Build:
    """One build. It uses up the surveys of UFOs, so it runs once."""

    base: Survey | None
    """With None, the font is new, and `drawn` holds the designer's traced glyphs."""
    out: Path
    earlier: Survey | None
    """The existing output."""
    glyphs: Mapping[str, Outline]
    keep: Collection[str] = ()
    """Generated glyphs that stay as the input, or else the existing output, has them."""
    drawn: Mapping[str, Outline] = Factory(dict)
    family: str | None = None
    decisions: Decisions = Factory(Decisions)

    def run(self, to: Path | None = None) -> BuildReport:
        """Write the font to `out`, or as a trial `to` another place."""
        inked = {c: outline for c, outline in self.glyphs.items() if outline.contours}
        notes: list[str] = []
        write = self._write_ufo if self.out.suffix.lower() == ".ufo" else self._write_binary
        with replacing(to or self.out) as draft:
            try:
                memory, font = write(inked, draft, notes)
            except (GlyphforgeError, OSError):
                raise
            except Exception as error:  # fontTools raises many types on damaged tables
                raise GlyphforgeError(
                    f"Cannot build {self.out}: the input has something that cannot be written "
                    f"({error!r}). Save it again from a font editor."
                ) from error
        added = [c for c in inked if c in memory.generated]
        kept = [c for c in inked if c not in memory.generated]
        blank = [c for c in self.glyphs if c not in inked]
        return BuildReport(added, kept, blank, notes, memory, font)

    def input_digest(self) -> str:
        return self.base.digest() if self.base else digest(repr(self.drawn))

    def updates_in_place(self) -> bool:
        """Whether the existing output is the starting point, so that all changes in it stay."""
        earlier = self.earlier
        if not (earlier and earlier.memory):
            return False
        if isinstance(earlier.font, ufoLib2.Font):
            return True
        unchanged = earlier.memory.input_digest == self.input_digest()
        return unchanged and earlier.characters.issuperset(self.keep)

    def _new_family(self) -> str | None:
        """The name to give the existing output. One that the designer gave it there stays."""
        assert self.earlier and self.earlier.memory
        before = self.earlier.memory.decisions
        is_new = self.family != self.earlier.family and not (
            before and before.family == self.family
        )
        return self.family if is_new else None

    def _input(self, notes: list[str]) -> ufoLib2.Font | DesignerFont:
        source = self.base.font if self.base else new_ufo(self.drawn)
        if isinstance(source, ufoLib2.Font):
            if self.family:
                rename_ufo(source, self.family)
            return source
        assert self.base
        designer = open_binary(self.base)
        notes += designer.freeze_instance()
        if self.family:
            rename(designer.tables, self.family)
        if not self.base.memory:
            map_by_name(designer, set(map(ord, (*self.glyphs, *self.keep))))
        return designer

    def _unknown_shapes(self, rewritten: Collection[str]) -> set[str]:
        """A glyph that may hold an edit from before shapes were recorded stays in that doubt."""
        shapes = {
            c: shape
            for font in (self.earlier, self.base)
            if font
            for c, shape in font.generated.items()
        }
        return {c for c, shape in shapes.items() if shape == UNKNOWN_SHAPE} - set(rewritten)

    def _binary_input(self, notes: list[str]) -> DesignerFont:
        source, suffix = self._input(notes), self.out.suffix.lower()
        cubic = suffix == ".otf"
        if isinstance(source, DesignerFont):
            notes += convert_outlines(source, cubic=cubic) if suffix != ".woff2" else []
            return source
        if self.base:
            curves = "overlaps removed" if cubic else "curves made quadratic"
            notes.append(f"The input was compiled, with points rounded and {curves}.")
        where = self.base.file if self.base else "the new font"
        if self.base and self.base.memory:  # Its rules may name a glyph that was since deleted.
            self._update_ufo_rules(source, self.base.file)
        compiled, compile_notes = compile_ufo(source, where, cubic=cubic, features=True)
        notes += compile_notes
        return open_compiled(source, compiled)

    def _write_binary(
        self, glyphs: Mapping[str, Outline], draft: Path, notes: list[str]
    ) -> tuple[Memory, bytes]:
        earlier = self.earlier
        copied: dict[int, Copied] = {}
        unmapped: set[int] = set()
        start = self.base
        if earlier and earlier.memory and self.updates_in_place():
            start = earlier
            font, given = open_binary(earlier), earlier.memory.input_shapes or {}
            if family := self._new_family():
                rename(font.tables, family)
        else:
            font = self._binary_input(notes)
            given = _hashes(font_bytes(font.tables), list(map(chr, font.drawn)))
            if earlier:
                copied, unmapped = carried_over(earlier, font, given, self.keep, notes)
        edited = earlier.edited if earlier else set()
        drawn = {*map(chr, font.drawn), *edited}
        new = {ord(c): outline for c, outline in glyphs.items() if c not in drawn}
        standing = {c for c in self.keep if ord(c) in font.generated or ord(c) in copied} - drawn
        generated = sorted({*standing, *map(chr, new)})
        unmapped |= font.generated - {*map(ord, generated), *copied}
        before, alternates = character_map(font.tables), {}
        aliases = second_code_points(earlier, copied, generated) if earlier and copied else {}
        own = {code: glyph for code, glyph in copied.items() if code not in aliases}
        write_glyphs(font, {**own, **new}, unmapped, aliases)
        if self.decisions.vertical:
            made = start.memory.alternates if start and start.memory else {}
            alternates = update_vertical_forms(font, before, self.decisions.characters, made)

        data = font_bytes(font.tables)
        doubted = self._unknown_shapes(glyphs).intersection(generated)
        tables = read_tables(data)
        memory = Memory(
            generated=_hashes(data, generated) | dict.fromkeys(sorted(doubted), UNKNOWN_SHAPE),
            edited="".join(sorted(edited - given.keys())),
            family=read_tables(data)["name"].getBestFamilyName(),
            decisions=self.decisions,
            input_digest=self.input_digest(),
            input_shapes=given,
            vertical_metrics=recorded(
                binary_metrics(hb.Font(hb.Face(data)), read_tables(data), generated)
            ),
            alternates=alternates,
        )
        write_memory(tables, memory)
        data = font_bytes(tables)
        if self.out.suffix.lower() == ".woff2":
            tables.flavor, tables.flavorData = "woff2", font.web_metadata
        tables.save(draft)
        return memory, data

    def _write_ufo(
        self, glyphs: Mapping[str, Outline], draft: Path, notes: list[str]
    ) -> tuple[Memory, ufoLib2.Font]:
        doubted, source = self._unknown_shapes(glyphs), self._input(notes)
        if isinstance(source, DesignerFont):
            source, export_notes = to_ufo(source.tables, map(chr, source.generated))
            notes += export_notes
        elif self.base:
            source.features.text = self._features(source.features.text, self.base.file)
        ufo = self.earlier.font if self.earlier else source
        assert isinstance(ufo, ufoLib2.Font)
        if self.earlier:
            before, family = glyph_states(ufo), self._new_family()
            notes += take_input_changes(ufo, source, self.keep)
            if family:
                rename_ufo(ufo, family)
        record_input(ufo, source)
        ufo.features.text = own_features(ufo)  # So that the added rules hold no glyph in place.
        add_to_ufo(ufo, glyphs, self.keep)
        self._update_ufo_rules(ufo, self.out)
        generated = generated_glyphs(ufo)
        for character in doubted & generated.keys():
            mark_generated(generated[character], UNKNOWN_SHAPE)
        memory = Memory(
            generated={c: generated[c].lib[GENERATED_KEY] for c in sorted(generated)},
            edited="".join(sorted(hand_made_characters(ufo) & inked_glyphs(ufo).keys())),
            family=ufo.info.familyName,
            vertical_metrics=recorded(ufo_metrics(generated)),
            decisions=self.decisions,
        )
        write_memory(ufo, memory)
        if self.earlier:
            # Working on a copy keeps files that are no part of the format, such as a .git folder.
            shutil.copytree(self.out, draft, symlinks=True)
            save_changes(ufo, before, draft)
        else:
            ufo.save(draft, structure="package")
        return memory, ufo

    def _update_ufo_rules(self, ufo: ufoLib2.Font, path: Path) -> None:
        if self.decisions.vertical:
            update_ufo_vertical_forms(ufo, path, self.decisions.characters)

    def _features(self, text: str, source: Path) -> str:
        """Feature code that includes files by name only where the output finds the same ones."""
        whole = with_includes(text, source)
        return text if whole == with_includes(text, self.out, inside=False) else whole


def _hashes(data: bytes, characters: Collection[str]) -> dict[str, str]:
    return outline_hashes(hb.Font(hb.Face(data)), read_tables(data), sorted(characters))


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

    An existing output is replaced only if this function built it. Glyphs that the designer edited
    in it stay, and whatever was not edited follows the input.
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
    return Build(
        base=None if base is None else Survey(base, face, instance),
        out=out,
        earlier=earlier_output(out),
        glyphs=glyphs,
        drawn=drawn or {},
        family=family,
        decisions=Decisions(family=family),
    ).run()
