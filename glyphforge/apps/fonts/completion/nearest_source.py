"""The bundled source font that is nearest to the drawn glyphs, in genre and in regional forms."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from glyphforge.apps.fonts.files.coverage import is_ideograph
from glyphforge.apps.fonts.parts.framing import framed
from glyphforge.apps.fonts.parts.likeness import describe
from glyphforge.apps.fonts.parts.registration import bent_onto
from glyphforge.apps.fonts.parts.shape import Edge
from glyphforge.reading.fonts.font import Font
from glyphforge.support.console import log

SIMPLIFIED, TRADITIONAL = "gb2312-1", "big5-1"
GENRES = {
    "sans": {SIMPLIFIED: "bundled:hei-sc", TRADITIONAL: "bundled:hei-tc"},
    "Song": {SIMPLIFIED: "bundled:song-sc", TRADITIONAL: "bundled:song-tc"},
    "Kai": {SIMPLIFIED: "bundled:kai-sc"},
}
"""By genre and region. A region is known by its common charset."""
_FORMS = {SIMPLIFIED: "mainland", TRADITIONAL: "Taiwan"}
_GENRE_SAMPLE, _FORM_SAMPLE = 48, 240
_ASTRAY = 32.0
_FEWEST_STRAYS = 6  # samples that make two glyphs differ in form
_FEWEST_VOTES, _MAJORITY = 10, 0.75


def _sample(characters: Sequence[str], fonts: Sequence[Font], count: int) -> list[str]:
    shared = [c for c in characters if not any(font.lacks(c) for font in fonts)]
    return shared[:: len(shared) // count + 1]


def _edge(font: Font, character: str) -> Edge:
    return framed(font, character).sampled()[0]


def _strays(one: Edge, other: Edge) -> int:
    near = one.squared_distances(other, facing=25) < _ASTRAY**2
    return sum(int(np.count_nonzero(~near.any(axis=axis))) for axis in (0, 1))


def _forms(drawn: Font, characters: Sequence[str], fonts: dict[str, Font], region: str) -> str:
    """`region`, unless most glyphs that the regions write differently have the other's form."""
    votes = []
    for character in _sample(characters, list(fonts.values()), _FORM_SAMPLE):
        forms = {name: _edge(font, character) for name, font in fonts.items()}
        if _strays(*forms.values()) >= _FEWEST_STRAYS:
            own = _edge(drawn, character)
            misses = {name: _strays(bent_onto(edge, own), own) for name, edge in forms.items()}
            if len(set(misses.values())) > 1:
                votes.append(min(misses, key=misses.__getitem__))
    against = [vote for vote in votes if vote != region]
    return against[0] if len(against) >= max(_FEWEST_VOTES, _MAJORITY * len(votes)) else region


def nearest_source(drawn: Font, characters: Sequence[str], region: str) -> str:
    """`region` is the one whose characters were drawn, whatever their forms."""
    opened = cache(Font)
    characters = [c for c in characters if is_ideograph(ord(c)) and not drawn.lacks(c)]

    def directions(font: Font, sample: Sequence[str]) -> np.ndarray:
        edges = [_edge(font, character) for character in sample]
        return np.array([describe(edge, np.ones((1, len(edge)), bool))[0] for edge in edges])

    def nearest(genres: Sequence[dict[str, str]], forms: str) -> dict[str, str]:
        fonts = [opened(genre[forms]) for genre in genres]
        sample = _sample(characters, fonts, _GENRE_SAMPLE)
        own = directions(drawn, sample)
        return genres[int(np.argmax([(own * directions(font, sample)).sum() for font in fonts]))]

    judge = nearest([genre for genre in GENRES.values() if len(genre) > 1], region)
    forms = _forms(drawn, characters, {name: opened(path) for name, path in judge.items()}, region)
    found = nearest([genre for genre in GENRES.values() if forms in genre], forms)
    genre = next(name for name, each in GENRES.items() if each is found)
    log.info("The nearest source is %s: %s, with %s forms.", found[forms], genre, _FORMS[forms])
    return found[forms]
