"""Which glyphs of a font file are generated, edited or deleted, by comparing it with its memory."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import ufoLib2
from fontTools.ttLib import TTFont

from glyphforge.apps.fonts.files.coverage import character_map, is_invisible
from glyphforge.apps.fonts.files.masters import (
    check_master,
    check_no_face,
    has_masters,
    open_master,
)
from glyphforge.apps.fonts.files.memory import UNKNOWN_SHAPE, Memory, read_memory
from glyphforge.apps.fonts.files.mending import read_tables
from glyphforge.apps.fonts.files.provenance import (
    GENERATED_KEY,
    is_generated,
    mark_generated,
    outline_hash,
    outline_hashes,
    unmark,
)
from glyphforge.apps.fonts.files.ufo_features import with_includes
from glyphforge.apps.fonts.files.ufo_files import (
    SKIPPED_KEY,
    generated_glyphs,
    inked_glyphs,
    is_ufo,
    open_ufo,
)
from glyphforge.apps.fonts.files.ufo_merge import hand_made_characters
from glyphforge.apps.fonts.files.ufo_vertical import glyphs_with_vertical_rules
from glyphforge.apps.fonts.files.vertical_gsub import vertical_rules
from glyphforge.apps.fonts.files.vertical_metrics import (
    Metrics,
    binary_metrics,
    ufo_metrics,
    with_edited_metrics,
)
from glyphforge.reading.fonts.font import Font
from glyphforge.support.errors import GlyphforgeError


class Survey:
    """A TTF, OTF, TTC face, WOFF2, UFO, or master of a Glyphs file or designspace, opened."""

    def __init__(
        self,
        path: str | Path,
        face: int | None = None,
        instance: str | None = None,
        master: str | None = None,
    ) -> None:
        self.path = path
        self.font: Font | ufoLib2.Font
        check_master(path, master)
        self.master = open_master(Path(path), master) if has_masters(path) else None
        self.file = self.master.file if self.master else Path(path)
        if self.master or is_ufo(path):
            check_no_face(path, face, instance)
            self.font = self.master.ufo if self.master else open_ufo(self.file)
            self.remember(read_memory(self.font))
            return
        self.font = Font(path, face, instance)
        try:
            self.remember(read_memory(self.tables()))
        except Exception as error:  # fontTools raises many types on damaged files
            raise GlyphforgeError(
                f"{path} has a damaged table ({error}). Save it again from a font editor."
            ) from error

    def tables(self) -> TTFont:
        """A binary font's tables, read afresh."""
        assert isinstance(self.font, Font)
        return read_tables(self.font.shaper.face.blob.data, self.font.face)

    def remember(self, memory: Memory | None) -> None:
        """Judge the font by this memory, which may be a run's copy of one that an editor lost."""
        self.memory = memory
        if memory and isinstance(self.font, ufoLib2.Font):
            for character, glyph in inked_glyphs(self.font).items():
                recorded = memory.generated.get(character)
                if recorded and not is_generated(glyph) and recorded == outline_hash(glyph):
                    mark_generated(glyph, recorded)
        if isinstance(self.font, ufoLib2.Font) and (generated := generated_glyphs(self.font)):
            now = ufo_metrics(inked_glyphs(self.font))
            for character in with_edited_metrics(now, generated, memory):
                unmark(generated[character])

    def reopened(self) -> "Survey":
        """Another survey of the same font, for a build that would use this one up."""
        if isinstance(self.font, Font):
            return self
        again = Survey(self.path, master=self.master.name if self.master else None)
        again.remember(self.memory)
        return again

    @cached_property
    def characters(self) -> frozenset[str]:
        """The characters that have a glyph, which for a space may be empty."""
        font = self.font
        if isinstance(font, ufoLib2.Font):
            return frozenset(inked_glyphs(font))
        codes = font.shaper.face.unicodes
        return frozenset(chr(c) for c in codes if is_invisible(c) or not font.lacks(chr(c)))

    @cached_property
    def shapes(self) -> dict[str, str]:
        """Each character's `outline_hash`."""
        if isinstance(self.font, ufoLib2.Font):
            glyphs = inked_glyphs(self.font).items()
            return {c: glyph.lib.get(GENERATED_KEY) or outline_hash(glyph) for c, glyph in glyphs}
        return outline_hashes(self.font.shaper, self.tables(), sorted(self.characters))

    @property
    def generated(self) -> dict[str, str]:
        """The recorded hash of each glyph that was generated and not edited since."""
        if isinstance(self.font, ufoLib2.Font):
            return {c: glyph.lib[GENERATED_KEY] for c, glyph in generated_glyphs(self.font).items()}
        recorded = self.memory.generated if self.memory else {}
        same = {
            c: shape
            for c, shape in recorded.items()
            if c in self.characters and shape in (UNKNOWN_SHAPE, self.shapes[c])
        }
        edited = with_edited_metrics(self._vertical_metrics, same, self.memory) if same else ()
        return {c: shape for c, shape in same.items() if c not in edited}

    @cached_property
    def _vertical_metrics(self) -> dict[str, Metrics]:
        assert isinstance(self.font, Font)
        return binary_metrics(self.font.shaper, self.tables(), self.characters)

    @property
    def is_completed(self) -> bool:
        """Whether a build has been asked to add characters to this font."""
        memory = self.memory
        asked = memory and memory.decisions and memory.decisions.characters
        return bool(memory and (asked or memory.generated or self.generated))

    @property
    def edited(self) -> set[str]:
        """The characters that the designer drew or redrew in this font after it was built."""
        if not self.memory:
            return set()
        if isinstance(self.font, ufoLib2.Font):
            marked = {c for c, glyph in inked_glyphs(self.font).items() if is_generated(glyph)}
            second_code_points = marked - self.generated.keys()
            return hand_made_characters(self.font) & self.characters | second_code_points
        given, generated = self.memory.input_shapes or {}, self.generated
        return {c for c, shape in self.shapes.items() if shape != given.get(c)} - generated.keys()

    @property
    def deleted(self) -> set[str]:
        """The characters, generated or edited, that the designer has since removed or emptied."""
        built: Iterable[str] = (*self.memory.generated, *self.memory.edited) if self.memory else ()
        return set(built) - self.characters

    def has_vertical_rules(self, characters: Iterable[str]) -> set[str]:
        """Those of the characters whose glyphs change in vertical text."""
        if isinstance(self.font, ufoLib2.Font):
            changing = glyphs_with_vertical_rules(self.font, self.file)
            names = {ord(c): str(glyph.name) for c, glyph in inked_glyphs(self.font).items()}
        else:
            tables = self.tables()
            changing, names = set(vertical_rules(tables)), character_map(tables)
        return {c for c in characters if names.get(ord(c)) in changing}

    @property
    def family(self) -> str | None:
        if isinstance(self.font, ufoLib2.Font):
            return self.font.info.familyName
        names = self.tables().get("name")
        return names.getBestFamilyName() if names else None

    def digest(self) -> str:
        """A hash of everything that a build takes from this font."""
        font = self.font
        if isinstance(font, Font):
            choice = repr((font.face, font.instance)).encode()
            return hashlib.sha256(font.shaper.face.blob.data + choice).hexdigest()[:16]
        path = self.file
        whole = hashlib.sha256(with_includes(font.features.text, path).encode())
        if self.master:
            whole.update(repr((self.master.name, font.lib.get(SKIPPED_KEY))).encode())
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file():
                whole.update(file.read_bytes())
        return whole.hexdigest()[:16]
