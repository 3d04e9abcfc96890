"""What one call of `complete` keeps, leaves out and makes."""

from collections.abc import Collection
from pathlib import Path

from attrs import evolve

from glyphforge.apps.fonts.completion import deciding, first_format
from glyphforge.apps.fonts.completion.approving import approvals_for
from glyphforge.apps.fonts.completion.choosing import REGIONS, canonical, region_of
from glyphforge.apps.fonts.completion.deciding import Marks, listed
from glyphforge.apps.fonts.completion.extending import Extension, Request
from glyphforge.apps.fonts.completion.method import Method
from glyphforge.apps.fonts.completion.nearest_source import GENRES
from glyphforge.apps.fonts.completion.project import Project
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.completion.store import GlyphStore
from glyphforge.apps.fonts.files.build import Build
from glyphforge.apps.fonts.files.memory import UNKNOWN_SHAPE, Decisions
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.reading.fonts.font import Font
from glyphforge.support.errors import GlyphforgeError
from glyphforge.text.punctuation import MARKS


class BuildPlan:
    """The options, weighed against what the input, the earlier output and the run remember."""

    def __init__(
        self,
        project: Project,
        request: Request,
        source: str | Path | None,
        reject: Marks,
        family: str | None,
        parts: bool | None,
    ) -> None:
        self.project, self.run = project, project.run
        self.drawings, self.earlier = project.drawings, project.earlier
        self.given = given = self.drawings.base
        self.is_completed = bool(given and given.is_completed)
        asked, self.reject, self.family, self.parts = request.characters, reject, family, parts
        self.is_retrained = False
        # The generated glyphs of an input stand, unless they are asked for or training goes on.
        self.renewed = set(asked)
        first_output = first_format.is_first_format(self.earlier)
        for font in (given, self.earlier):
            if font and first_format.is_first_format(font):
                first_format.recover_decisions(font, given.family if given else None)

        last = deciding.remembered(given, self.earlier, project.ledger)
        known = last.region if last.region in REGIONS else None
        self.region = self.run.region or known or region_of(self.drawings.square, asked)
        self.store: GlyphStore | None = None
        self.unusable: GlyphforgeError | None = None
        try:
            self.sources = self.run.sources(source, self.region, self.drawings)
            self.store = self.open_store()
        except GlyphforgeError as error:
            if asked or source or not self.is_completed:
                raise
            # A font that is built as it stands needs no model.
            self.sources, self.unusable = Sources(Font(GENRES["sans"][self.region])), error
        self._recover_shapes(first_output)

        before = {*last.characters, *(self.earlier.generated if self.earlier else ())}
        self.extension = Extension(self.drawings, self.sources, self.region, request, before)
        self.asked = asked = self.extension.characters
        self.decisions = self._decide(last)
        self.approvals = approvals_for(project, reject, self.decisions)
        self.edited = self.earlier.edited if self.earlier else set()
        self.drawn = self.drawings.characters | self.edited
        self.left_out = {*(self.decisions.rejected or ""), *self.decisions.deleted} - self.drawn
        self.of_input = given.generated if given else {}
        self.of_output = self.earlier.generated if self.earlier else {}
        self.method = Method(parts, self.decisions, (given, self.earlier))
        named = [*asked, *self.decisions.characters, *self.of_input, *self.approvals.glyphs]
        self.wanted = [
            c for c in dict.fromkeys(named) if c not in self.drawn and c not in self.left_out
        ]
        self.approved = self.approvals.glyphs.keys() & self.wanted
        self.missed = {
            c: reason
            for c in self.wanted
            if not (c in self.of_input or c in self.of_output or c in MARKS or self._is_known(c))
            and (reason := self.sources.why_not(c))
        }

    def open_store(self) -> GlyphStore | None:
        return GlyphStore(self.run, self.sources, self.drawings) if self.run.has_model else None

    def _is_known(self, character: str) -> bool:
        """Whether its outline needs no source."""
        stored = self.store and self.method.is_stored(self.store, character)
        return (
            stored or character in self.approved or canonical(character) in self.drawings.characters
        )

    def _recover_shapes(self, first_output: bool) -> None:
        given, earlier, scratch = self.given, self.earlier, self.project.scratch
        for font in (given, earlier):
            if font and font.memory and self.store:
                first_format.recover_generated(font, self.store, scratch)
        if given and given.generated.keys() != self.drawings.generated:
            self.drawings = self.drawings.read_again()
        if not (earlier and earlier.memory and isinstance(earlier.font, Font)):
            return
        if first_output:
            trial = evolve(self.trial_build({}, (), Decisions()), earlier=None)
            now = trial.run(scratch / self.project.out.name).memory.input_shapes or {}
            first_format.recover_input_shapes(earlier, now, self.drawings, self.run.learned)
        elif (last := earlier.memory.decisions) and last.inherited and not self.is_completed:
            # Its input was a completed font, and the edits made there are not in this input.
            shapes = earlier.memory.input_shapes or {}
            shapes = {c: shape for c, shape in shapes.items() if c in self.drawings.characters}
            earlier.remember(evolve(earlier.memory, input_shapes=shapes))

    def _decide(self, last: Decisions) -> Decisions:
        decisions = deciding.with_options(last, self.asked, self.reject, None, self.parts)
        decisions = deciding.with_edits_of(self.earlier, decisions)
        characters, family = list(decisions.characters), self.family
        if self.earlier and not self.is_completed:
            characters += self.earlier.generated
        font = self.given.font if self.given else None
        is_collection = isinstance(font, Font) and len(font.face_names) > 1
        return evolve(
            decisions,
            characters=listed(characters),
            family=family or decisions.family or (None if self.given else self.project.out.stem),
            region=self.region,
            parts=decisions.parts is not False,
            face=font.face if isinstance(font, Font) and is_collection else None,
            instance=self.drawings.font.instance,
            master=self.given.master.name if self.given and self.given.master else None,
            vertical=decisions.vertical or self.extension.needs_vertical_rules,
        )

    def stands(self, character: str) -> bool:
        """Whether a generated glyph that a font already has stays, and is not made again."""
        shapes = [each[character] for each in (self.of_input, self.of_output) if character in each]
        if not shapes:
            return False
        if character in self.approved:
            return self.approvals.holds(character, shapes)
        if UNKNOWN_SHAPE in shapes or not (character in MARKS or self.sources.find(character)):
            return True
        if character in self.of_input and character not in self.renewed and self.parts is None:
            return True
        if character in MARKS:
            follows = self.decisions.vertical and self.extension.follows_a_drawn_mark(character)
            return not (follows or self.is_retrained)
        return all(self.store and self.store.made(character, shape, self.parts) for shape in shapes)

    def due(self) -> list[str]:
        """The characters to make in this build."""
        return [
            c for c in self.wanted if not (c in self.missed or c in self.approved or self.stands(c))
        ]

    def trial_build(
        self, glyphs: dict[str, Outline], keep: Collection[str], decisions: Decisions
    ) -> Build:
        """A build that leaves the surveys as they are, for a trial."""
        return Build(
            base=self.given and self.given.reopened(),
            out=self.project.out,
            earlier=self.earlier and self.earlier.reopened(),
            glyphs=glyphs,
            keep=keep,
            drawn=self.drawings.traced or {},
            family=decisions.family or (None if self.given else self.project.out.stem),
            decisions=decisions,
        )
