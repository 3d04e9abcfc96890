"""The drawn parts that could stand in one place of a new glyph, best first."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from glyphforge.apps.fonts.parts.catalogue import Match
from glyphforge.apps.fonts.parts.donors import Donors, DrawnPart
from glyphforge.apps.fonts.parts.draft import Draft
from glyphforge.apps.fonts.parts.likeness import Component, in_one_box, separation, tilts_a_bar
from glyphforge.apps.fonts.parts.placing import Fit, fit
from glyphforge.apps.fonts.parts.shape import Edge, stretched

_MOST_OPTIONS, _MOST_STRANGERS = 3, 3
_WORST_MISS = 52.0
_WORST_MISS_IF_AGREED = 95.0
_AGREEMENT = 34.0
_MOST_STRETCH = np.log(1.65)
_BLUNT_COST = 0.15
UNDRAWN_RATE = 6.0
"""The cost of a sample of edge that no drawn glyph gives. A good part's costs about 1.5."""


@frozen(eq=False)
class Option:
    match: Match
    drawn: DrawnPart
    fit: Fit
    rate: float
    """Its cost for each sample of edge."""


def hoped_rate(match: Match) -> float:
    """What a part is likely to cost, before any donor is looked at."""
    return 1.2 + 0.5 * match.distance


def _agree(one: Option, other: Option) -> bool:
    first, second, _ = in_one_box(one.drawn.edge, other.drawn.edge)
    return separation(first, second) < _AGREEMENT


def _is_as_drafted(option: Option, goal: Edge, draft: Draft) -> bool:
    """The donor may have a form of its own, such as 呑 for 吞, which must not spread to 蚕."""
    edge = option.drawn.edge
    placed = edge.at(stretched(edge.points, option.fit.scale) + option.fit.shift)
    return option.fit.worst_miss < _WORST_MISS and not (
        1 in draft.axes and tilts_a_bar(goal, placed)
    )


def options_for(part: int, matches: Sequence[Match], draft: Draft, donors: Donors) -> list[Option]:
    source, goal = draft.source, draft.goal(part)
    own, strangers = Component.of(source, part), 0
    ends = sum(
        not cut.is_join or part >> source.sides(cut)[1] & 1 for cut in source.cuts_around(part)
    )
    found: list[Option] = []
    for match in matches:
        if not own.same_as(donors.component(match)):
            if (strangers := strangers + 1) == _MOST_STRANGERS:
                break
            continue
        drawn = donors.part(match)
        if drawn is None or (blunt := len(drawn.fragment.ends)) > ends:
            continue
        placed = fit(drawn.edge, goal)
        stretch = np.abs(np.log(np.maximum([placed.scale.real, placed.scale.imag], 0.1)))
        if stretch.max() < _MOST_STRETCH and placed.worst_miss < _WORST_MISS_IF_AGREED:
            rate = placed.mean_miss / 12 + placed.worst_miss / 80 + 0.3 * match.distance
            found.append(Option(match, drawn, placed, rate + stretch.sum() + _BLUNT_COST * blunt))
            if len(found) == _MOST_OPTIONS:
                break
    # Where the designer builds a part their own way, two donors that agree outvote the network.
    trusted = [
        option
        for option in found
        if _is_as_drafted(option, goal, draft)
        or any(other is not option and _agree(option, other) for other in found)
    ]
    return sorted(trusted, key=lambda option: option.rate)
