"""zi2zi's pair images: the target's glyph on the left, and the source's on the right."""

from pathlib import Path
from typing import Literal

import numpy as np
from attrs import frozen

from glyphforge import Ink
from glyphforge.reading.cleaning import ink_mask
from glyphforge.reading.images import UnreadableImage
from glyphforge.reading.kinds import PAIR_NAME
from glyphforge.reading.labels import Entry
from glyphforge.text.labels import stand_in
from glyphforge_builtin.datasets.folder import FolderDataset, FolderImages


class PairImages(FolderImages):
    def __init__(self, path: Path, encoding: str | None, half: str) -> None:
        super().__init__(path, encoding)
        self.half = half
        self.entries = [self._labelled(entry) for entry in self.entries]

    def __str__(self) -> str:
        return f"the {self.half} half of each image in {self.path}"

    def _labelled(self, entry: Entry) -> Entry:
        numbered = PAIR_NAME.fullmatch(entry.path.name)
        style = entry.style or (numbered[1] if numbered else None)
        return Entry(entry.path, entry.text or stand_in(self.name(entry)), style)

    def read(self, entry: Entry) -> Ink:
        ink = super().read(entry)
        if ink.shape[1] != 2 * ink.shape[0]:
            raise UnreadableImage(entry.path, "is not two squares side by side")
        left, right = np.hsplit(ink, 2)
        if not (ink_mask(left).any() and ink_mask(right).any()):
            raise UnreadableImage(entry.path, "has a blank half")
        return left if self.half == "left" else right


@frozen(kw_only=True)
class PairsDataset(FolderDataset):
    half: Literal["left", "right"] = "left"
    """Which half of each image to take. zi2zi has the target left and the source right."""

    def build(self) -> PairImages:
        return PairImages(Path(self.path), self.encoding, self.half)
