"""Choosing how each sample of a hand is made, and checking it with the reader."""

from contextlib import suppress

import numpy as np
from attrs import frozen

from glyphforge.core.frames import Frame, Ink
from glyphforge.core.interfaces import ImageSource
from glyphforge.core.recipe.schema import HandOptions
from glyphforge.model.hand.composing import Composer
from glyphforge.model.hand.hand import Hand
from glyphforge.support.errors import UnsupportedText
from glyphforge.text.edits import misread_share
from glyphforge.text.letters import letters_of, reading_order

_TRIES = 3
_BEFORE_RESTYLING = {"restyled": "plain", "restyled_pieces": "pieces"}


@frozen(eq=False)
class Sample:
    kind: str
    ink: Ink
    """The image, or for a restyled kind, what the generator is to be given."""

    @property
    def is_restyled(self) -> bool:
        return self.kind in _BEFORE_RESTYLING


def template(source: ImageSource, frame: Frame, text: str, rng: np.random.Generator) -> Ink:
    """One plain image of the text. Raises UnsupportedText if the source has none."""
    if source.varies:
        return source.vary(frame, text, rng)
    if not (drawn := source.draw(frame, [text])):
        raise UnsupportedText(drawn.skipped[text])
    return drawn.inks[0]


class Mixer:
    def __init__(self, hand: Hand, options: HandOptions, source: ImageSource, frame: Frame) -> None:
        self.reader, self.options, self.source, self.frame = hand.reader, options, source, frame
        self.composer = Composer(hand, source, frame)

    def has_pieces_for(self, text: str) -> bool:
        return bool(letters_of(text)) and not self.composer.lacks(text)

    def misread(self, ink: Ink, text: str) -> float:
        """The share of the text that the reader gets wrong, in the forms that it knows well.

        Otherwise it would refuse the rare letters, which a recogniser needs most.
        """
        judged = [
            self.composer.chooser.is_common(letter.form) and symbol != " "
            for letter in letters_of(text)
            for symbol in letter.symbols
        ]
        return misread_share(self.reader.read(ink), reading_order(text), judged)

    def _from_pieces(self, text: str, style: int, rng: np.random.Generator) -> tuple[Ink, bool]:
        """The first try that the reader accepts, or else the best one, and which of the two."""
        tries = []
        for _ in range(_TRIES):
            ink, _ = self.composer.write(text, style, rng)
            if (error := self.misread(ink, text)) <= self.options.tolerance:
                return ink, True
            tries.append((error, ink))
        return min(tries, key=lambda each: each[0])[1], False

    def sample(self, text: str, style: int, rng: np.random.Generator) -> Sample:
        """For a text that it `has_pieces_for`, or that the source can draw."""
        shares = self.options.shares
        kind = list(shares)[rng.choice(len(shares), p=list(shares.values()))]
        if not self.has_pieces_for(text):
            return Sample(
                kind if kind == "restyled" else "plain",
                template(self.source, self.frame, text, rng),
            )
        if kind in ("plain", "restyled"):
            with suppress(UnsupportedText):  # the writers have a letter that the template lacks
                return Sample(kind, template(self.source, self.frame, text, rng))
            kind = "pieces"
        ink, accepted = self._from_pieces(text, style, rng)
        if not accepted:
            with suppress(UnsupportedText):
                return Sample("plain", template(self.source, self.frame, text, rng))
        return Sample(kind, ink)

    def checked(self, given: Sample, restyled: Ink, text: str) -> Sample:
        """The generator's image, unless it is much harder to read than what it was given."""
        if self.misread(restyled, text) - self.misread(given.ink, text) > self.options.tolerance:
            return Sample(_BEFORE_RESTYLING[given.kind], given.ink)
        return Sample(given.kind, restyled)
