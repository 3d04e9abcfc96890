"""Finding the cheapest set of drawn parts for one glyph, and then the next cheapest."""

from math import inf

from glyphforge.apps.fonts.parts.cover import cheapest_cover
from glyphforge.apps.fonts.parts.donors import Donors
from glyphforge.apps.fonts.parts.draft import Draft
from glyphforge.apps.fonts.parts.junctions import members
from glyphforge.apps.fonts.parts.options import UNDRAWN_RATE, Option, hoped_rate, options_for

_MOST_MATCHES = 20
_SHORT_STROKE = 70  # samples
_PART_COST = 20.0
_JOIN_COST, _NECK_COST = 45.0, 8.0


class Search:
    """A part's donors are looked at only once a cover needs that part."""

    def __init__(self, draft: Draft, donors: Donors, without: str) -> None:
        self._draft, self._donors = draft, donors
        self._matches = donors.catalogue.matches(draft.analysis, _MOST_MATCHES, without)
        self._options: dict[int, list[Option]] = {}
        source = draft.source
        self._sizes = {part: int(members(part, source.pieces).sum()) for part in self._matches}
        self._cut_costs = {
            part: sum(_JOIN_COST if cut.is_join else _NECK_COST for cut in source.cuts_around(part))
            for part in self._matches
        }

    def _cost(self, part: int) -> float:
        if part not in self._options:
            rate = hoped_rate(self._matches[part][0])
        else:
            rate = self._options[part][0].rate if self._options[part] else inf
        return _PART_COST + self._cut_costs[part] + rate * self._sizes[part]

    def best(self) -> dict[int, Option]:
        """The donor of each part. The pieces that are in no part are the network's to draw."""
        sizes = self._draft.source.sizes.tolist()
        undrawn = {1 << piece: UNDRAWN_RATE * size + _PART_COST for piece, size in enumerate(sizes)}
        while True:
            costs = {
                part: cost
                for part in self._matches
                if (cost := self._cost(part)) < undrawn.get(part, inf)
            }
            cover = [part for part in cheapest_cover(undrawn | costs, sizes) if part in costs]
            unseen = [part for part in cover if part not in self._options]
            if not unseen:
                left = self._draft.source.whole - sum(cover)
                return {p: self._options[p][0] for p in cover if not self._is_inset(p, left)}
            for part in sorted(unseen, key=lambda part: -self._sizes[part]):
                found = options_for(part, self._matches[part], self._draft, self._donors)
                self._options[part] = found
                if not found:
                    break

    def _is_inset(self, part: int, undrawn: int) -> bool:
        """A short stroke between undrawn ones would stand out from them, and gain little."""
        sides = map(self._draft.source.sides, self._draft.source.cuts_around(part))
        joins = sum((undrawn >> one | undrawn >> other) & 1 for one, other in sides)
        return joins > 1 and self._sizes[part] < _SHORT_STROKE

    def pass_over(self, part: int) -> None:
        """Go on to this part's next donor."""
        self._options[part] = self._options[part][1:]
