"""The file that a proof sheet saves: what the designer approved, picked and rejected."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

import cattrs
from attrs import Factory, field, frozen

from glyphforge.apps.fonts.proof.paths import is_path
from glyphforge.reading.fonts.font import Font
from glyphforge.support.errors import GlyphforgeError

FORMAT = "glyphforge-review-1"
_LANDMARKS = 48
_SAME_BOUNDS = 4  # thousandths of an em
_LEAST_SHARE_ALIKE = 0.25


@frozen
class Approved:
    """An outline, and its hash in each font format that it has been built into."""

    path: str = field()
    shapes: tuple[str, ...] = ()

    @path.validator
    def _check(self, _: object, path: str) -> None:
        if not is_path(path):
            raise ValueError("not an outline")


@frozen(kw_only=True)
class Review:
    """It changes the verdicts on the characters that it names, and leaves the others as they are.

    It holds the approved outlines, so it means the same after the font has been built again.
    """

    font: str
    units_per_em: int = field()
    landmarks: dict[str, list[int]]
    """The bounds of some drawn glyphs, by which to know the font again."""
    approved: dict[str, Approved] = Factory(dict)
    rejected: str = ""
    cleared: str = ""
    """The characters whose approval or rejection is taken back."""

    @units_per_em.validator
    def _check(self, _: object, units: int) -> None:
        if units < 1 or any(len(each) != 1 for each in (*self.landmarks, *self.approved)):
            raise ValueError("not a font's")

    def rejections_after(self, before: Collection[str]) -> set[str]:
        return {*before, *self.rejected}.difference(self.cleared, self.approved)

    def require_made_for(self, drawn: Font) -> None:
        """Another weight's outlines must not find their way into this font."""
        alike = [
            all(abs(a - b) <= _SAME_BOUNDS for a, b in zip(bounds, _bounds(drawn, c), strict=False))
            for c, bounds in self.landmarks.items()
            if not drawn.lacks(c)
        ]
        if self.approved and sum(alike) < max(_LEAST_SHARE_ALIKE * len(alike), 1):
            raise GlyphforgeError(
                f"This review is of {self.font}, whose drawn glyphs differ from the input's, so "
                "its approved glyphs do not belong in this font. Give the review that was saved "
                "from this font's proof sheet."
            )


def _bounds(font: Font, character: str) -> list[int]:
    extents = font.shaper.get_glyph_extents(font.shaper.get_nominal_glyph(ord(character)))
    return [round(1000 * each / font.units_per_em) for each in extents]


def blank_review(name: str, drawn: Font, characters: Sequence[str]) -> dict[str, object]:
    """What a sheet adds its marks to."""
    some = characters[:: len(characters) // _LANDMARKS + 1]
    landmarks = {character: _bounds(drawn, character) for character in some}
    review = Review(font=name, units_per_em=drawn.units_per_em, landmarks=landmarks)
    return {"format": FORMAT, **cattrs.unstructure(review)}


def is_review(text: str) -> bool:
    """A plain list of characters is not. A review that was cut short is, lest it pass as one."""
    return "glyphforge-review" in text or text.lstrip().startswith('{\n "')


def parse_review(text: str, file: str | Path) -> Review:
    try:
        fields = json.loads(text)
        if fields["format"] != FORMAT:
            raise GlyphforgeError(f"{file} needs a newer glyphforge.")
        return cattrs.structure(fields, Review)
    except (ValueError, TypeError, KeyError, cattrs.BaseValidationError) as error:
        raise GlyphforgeError(
            f"{file} is a damaged review. Open the proof sheet, which still has your marks, "
            "and save it again."
        ) from error
