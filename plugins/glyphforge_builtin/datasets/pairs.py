"""zi2zi's pair images: the target's glyph on the left, and the source's on the right."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
from attrs import evolve, frozen

from glyphforge import Frame, Images, Ink, Unit
from glyphforge.reading.contents import PAIR_NAME, Contents, contents_of
from glyphforge.reading.datasets.image_folder import FolderImages
from glyphforge.reading.labels import Entry
from glyphforge.reading.labels.checking import is_text, stand_in
from glyphforge.reading.scans import UnreadableImage
from glyphforge.reading.scans.cleaning import ink_mask
from glyphforge_builtin.datasets.folder import FolderDataset

_JPEG_BLOCK = 8


def _digest(ink: Ink) -> bytes:
    return hashlib.sha256(ink.tobytes()).digest()


class PairImages(FolderImages):
    named_by_str = True

    def __init__(self, path: Path, encoding: str | None, half: str) -> None:
        super().__init__(path, encoding)
        self.half = half
        # Of the two halves of each unlabelled pair.
        self._digests: dict[str | None, tuple[bytes, bytes]] = {}
        self.entries = [self._labelled(entry) for entry in self.entries]

    def __str__(self) -> str:
        return f"the {self.half} half of each image in {self.short_path}"

    def _labelled(self, entry: Entry) -> Entry:
        numbered = PAIR_NAME.fullmatch(entry.path.name)
        style = entry.style or (numbered[1] if numbered else None)
        return evolve(entry, text=entry.text or stand_in(self.name(entry)), style=style)

    def read(self, entry: Entry) -> Ink:
        ink = super().read(entry)
        if ink.shape[1] != 2 * ink.shape[0]:
            raise UnreadableImage(entry.path, "is not two squares side by side")
        left, right = np.hsplit(ink, 2)
        if not (ink_mask(left).any() and ink_mask(right).any()):
            raise UnreadableImage(entry.path, "has a blank half")
        if not is_text(entry.text):
            # A JPEG block that lies across the seam depends on both halves.
            shared = len(ink) % _JPEG_BLOCK
            apart = left[:, : len(ink) - shared], right[:, -shared % _JPEG_BLOCK :]
            self._digests[entry.text] = _digest(apart[0]), _digest(apart[1])
        return left if self.half == "left" else right

    def _decode(self, frame: Frame) -> Images:
        """Pairs with the same source glyph get one label, and so are held out together."""
        images = super()._decode(frame)
        lefts, rights = ({both[side] for both in self._digests.values()} for side in (0, 1))
        source_side = 0 if len(lefts) < 0.75 * len(rights) else 1  # it repeats in every font
        first: dict[bytes, str | None] = {}
        for row, text in enumerate(images.texts):
            if text in self._digests:
                images.texts[row] = first.setdefault(self._digests[text][source_side], text)
        return images


@frozen(kw_only=True)
class PairsDataset(FolderDataset):
    half: Literal["left", "right"] = "left"
    """Which half of each image to take. zi2zi has the target left and the source right."""

    @classmethod
    def accepts(cls, path: Path, unit: Unit) -> bool:
        return contents_of(path, unit) is Contents.PAIRS

    @classmethod
    def options_for(cls, path: str, side: str) -> Mapping[str, Mapping[str, object]]:
        """As a target, pair images bring their own source, unless another is named."""
        source = {"source": {"path": path, "half": "right"}}
        return source | ({"target": {"path": path, "half": "left"}} if side == "target" else {})

    def build(self) -> PairImages:
        return PairImages(Path(self.path), self.encoding, self.half)
