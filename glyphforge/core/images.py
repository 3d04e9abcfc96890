"""Images with their labels, and the step between stored ink and tensors."""

import hashlib
import json
from collections.abc import Iterable, Sequence

import torch
from attrs import Factory, define, evolve
from einops import repeat
from torch import Tensor

from glyphforge.core.frames import Ink


@define
class Images:
    """Framed images with their labels. `len()` counts them, and `+` joins two sets."""

    inks: list[Ink] = Factory(list)
    """The images, each a `uint8` array `(height, width)` with 0 for paper and 255 for ink."""
    texts: list[str | None] = Factory(list)
    """What each image shows, or None where it has no label."""
    styles: list[str | None] = Factory(list)
    """Each image's writer or font, or None."""
    skipped: dict[str, str] = Factory(dict)
    """What was left out (a text or a file name), and why."""

    def __len__(self) -> int:
        return len(self.inks)

    def __add__(self, other: "Images") -> "Images":
        return Images(self.inks + other.inks, self.texts + other.texts, self.styles + other.styles)

    def add(self, ink: Ink, text: str | None, style: str | None = None) -> None:
        """Append one image with its labels."""
        self.inks.append(ink)
        self.texts.append(text)
        self.styles.append(style)

    def select(self, rows: Iterable[int]) -> "Images":
        """The images at these indices, in this order."""
        chosen = Images(skipped=self.skipped)
        for row in rows:
            chosen.add(self.inks[row], self.texts[row], self.styles[row])
        return chosen

    def with_inks(self, inks: Iterable[Ink]) -> "Images":
        """The same labels with other images."""
        return evolve(self, inks=list(inks))

    def rows_by_text(self) -> dict[str, list[int]]:
        """The rows of each distinct text, in order of first appearance."""
        rows: dict[str, list[int]] = {}
        for row, text in enumerate(self.texts):
            if text is not None:
                rows.setdefault(text, []).append(row)
        return rows

    def by_style(self) -> dict[str | None, "Images"]:
        """The images of each style."""
        groups: dict[str | None, Images] = {}
        for ink, text, style in zip(self.inks, self.texts, self.styles, strict=True):
            groups.setdefault(style, Images()).add(ink, text, style)
        return groups

    def first_of(self, texts: Sequence[str]) -> "Images":
        """The first image of each text, in order. The texts that have none are in `skipped`."""
        rows = self.rows_by_text()
        found = self.select(rows[text][0] for text in texts if text in rows)
        found.skipped = {text: "there is no image of it" for text in texts if text not in rows}
        return found


def fingerprint(sets: Iterable[Images]) -> str:
    """A hash of pixels and labels."""
    digest = hashlib.sha256()
    for images in sets:
        digest.update(json.dumps([images.texts, images.styles]).encode())
        for ink in images.inks:
            digest.update(ink.tobytes())
    return digest.hexdigest()


def to_image(ink: Tensor, channels: int = 1) -> Tensor:
    """Turn stored ink `(n, height, width)` into a network's input, with -1 for paper and +1 for
    ink."""
    pixels = repeat(ink.float() / 127.5 - 1, "n h w -> n h w c", c=channels)
    return pixels.contiguous().permute(0, 3, 1, 2)


def to_ink(image: Tensor) -> Ink:
    """Turn a network's output into stored ink `(n, height, width)`."""
    grey = image.float().mean(dim=1).clamp(-1, 1)
    return ((grey + 1) * 127.5).round().to("cpu", torch.uint8).numpy()


def coverage(image: Tensor) -> Tensor:
    """How much of each pixel is inked, from 0 to 1, for an image from -1 to 1."""
    return (image + 1) / 2
