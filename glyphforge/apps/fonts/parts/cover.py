"""Choosing parts that hold each piece of a glyph exactly once."""

from collections.abc import Mapping, Sequence

_BEAM = 12


def cheapest_cover(costs: Mapping[int, float], sizes: Sequence[int]) -> tuple[int, ...]:
    """A beam search over the parts in `costs`. `sizes` is by piece."""
    by_first: list[list[tuple[int, float]]] = [[] for _ in sizes]
    pieces = {part: [n for n in range(len(sizes)) if part >> n & 1] for part in costs}
    # What a piece costs at best. Covers of different pieces compare by what they cost above that.
    least = [float("inf")] * len(sizes)
    for part, cost in costs.items():
        rate = cost / sum(sizes[n] + 1 for n in pieces[part])
        for n in pieces[part]:
            least[n] = min(least[n], rate * (sizes[n] + 1))
    for part, cost in costs.items():
        by_first[pieces[part][0]].append((part, cost - sum(least[n] for n in pieces[part])))
    beam: list[tuple[float, int, tuple[int, ...]]] = [(0.0, 0, ())]
    for piece, options in enumerate(by_first):
        grown = [state for state in beam if state[1] >> piece & 1]
        grown += [
            (total + cost, covered | part, (*chosen, part))
            for total, covered, chosen in beam
            for part, cost in options
            if not covered & part
        ]
        beam = sorted(grown)[:_BEAM]
    return beam[0][2]
