"""The outlines and verdicts that a model has given, so that a rebuild works only on new ones."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from attrs import Factory, define

from glyphforge.apps.fonts.completion.drawings import Drawings
from glyphforge.apps.fonts.completion.inking import GlyphTracer
from glyphforge.apps.fonts.completion.learning import FontRun
from glyphforge.apps.fonts.completion.ledger import FOLDER, read_record, write_record
from glyphforge.apps.fonts.completion.proofing import Proof, ranked, readings
from glyphforge.apps.fonts.completion.rendering import drawn, frame_box, in_frame_of
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.core.frames import Ink
from glyphforge.evaluation.strokes.faults import COMPARED_SIZE, measure_strokes
from glyphforge.reading.fonts.font import Font
from glyphforge.support.errors import NotJudged

_VERSION = 1  # Raise it when inking, tracing or proofing changes.


@define
class _Record:
    """A glyph is known by its character if it is this model's, and otherwise by `_shape_key`."""

    key: str
    outlines: dict[str, str] = Factory(dict)
    """As JSON, since a rebuild reads few of them."""
    glyph_of: dict[str, str] = Factory(dict)
    """By `_shape_key`, since one glyph has another hash in each format."""
    strokes: dict[str, list[float]] = Factory(dict)
    readings: dict[str, str] = Factory(dict)


def _shape_key(character: str, shape: str) -> str:
    return f"{character}:{shape}"


class GlyphStore:
    """A finished model's work. The model is loaded only for what is not stored."""

    def __init__(self, run: FontRun, sources: Sources, drawings: Drawings) -> None:
        assert run.learned
        self.run, self.sources, self.learned = run, sources, run.learned
        self.box = frame_box(in_frame_of(drawings.font, run.learned), drawings.square)
        key = " ".join([str(_VERSION), run.weights_digest, *(f"{n:.2f}" for n in self.box)])
        self._file: Path = run.folder.path / FOLDER / "glyphs.json"
        saved = read_record(self._file, _Record)
        self._record = saved if saved and saved.key == key else _Record(key)
        self._layouts: dict[str, Ink] = {}

    @cached_property
    def tracer(self) -> GlyphTracer:
        return GlyphTracer(self.run.model(self.sources), self.sources, self.learned, self.box)

    def save(self) -> None:
        write_record(self._file, self._record)

    def has(self, character: str) -> bool:
        return character in self._record.outlines

    def made(self, character: str, shape: str | None) -> bool:
        """Whether a font's glyph with this hash is the model's own."""
        return self._record.glyph_of.get(_shape_key(character, shape or "")) == character

    def outlines(self, characters: Sequence[str]) -> dict[str, Outline]:
        stored = self._record.outlines
        if new := [character for character in characters if character not in stored]:
            for character, inked in self.tracer.ink(new).items():
                stored[character] = json.dumps(inked.outline.contours, separators=(",", ":"))
                self._layouts[character] = inked.layout
            self.save()
        return {character: _outline(stored[character]) for character in characters}

    def note_shapes(
        self, built: Mapping[str, str], written: Iterable[str], origins: Mapping[str, str]
    ) -> None:
        """Learn a new font's hashes, of outlines `written` and of glyphs that had `origins`."""
        glyph_of = self._record.glyph_of
        glyph_of |= {_shape_key(c, built[c]): c for c in written if c in built}
        for character, shape in built.items():
            origin = _shape_key(character, origins.get(character, shape))
            glyph_of.setdefault(_shape_key(character, shape), glyph_of.get(origin, origin))

    def proofread(self, font: Font, shapes: Mapping[str, str]) -> Proof:
        """Verdicts on the generated glyphs of a font, whose `shapes` were noted."""
        record, font = self._record, in_frame_of(font, self.learned)
        glyphs = {c: record.glyph_of[_shape_key(c, shape)] for c, shape in shapes.items()}
        judged = [c for c in glyphs if self.sources.find(c) and not font.lacks(c)]
        if new := [c for c in judged if glyphs[c] not in record.strokes]:
            if unseen := [c for c in new if c not in self._layouts]:
                unseen = sorted(set(unseen) - self.tracer.without_code(unseen).keys())
                self._layouts |= zip(unseen, self.tracer.layouts(unseen), strict=True)
            new = [c for c in new if c in self._layouts]
            measures = measure_strokes(
                [self._layouts[c] for c in new], drawn(font, new, COMPARED_SIZE)
            )
            record.strokes |= zip((glyphs[c] for c in new), measures.tolist(), strict=True)
        notes = []
        try:
            if new := [c for c in judged if glyphs[c] not in record.readings]:
                sources, built = (
                    self.sources.drawn(new, COMPARED_SIZE),
                    drawn(font, new, COMPARED_SIZE),
                )
                record.readings |= {glyphs[c]: r for c, r in readings(new, sources, built).items()}
        except NotJudged as reason:
            notes.append(
                f"Strokes and weight were checked, but misreading is not judged: {reason}."
            )
        strokes = {c: record.strokes[g] for c, g in glyphs.items() if g in record.strokes}
        read = {c: record.readings[g] for c, g in glyphs.items() if g in record.readings}
        proof = ranked(list(glyphs), strokes, read)
        return Proof(proof.verdicts, proof.notes + notes)


def _outline(text: str) -> Outline:
    contours = json.loads(text)
    return Outline(
        tuple(tuple(tuple(map(tuple, segment)) for segment in contour) for contour in contours)
    )
