"""One call of `complete`: what to generate, whether to train, and the font that results."""

from collections.abc import Collection, Sequence
from pathlib import Path

from attrs import evolve

from glyphforge.apps.fonts.completion import deciding, first_format
from glyphforge.apps.fonts.completion.approving import approvals_for, save_approvals
from glyphforge.apps.fonts.completion.choosing import REGIONS, canonical, region_of
from glyphforge.apps.fonts.completion.deciding import Marks, listed
from glyphforge.apps.fonts.completion.drawings import Drawings, open_drawings
from glyphforge.apps.fonts.completion.extending import Extension, Request
from glyphforge.apps.fonts.completion.ledger import keep_copy
from glyphforge.apps.fonts.completion.method import Method
from glyphforge.apps.fonts.completion.nearest_source import GENRES
from glyphforge.apps.fonts.completion.project import Project
from glyphforge.apps.fonts.completion.proofing import proofread, shown_font
from glyphforge.apps.fonts.completion.rendering import frame_box, outline_of
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.completion.store import GlyphStore
from glyphforge.apps.fonts.files.build import Build, BuildReport
from glyphforge.apps.fonts.files.memory import UNKNOWN_SHAPE, Decisions
from glyphforge.apps.fonts.proof.command import NextCommand
from glyphforge.apps.fonts.proof.contents import Contents
from glyphforge.apps.fonts.proof.paths import glyph_path, path_of, paths_in
from glyphforge.apps.fonts.proof.review import blank_review
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.model.local_files import digest_of
from glyphforge.reading.fonts.font import Font
from glyphforge.support.console import by_reason, log, warn_skipped
from glyphforge.support.errors import GlyphforgeError, counted, some
from glyphforge.text.punctuation import MARKS

_STAND_IN = Outline(((((100, 0),), ((100, 100),), ((0, 0),)),))


class FontBuild:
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
            self.store = self._open_store()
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

    def _open_store(self) -> GlyphStore | None:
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
            trial = evolve(self._build({}, (), Decisions()), earlier=None)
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

    def _stands(self, character: str) -> bool:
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

    def _to_make(self) -> list[str]:
        return [
            c
            for c in self.wanted
            if not (c in self.missed or c in self.approved or self._stands(c))
        ]

    def _build(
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

    def train_if_due(self) -> None:
        to_make = self._to_make()
        if not (to_make or self.approved or self.run.header or self.earlier or self.is_completed):
            reasons = by_reason(self.missed).items()
            raise GlyphforgeError(
                "There is nothing to generate, so nothing was trained or written."
                + (
                    "".join(f" {some(each)}: {why}." for why, each in reasons)
                    or " Ask for more characters with --charset, --text or --text-file."
                )
            )
        self._report_coverage(to_make)
        as_it_stands = self.is_completed or not self.run.header
        if as_it_stands and not (set(to_make) - MARKS or self.run.is_asked_to_change):
            return
        if self.unusable:
            raise self.unusable
        if not self.run.is_due:
            log.info("Using the model in %s, without training again.", self.run.folder.path)
            return
        before = self.store and self.run.weights_digest
        self.run = self.run.train(self._try_build(to_make), self.sources.main, self.region)
        self.store = self._open_store()
        if before and before != self.run.weights_digest:
            self.renewed.update(self.wanted)
        if before != self.run.weights_digest:
            self.is_retrained = True
            self.method.before_parts.clear()

    def _report_coverage(self, to_make: Sequence[str]) -> None:
        characters = {*self.decisions.characters, *self.wanted}
        kinds = {
            "drawn": characters & self.drawn,
            "approved": self.approved,
            "rejected": characters & self.left_out,
            "not possible": self.missed,
            "to generate": to_make,
        }
        counts = ", ".join(f"{len(each):,} {kind}" for kind, each in kinds.items() if each)
        log.info("%s: %s.", counted(len(characters), "character"), counts or "all generated before")
        found = {c: self.sources.find(c) for c in to_make}
        for font in self.sources.relatives:
            if borrowed := [c for c, at in found.items() if at and at[0] is font]:
                log.info("The source font lacks %s, so %s supplies them.", some(borrowed), font)
        self.extension.warn_of_chinese_forms(to_make)
        if self.run.is_due:
            warn_skipped("Cannot be generated", self.missed)

    def _try_build(self, to_make: Sequence[str]) -> Drawings:
        """Fail now on whatever would fail after training. Gives the glyphs to learn from."""
        scratch = self.project.scratch / "trial"
        trial = scratch / self.project.out.name
        standing = set(self.wanted) - {*to_make, *self.missed}
        stand_ins = dict.fromkeys(to_make, _STAND_IN)
        shown_font(
            self._build(stand_ins, standing, self.decisions).run(trial), self.project.scratch
        )
        return open_drawings(trial, scratch) if self.edited else self.drawings

    def _outlines(self, characters: Sequence[str]) -> dict[str, Outline]:
        """A compatibility ideograph is a copy of the unified one, if the designer drew that."""
        font = self.drawings.font
        copies = {
            c: outline_of(font, canonical(c)) for c in characters if not font.lacks(canonical(c))
        }
        copies |= {c: self.extension.marks.outline(c) for c in characters if c in MARKS}
        if not (rest := [c for c in characters if c not in copies]):
            return copies
        assert self.store
        if new := [c for c in rest if not self.method.is_stored(self.store, c)]:
            self.missed |= self.store.tracer.without_code(new)
        self.missed |= {c: why for c in new if (why := self.sources.why_not(c))}
        return self.method.outlines(self.store, [c for c in rest if c not in self.missed]) | copies

    def write(self, command: NextCommand, text: str | None) -> Contents:
        out, ledger, run = self.project.out, self.project.ledger, self.run.folder.path
        if self.store:
            self.run.report_changes(self.drawings)
        outlines = self._outlines(self._to_make())
        blank = [c for c, outline in outlines.items() if not outline.contours]
        self.missed |= dict.fromkeys(blank, "the model left it blank")
        restored = self.approvals.outlines(c for c in self.approved if not self._stands(c))
        keep = set(self.wanted) - {*outlines, *restored, *self.missed}
        characters = listed({*self.decisions.characters, *self.approved} - self.missed.keys())
        decisions = self.approvals.recorded_in(evolve(self.decisions, characters=characters))
        build = Build(
            base=self.given,
            out=out,
            earlier=self.earlier,
            glyphs=outlines | restored,
            keep=keep,
            drawn=self.drawings.traced or {},
            family=decisions.family,
            decisions=decisions,
        )
        notes, was = self._notes(keep), self._before()
        touched = self.earlier is not None and out.is_file() and not ledger.is_untouched(out)
        if touched and not build.updates_in_place():
            touched, copy = False, keep_copy(out, run).relative_to(run.parent)
            if self.edited or out.suffix.lower() in ledger.untouched:
                edits = ", with the glyphs that you edited in it" if self.edited else ""
                notes.append(
                    f"{out.name} is built anew from the input{edits}. Any other change that you "
                    f"made there, such as kerning, is in {copy.as_posix()}."
                )
            else:  # Nothing shows that it was changed, or that it was not.
                log.info("A copy of the earlier %s is kept as %s.", out.name, copy.as_posix())
        log.info("Building %s.", out)
        self._record(decisions)  # First, so that a kill cannot leave the run behind the font.
        report = build.run()

        ledger.fonts[out.suffix.lower()] = report.memory
        ledger.untouched[out.suffix.lower()] = "" if touched or out.is_dir() else digest_of(out)
        self.approvals.note_shapes(report.memory.generated)
        self._save_records()
        copied = {c for c in outlines if c in MARKS or canonical(c) in self.drawings.characters}
        if self.store:
            written = {c: self.method.from_parts(c) for c in outlines.keys() - copied}
            before = self.of_output | self.of_input | self.approvals.first_shapes()
            self.store.note_shapes(report.memory.generated, written, before)
        return self._contents(report, notes + report.notes, was, command, text)

    def _record(self, decisions: Decisions) -> None:
        ledger = self.project.ledger
        if not self.is_completed:
            ledger.decisions = decisions
        else:
            ledger.derived = decisions
            if ledger.decisions:
                asked = set(self.asked) - self.missed.keys()
                ledger.decisions = deciding.with_options(
                    evolve(
                        ledger.decisions, vertical=ledger.decisions.vertical or decisions.vertical
                    ),
                    asked,
                    self.reject,
                    self.family,
                    self.parts,
                )
        self._save_records()

    def _save_records(self) -> None:
        if self.run.header:
            self.project.ledger.save(self.run.folder.path)
            save_approvals(self.approvals, self.run.folder.path)

    def _before(self) -> tuple[dict[str, str], str | None] | None:
        """The generated shapes and the name that the output was last built with."""
        if not (self.earlier and self.earlier.memory):
            return None
        return self.earlier.memory.generated | self.of_output, self.earlier.family

    def _notes(self, keep: Collection[str]) -> list[str]:
        name, notes = self.project.out.name, []
        if self.edited:
            notes.append(f"Your own edits in {name} were kept: {some(sorted(self.edited))}")
        if own := self.drawn.intersection(self.decisions.rejected or ""):
            notes.append(f"These are on the reject list, but you drew them: {some(sorted(own))}")
        shapes = self.of_output | self.of_input
        if doubted := [c for c in set(keep) - self.approved if shapes.get(c) == UNKNOWN_SHAPE]:
            notes.append(
                "These were not generated again, as only the model that made them could tell "
                f"whether you have edited them: {some(sorted(doubted))}. Reject them in one build "
                "and take them off the list in the next to have them made anew."
            )
        return notes

    def _contents(
        self,
        report: BuildReport,
        notes: list[str],
        was: tuple[dict[str, str], str | None] | None,
        command: NextCommand,
        text: str | None,
    ) -> Contents:
        shapes, store, out = report.memory.generated, self.store, self.project.out
        drawn, changes = self.drawn.union(report.kept), []
        if was:
            changes = deciding.changes(was[0], shapes, drawn)
            if report.memory.family != was[1]:
                changes.append(f"The family name is now {report.memory.family}.")
            changes = changes or ["No generated glyph changed."]
        shown, rejected = Font(shown_font(report, self.project.scratch)), sorted(self.left_out)
        approved = {c: self.approvals.glyphs[c] for c in self.approved if c in shapes}
        proofed, held_out = proofread(shown, shapes, store, approved, rejected), self._held_out()
        if store:
            store.save()
        return Contents(
            name=out.name,
            font=(out if out.is_file() else Path(shown.path)).read_bytes(),
            units_per_em=shown.units_per_em,
            box=store.box if store else frame_box(self.drawings.font, self.drawings.square),
            path=paths_in(shown if isinstance(report.font, bytes) else report.font),
            source=self.sources.find,
            drawn={c for c in drawn if shown.shaper.get_nominal_glyph(ord(c))},
            verdicts=proofed.proof.verdicts,
            shapes=shapes,
            origins=proofed.origins,
            offers=proofed.offers,
            approved=approved.keys(),
            rejected=rejected,
            held_out=held_out,
            missed=self.missed,
            notes=notes + proofed.proof.notes,
            remarks=proofed.proof.remarks,
            changes=changes,
            review=blank_review(out.name, self.drawings.font, self.drawings.square),
            command=command,
            text=text,
        )

    def _held_out(self) -> list[tuple[str, str]]:
        """The real and the generated outline of each glyph that training never saw."""
        if not self.store:
            return []
        font = self.drawings.font
        both = [c for c in self.run.held_out if not (font.lacks(c) or self.sources.main.lacks(c))]
        made = self.method.outlines(self.store, both)
        return [(glyph_path(font, c), path_of(outline.draw)) for c, outline in made.items()]
