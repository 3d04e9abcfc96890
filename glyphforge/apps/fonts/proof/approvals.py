"""The glyphs that the designer approved, which no later build changes."""

from collections.abc import Collection, Iterable, Mapping

from attrs import Factory, define, evolve

from glyphforge.apps.fonts.files.memory import Decisions
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.apps.fonts.files.ufo_files import units_per_em
from glyphforge.apps.fonts.proof.paths import outline_from, path_of, paths_in
from glyphforge.apps.fonts.proof.review import Approved, Review
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.reading.fonts.font import Font


@define
class Approvals:
    """A run keeps the outlines. A font has them as glyphs, so it only lists their characters."""

    units_per_em: int
    glyphs: dict[str, Approved] = Factory(dict)
    released: str = ""
    """The characters whose approval was taken back, which an older font must not renew."""

    def _take(self, glyphs: Mapping[str, Approved], units: int, released: Iterable[str]) -> None:
        scale, released = self.units_per_em / units, set(released)
        self.glyphs = {c: glyph for c, glyph in self.glyphs.items() if c not in released}
        for character, glyph in glyphs.items():
            if scale != 1:
                glyph = Approved(path_of(outline_from(glyph.path, scale).draw))
            if (known := self.glyphs.get(character)) and set(glyph.shapes) & set(known.shapes):
                glyph = evolve(known, shapes=tuple(dict.fromkeys(known.shapes + glyph.shapes)))
            self.glyphs[character] = glyph
        self.released = "".join(sorted(released.union(self.released) - self.glyphs.keys()))

    @classmethod
    def gathered(
        cls, units: int, fonts: Iterable[Survey | None], of_run: "Approvals | None"
    ) -> "Approvals":
        """Those of some fonts and of their run. A later font overrules an earlier, the run all."""
        approvals, known = cls(units), of_run.glyphs if of_run else {}
        for survey in fonts:
            if survey and survey.memory and (decisions := survey.memory.decisions):
                font, shapes, path = survey.font, survey.generated, paths_in(survey.font)
                unknown = (c for c in decisions.approved if c in shapes and c not in known)
                glyphs = {c: Approved(path(c), (shapes[c],)) for c in unknown}
                own_units = font.units_per_em if isinstance(font, Font) else units_per_em(font)
                approvals._take(glyphs, own_units, decisions.released)
        if of_run:
            approvals._take(of_run.glyphs, of_run.units_per_em, of_run.released)
        return approvals

    def follow(self, review: Review | None, rejected: Collection[str]) -> None:
        if review:
            self._take(
                review.approved, review.units_per_em, self.glyphs.keys() & set(review.cleared)
            )
        self._take({}, self.units_per_em, self.glyphs.keys() & set(rejected))

    def recorded_in(self, decisions: Decisions) -> Decisions:
        return evolve(decisions, approved="".join(sorted(self.glyphs)), released=self.released)

    def holds(self, character: str, shapes: Collection[str]) -> bool:
        """Whether the glyphs with these hashes are all the approved one."""
        return set(shapes) <= set(self.glyphs[character].shapes)

    def outlines(self, characters: Iterable[str]) -> dict[str, Outline]:
        return {c: outline_from(self.glyphs[c].path) for c in characters if c in self.glyphs}

    def first_shapes(self) -> dict[str, str]:
        """The hash that each glyph had when it was approved, or else when it was first built."""
        return {character: g.shapes[0] for character, g in self.glyphs.items() if g.shapes}

    def note_shapes(self, built: Mapping[str, str]) -> None:
        for character in self.glyphs.keys() & built.keys():
            glyph, shape = self.glyphs[character], built[character]
            if shape not in glyph.shapes:
                self.glyphs[character] = evolve(glyph, shapes=(*glyph.shapes, shape))
