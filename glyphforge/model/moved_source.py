"""Aligning a source that does not apply its frame's placement by itself."""

from collections.abc import Sequence

import numpy as np

from glyphforge.core.frames import Frame, Ink
from glyphforge.core.images import Images
from glyphforge.core.interfaces import ImageSource


class MovedSource(ImageSource):
    def __init__(self, source: ImageSource) -> None:
        self.source = source
        self.varies = source.varies  # type: ignore[misc]

    def __str__(self) -> str:
        return str(self.source)

    def load(self, frame: Frame, texts: Sequence[str] = ()) -> Images:
        images = self.source.load(frame, texts)
        return images.with_inks(map(frame.place, images.inks))

    def draw(self, frame: Frame, texts: Sequence[str]) -> Images:
        images = self.source.draw(frame, texts)
        return images.with_inks(map(frame.place, images.inks))

    def vary(self, frame: Frame, text: str, rng: np.random.Generator) -> Ink:
        return frame.place(self.source.vary(frame, text, rng))
