"""The outlines and verdicts that a model has given, so that a rebuild works only on new ones."""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from attrs import Factory, define, evolve

from glyphforge.apps.fonts.completion.choosing import is_full_width
from glyphforge.apps.fonts.completion.composing import PartsBuilder, drawings_digest
from glyphforge.apps.fonts.completion.drawings import Drawings
from glyphforge.apps.fonts.completion.inking import GlyphTracer
from glyphforge.apps.fonts.completion.learning import FontRun
from glyphforge.apps.fonts.completion.ledger import FOLDER, read_record, write_record
from glyphforge.apps.fonts.completion.rendering import drawn, frame_box, in_frame_of
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.parts.composer import Candidate, Origin
from glyphforge.apps.fonts.proof.contents import Offer
from glyphforge.apps.fonts.proof.looks import known_details, measure_looks
from glyphforge.apps.fonts.proof.paths import path_of
from glyphforge.apps.fonts.proof.ranking import Proof, ranked, readings
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.core.frames import Ink
from glyphforge.evaluation.strokes.faults import COMPARED_SIZE, measure_strokes
from glyphforge.reading.fonts.font import Font
from glyphforge.support.console import tracked
from glyphforge.support.errors import NotJudged
from glyphforge.text.punctuation import MARKS

_VERSION = 2  # Raise it when inking, tracing or proofing changes.


@define
class _Composed:
    drawings: str
    """The digest of the drawn glyphs that it was built from."""
    outline: str
    origin: Origin
    others: list[Offer] = Factory(list)
    """The runner-up, and the network's own outline."""


@define
class _Record:
    """A glyph is known by `_name` if it is this model's, and otherwise by `_shape_key`."""

    key: str
    outlines: dict[str, str] = Factory(dict)
    """The network's own. As JSON, since a rebuild reads few of them."""
    glyph_of: dict[str, str] = Factory(dict)
    """By `_shape_key`, since one glyph has another hash in each format."""
    strokes: dict[str, list[float]] = Factory(dict)
    looks: dict[str, list[float]] = Factory(dict)
    readings: dict[str, str] = Factory(dict)
    composed: dict[str, _Composed] = Factory(dict)


def _shape_key(character: str, shape: str) -> str:
    return f"{character}:{shape}"


class GlyphStore:
    """A finished model's work. The model is loaded only for what is not stored."""

    def __init__(self, run: FontRun, sources: Sources, drawings: Drawings) -> None:
        assert run.learned
        self.run, self.sources, self.learned = run, sources, run.learned
        self._drawings = drawings
        self.box = frame_box(in_frame_of(drawings.font, run.learned), drawings.square)
        key = " ".join([str(_VERSION), run.weights_digest, *(f"{n:.2f}" for n in self.box)])
        self._file: Path = run.folder.path / FOLDER / "glyphs.json"
        saved = read_record(self._file, _Record)
        self._record = saved if saved and saved.key == key else _Record(key)
        self._layouts: dict[str, Ink] = {}

    @cached_property
    def tracer(self) -> GlyphTracer:
        return GlyphTracer(self.run.model(self.sources), self.sources, self.learned, self.box)

    @cached_property
    def _builder(self) -> PartsBuilder:
        return PartsBuilder(self.tracer, self._drawings, self.run.held_out)

    @cached_property
    def _drawings_digest(self) -> str:
        return drawings_digest(self._drawings)

    def save(self) -> None:
        write_record(self._file, self._record)

    def has(self, character: str, *, parts: bool) -> bool:
        return character in (self._record.composed if parts else self._record.outlines)

    def _name(self, character: str, parts: bool) -> str:
        """A glyph from parts has a new name each time that it is built from other drawings."""
        composed = self._record.composed.get(character) if parts else None
        return f"{character}+{composed.drawings}" if composed else character

    def made(self, character: str, shape: str | None, parts: bool | None = None) -> bool:
        """Whether a font's glyph with this hash is the model's own.

        With `parts`, it must also be made in that way, and from the glyphs as they are drawn now.
        """
        name = self._record.glyph_of.get(_shape_key(character, shape or ""), "")
        if parts is None or not character.isalpha():
            return name.partition("+")[0] == character
        return name == (f"{character}+{self._drawings_digest}" if parts else character)

    def origin(self, character: str, shape: str) -> Origin | None:
        """What a font's glyph with this hash is made of, if it was built from parts."""
        composed = self._record.composed.get(character)
        name = self._record.glyph_of.get(_shape_key(character, shape))
        return composed.origin if composed and name == self._name(character, True) else None

    def outlines(self, characters: Sequence[str]) -> dict[str, Outline]:
        """As the network alone draws them."""
        stored = self._record.outlines
        if new := [character for character in characters if character not in stored]:
            outlines = map(_encoded, self.tracer.outlines(new, self._layouts))
            stored |= zip(tracked("Generating", new), outlines, strict=True)
            self.save()
        return {character: _outline(stored[character]) for character in characters}

    def composed(self, characters: Sequence[str], *, renew: bool = False) -> dict[str, Outline]:
        """From parts. With `renew`, those that are older than the drawn glyphs are redone."""
        stored = self._record.composed
        new = [
            c
            for c in characters
            if c not in stored or (renew and stored[c].drawings != self._drawings_digest)
        ]
        if new:
            made = self._builder.candidates(new, self._layouts)
            for c, (best, *others) in zip(tracked("Generating", new), made, strict=True):
                stored[c] = _Composed(
                    self._drawings_digest,
                    _encoded(best.outline),
                    best.origin,
                    _offers(best, others),
                )
            self.save()
        return {character: _outline(stored[character].outline) for character in characters}

    def offers(self, character: str, shape: str | None) -> list[Offer]:
        """The stored candidates, best first, but for the font's glyph with this hash."""
        composed, own = self._record.composed.get(character), self._record.outlines.get(character)
        if composed and shape and self.origin(character, shape):
            return composed.others
        is_networks = self.made(character, shape, parts=False)
        if composed:
            best = Offer(path_of(_outline(composed.outline).draw), composed.origin)
            return [best, *(composed.others[:-1] if is_networks else composed.others)]
        return [Offer(path_of(_outline(own).draw), Origin())] if own and not is_networks else []

    def note_shapes(
        self, built: Mapping[str, str], written: Mapping[str, bool], origins: Mapping[str, str]
    ) -> None:
        """Learn a new font's hashes, of outlines `written` and of glyphs that had `origins`.

        `written` says of each whether it is from parts.
        """
        glyph_of = self._record.glyph_of
        glyph_of |= {
            _shape_key(c, built[c]): self._name(c, parts)
            for c, parts in written.items()
            if c in built
        }
        for character, shape in built.items():
            origin = _shape_key(character, origins.get(character, shape))
            glyph_of.setdefault(_shape_key(character, shape), glyph_of.get(origin, origin))

    def proofread(
        self,
        font: Font,
        shapes: Mapping[str, str],
        origins: Mapping[str, Origin],
        approved: Collection[str],
    ) -> Proof:
        """Verdicts on the generated glyphs of a font, whose `shapes` were noted."""
        record, font = self._record, in_frame_of(font, self.learned)
        glyphs = {c: record.glyph_of[_shape_key(c, shape)] for c, shape in shapes.items()}
        open_to_doubt = (c for c in glyphs if c not in approved and c not in MARKS)
        judged = [c for c in open_to_doubt if self.sources.find(c) and not font.lacks(c)]
        if new := [c for c in judged if glyphs[c] not in record.strokes]:
            if unseen := [c for c in new if c not in self._layouts]:
                unseen = sorted(set(unseen) - self.tracer.without_code(unseen).keys())
                self._layouts |= zip(unseen, self.tracer.layouts(unseen), strict=True)
            new = [c for c in new if c in self._layouts]
            measures = measure_strokes(
                [self._layouts[c] for c in new], drawn(font, new, COMPARED_SIZE)
            )
            record.strokes |= zip((glyphs[c] for c in new), measures.tolist(), strict=True)
        if new := [c for c in judged if glyphs[c] not in record.looks]:
            own = [
                c for c in self.learned.letters if is_full_width(c) and not self.learned.lacks(c)
            ]
            known = known_details(partial(drawn, self.learned), own)
            rows = measure_looks(partial(drawn, font), new, known)
            record.looks |= zip((glyphs[c] for c in new), rows, strict=True)
        notes = []
        try:
            if new := [c for c in judged if glyphs[c] not in record.readings]:
                sources, built = (
                    self.sources.drawn(new, COMPARED_SIZE),
                    drawn(font, new, COMPARED_SIZE),
                )
                record.readings |= {glyphs[c]: r for c, r in readings(new, sources, built).items()}
        except NotJudged as reason:
            notes.append(f"Glyphs that read as another character were not looked for: {reason}.")
        strokes = {c: record.strokes[g] for c, g in glyphs.items() if g in record.strokes}
        looks = {c: record.looks[g] for c, g in glyphs.items() if g in record.looks}
        read = {c: record.readings[g] for c, g in glyphs.items() if g in record.readings}
        return evolve(ranked(list(glyphs), strokes, looks, read, origins), notes=notes)


def _offers(best: Candidate, others: Sequence[Candidate]) -> list[Offer]:
    different = {each.outline: each for each in others if each.outline != best.outline}
    return [Offer(path_of(o.draw), each.origin) for o, each in different.items() if o.contours]


def _encoded(outline: Outline) -> str:
    return json.dumps([outline.quadratic, *outline.contours], separators=(",", ":"))


def _outline(text: str) -> Outline:
    quadratic, *contours = json.loads(text)
    return Outline(
        tuple(tuple(tuple(map(tuple, segment)) for segment in contour) for contour in contours),
        quadratic,
    )
