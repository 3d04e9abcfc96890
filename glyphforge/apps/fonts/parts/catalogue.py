"""The parts of many source glyphs, searchable by likeness."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from glyphforge.apps.fonts.parts.framing import framed
from glyphforge.apps.fonts.parts.junctions import Dissection
from glyphforge.apps.fonts.parts.likeness import describe
from glyphforge.apps.fonts.parts.shape import Floats, Indices, Shape
from glyphforge.apps.fonts.parts.splitting import parts_of
from glyphforge.reading.fonts.font import Font
from glyphforge.support.cores import on_all_cores

_LEAST_COSINE = 0.977
_FAMILY_COSINE, _FAMILY_STRETCH = 0.98, np.log(1.8)
_MOST_STRETCH = np.log(1.6)
_FEWEST_SAMPLES, _MOST_JOINS = 6, 4
_QUICKER = 6  # times as quick as making a glyph


@frozen(eq=False)
class Analysis:
    """A source glyph and its parts."""

    glyph: Dissection
    parts: list[int]
    descriptions: NDArray[np.float32]
    sizes: Floats

    @classmethod
    def of(cls, shape: Shape, most_joins: int = _MOST_JOINS) -> "Analysis":
        """Leaves out the parts that are joined to the rest in more than `most_joins` places."""
        glyph = Dissection.of(shape)
        parts = np.array(parts_of(glyph))
        sides = np.array([glyph.sides(cut) for cut in glyph.cuts if cut.is_join], np.intp)
        one, other = parts[:, None] >> sides.reshape(-1, 2).T[:, None] & 1
        parts = parts[(one != other).sum(axis=1) <= most_joins]
        inside = parts[:, None] >> glyph.pieces & 1 == 1
        kept = inside.sum(axis=1) >= np.minimum(_FEWEST_SAMPLES, len(glyph.edge))
        return cls(glyph, parts[kept].tolist(), *describe(glyph.edge, inside[kept]))


def analysed(
    source: Font, characters: Sequence[str], most_joins: int = _MOST_JOINS
) -> Iterator[Analysis]:
    shapes = (framed(source, character) for character in characters)
    return on_all_cores(
        partial(Analysis.of, most_joins=most_joins), shapes, len(characters) // _QUICKER
    )


@frozen
class Match:
    character: str
    part: int
    entry: int
    distance: float
    """0 for the same shape at the same size, and about 1 for the least alike that is kept."""


class Catalogue:
    def __init__(self, analyses: Mapping[str, Analysis]) -> None:
        self.glyphs = {character: each.glyph for character, each in analyses.items()}
        self.entries = [(c, part) for c, each in analyses.items() for part in each.parts]
        self._is_whole = np.array([part == self.glyphs[c].whole for c, part in self.entries])
        self._descriptions = np.concatenate([each.descriptions for each in analyses.values()])
        self._sizes = np.concatenate([each.sizes for each in analyses.values()])

    def nearest(
        self,
        analysis: Analysis,
        count: int,
        least_cosine: float = _LEAST_COSINE,
        most_stretch: float = _MOST_STRETCH,
    ) -> Iterator[tuple[int, Indices, Floats]]:
        """For each part, up to `count` entries that look like it, nearest first, with distances."""
        cosines = analysis.descriptions @ self._descriptions.T
        for part, row, size in zip(analysis.parts, cosines, analysis.sizes, strict=True):
            found = np.flatnonzero(row > least_cosine)
            stretch = np.abs(self._sizes[found] - size)
            fits = stretch.max(axis=1) < most_stretch
            if part == analysis.glyph.whole:  # Two characters are two, however alike: 日 and 曰.
                fits &= ~self._is_whole[found]
            found = found[fits]
            distances = (1 - row[found]) / (1 - _LEAST_COSINE) + stretch[fits].sum(axis=1)
            order = np.argsort(distances, kind="stable")[:count]
            yield part, found[order], distances[order]

    def matches(self, analysis: Analysis, count: int, without: str) -> dict[int, list[Match]]:
        """The parts that have a match in another glyph than `without`."""
        found: dict[int, list[Match]] = {}
        for part, entries, distances in self.nearest(analysis, count):
            for entry, distance in zip(entries.tolist(), distances.tolist(), strict=True):
                character, own = self.entries[entry]
                if character != without:
                    found.setdefault(part, []).append(Match(character, own, entry, distance))
        return found

    def family(self, entry: int) -> str:
        """A name for the entries that look like this one: the first one's character and part."""
        for _ in range(2):  # Two steps bring the members of a family to the same one.
            alike = self._descriptions[: entry + 1] @ self._descriptions[entry] > _FAMILY_COSINE
            found = np.flatnonzero(alike)
            stretch = np.abs(self._sizes[found] - self._sizes[entry]).max(axis=1)
            entry = found[stretch < _FAMILY_STRETCH][0]
        return "{}:{:x}".format(*self.entries[entry])
