"""Which glyphs to draw, so that most others can be built whole from their parts."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from scipy import sparse

from glyphforge.apps.fonts.parts.catalogue import Catalogue, analysed
from glyphforge.apps.fonts.parts.shape import Indices
from glyphforge.reading.fonts.font import Font
from glyphforge.support.console import tracked

_SURE_COSINE = 0.988  # Nearly all parts this alike pass the full comparison.
_SURE_STRETCH = np.log(1.42)
_MOST_GIVERS = 120
_MOST_CHOICES = 7000
_MOST_JOINS = 1
_FAILING = 0.3  # the chance that a drawn glyph does not come apart where the source does
_NEARLY_WHOLE = 25.0  # samples


def _covers(left: int, parts: Collection[int]) -> bool:
    first = left & -left
    return not left or any(
        _covers(left ^ part, parts) for part in parts if part & first and not part & ~left
    )


def _gifts(
    source: Font, givers: Sequence[str], takers: Sequence[str]
) -> tuple[list[Indices], list[tuple[int, int]], sparse.csr_array]:
    """The takers' piece sizes, their parts as (taker, part), and which giver has which part."""
    found = analysed(source, givers, most_joins=_MOST_JOINS)
    analyses = dict(zip(tracked("Finding parts", givers), found, strict=True))
    catalogue = Catalogue(analyses)
    owners = np.repeat(np.arange(len(givers)), [len(each.parts) for each in analyses.values()])
    rest = [character for character in takers if character not in analyses]
    others = analysed(source, rest, most_joins=_MOST_JOINS)
    sizes, parts, having = [], [], []
    for taker, character in enumerate(tracked("Matching parts", takers)):
        analysis = analyses.get(character) or next(others)
        sizes.append(analysis.glyph.sizes)
        for part, entries, _ in catalogue.nearest(
            analysis, _MOST_GIVERS, _SURE_COSINE, _SURE_STRETCH
        ):
            parts.append((taker, part))
            having.append(np.unique(owners[entries]))
    return sizes, parts, _rows(having, len(givers)).T.tocsr()


def _rows(columns: Sequence[Sequence[int] | np.ndarray], width: int) -> sparse.csr_array:
    """A matrix with ones in these columns of each row."""
    starts = np.cumsum([0, *map(len, columns)])
    ones = np.ones(starts[-1], np.float32)
    return sparse.csr_array((ones, np.concatenate(columns), starts), (len(columns), width))


def plan(source: Font, drawn: Sequence[str], missing: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Missing characters in the order to draw them, greedily.

    With it comes the number of those still missing that can then be built whole.
    """
    # Time grows with givers times takers, so of a very large set only some may be chosen.
    choices = np.unique(np.linspace(0, len(missing) - 1, _MOST_CHOICES).round().astype(int))
    sizes, parts, gifts = _gifts(source, [*(missing[at] for at in choices), *drawn], missing)
    firsts = np.cumsum([0, *map(len, sizes)])
    owners = np.repeat(np.arange(len(missing)), np.diff(firsts))
    holds = [
        [firsts[at] + n for n in range(part.bit_length()) if part >> n & 1] for at, part in parts
    ]
    reaches = (gifts @ _rows(holds, firsts[-1])).sign()
    lacking = np.concatenate(sizes).astype(np.float32)
    available: list[set[int]] = [set() for _ in missing]
    whole: set[int] = set()
    undrawn = np.ones(len(missing), bool)

    def draw(giver: int) -> None:
        lacking[reaches.indices[slice(*reaches.indptr[giver : giver + 2])]] *= _FAILING
        for at, part in map(
            parts.__getitem__, gifts.indices[slice(*gifts.indptr[giver : giver + 2])]
        ):
            if undrawn[at] and at not in whole and part not in available[at]:
                available[at].add(part)
                if _covers((1 << len(sizes[at])) - 1, available[at]):
                    whole.add(at)

    for giver in range(len(choices), len(choices) + len(drawn)):
        draw(giver)
    for _ in choices:
        # A piece is worth most where it is all that its character still lacks.
        worth = lacking / (np.bincount(owners, lacking) + _NEARLY_WHOLE).astype(np.float32)[owners]
        giver = int(np.where(undrawn[choices], (reaches @ worth)[: len(choices)], -1).argmax())
        best = int(choices[giver])
        undrawn[best], lacking[firsts[best] : firsts[best + 1]] = False, 0
        whole.discard(best)
        draw(giver)
        yield missing[best], len(whole)
