"""Carrying out a plan: training if that is due, then writing the font."""

from collections.abc import Collection, Sequence
from pathlib import Path

from attrs import evolve

from glyphforge.apps.fonts.completion import deciding
from glyphforge.apps.fonts.completion.approving import save_approvals
from glyphforge.apps.fonts.completion.choosing import canonical
from glyphforge.apps.fonts.completion.deciding import listed
from glyphforge.apps.fonts.completion.drawings import Drawings, open_drawings
from glyphforge.apps.fonts.completion.ledger import keep_copy
from glyphforge.apps.fonts.completion.planning import BuildPlan
from glyphforge.apps.fonts.completion.proofing import proofread, shown_font
from glyphforge.apps.fonts.completion.rendering import frame_box, outline_of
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


class FontBuild(BuildPlan):
    def train_if_due(self) -> None:
        to_make = self.due()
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
        drawings, parts = self._try_build(to_make), bool(self.decisions.parts)
        self.run = self.run.train(drawings, self.sources.main, self.region, parts)
        self.store = self.open_store()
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
            # A vertical form is made from its drawn mark at every build, and seldom changes.
            "to generate": set(to_make) - (self.of_output.keys() & MARKS),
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
            self.trial_build(stand_ins, standing, self.decisions).run(trial), self.project.scratch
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
        outlines = self._outlines(self.due())
        blank = [c for c, outline in outlines.items() if not outline.contours]
        self.missed |= dict.fromkeys(blank, "the model left it blank")
        restored = self.approvals.outlines(c for c in self.approved if not self.stands(c))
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
