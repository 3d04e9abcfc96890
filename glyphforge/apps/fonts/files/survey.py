"""Which glyphs of a font file are generated, edited or deleted, by comparing it with its memory."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import ufoLib2
from fontTools.ttLib import TTFont

from glyphforge.apps.fonts.files.coverage import is_invisible
from glyphforge.apps.fonts.files.memory import UNKNOWN_SHAPE, Memory, read_memory
from glyphforge.apps.fonts.files.mending import read_tables
from glyphforge.apps.fonts.files.provenance import (
    GENERATED_KEY,
    is_generated,
    mark_generated,
    outline_hash,
    outline_hashes,
)
from glyphforge.apps.fonts.files.ufo_features import with_includes
from glyphforge.apps.fonts.files.ufo_files import inked_glyphs, is_ufo, open_ufo
from glyphforge.apps.fonts.files.ufo_merge import hand_made_characters
from glyphforge.reading.fonts.font import Font
from glyphforge.support.errors import GlyphforgeError


class Survey:
    """A TTF, OTF, TTC face, WOFF2 or UFO, opened."""

    def __init__(
        self, path: str | Path, face: int | None = None, instance: str | None = None
    ) -> None:
        self.path = path
        self.font: Font | ufoLib2.Font
        if is_ufo(path):
            self.font = open_ufo(Path(path))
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

    def reopened(self) -> "Survey":
        """Another survey of the same font, for a build that would use this one up."""
        if isinstance(self.font, Font):
            return self
        again = Survey(self.path)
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
            glyphs = inked_glyphs(self.font).items()
            return {c: glyph.lib[GENERATED_KEY] for c, glyph in glyphs if is_generated(glyph)}
        recorded = self.memory.generated if self.memory else {}
        return {
            c: shape
            for c, shape in recorded.items()
            if c in self.characters and shape in (UNKNOWN_SHAPE, self.shapes[c])
        }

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
            return hand_made_characters(self.font) & self.characters
        given, generated = self.memory.input_shapes or {}, self.generated
        return {c for c, shape in self.shapes.items() if shape != given.get(c)} - generated.keys()

    @property
    def deleted(self) -> set[str]:
        """The characters, generated or edited, that the designer has since removed or emptied."""
        built: Iterable[str] = (*self.memory.generated, *self.memory.edited) if self.memory else ()
        return set(built) - self.characters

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
        path = Path(self.path)
        whole = hashlib.sha256(with_includes(font.features.text, path).encode())
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file():
                whole.update(file.read_bytes())
        return whole.hexdigest()[:16]
