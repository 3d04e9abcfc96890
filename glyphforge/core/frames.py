"""How text sits in an image, and how one side of a recipe is fitted to the other."""

from collections.abc import Sequence

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray
from PIL import Image

from glyphforge.text.units import Unit

Ink = NDArray[np.uint8]
"""An image, or a stack of them, with 0 for paper and 255 for full ink."""


@frozen
class Placement:
    """Where a source is moved to: it is scaled about the image's middle, and then shifted."""

    scale_x: float = 1.0
    """The factor on the width."""
    scale_y: float = 1.0
    """The factor on the height."""
    shift_x: float = 0.0
    """The shift to the right, as a share of the width."""
    shift_y: float = 0.0
    """The shift downwards, as a share of the height."""

    def resample(self, ink: Ink, *, grow: bool = False) -> Ink:
        """Move an image. With `grow`, its width changes with `scale_x`."""
        if self == Placement():
            return ink
        height, width = ink.shape
        new_width = max(1, round(width * self.scale_x)) if grow else width
        left = width / 2 - new_width * (0.5 + self.shift_x) / self.scale_x
        top = height / 2 - height * (0.5 + self.shift_y) / self.scale_y
        moved = Image.fromarray(ink).transform(
            (new_width, height),
            Image.Transform.AFFINE,
            (1 / self.scale_x, 0, left, 0, 1 / self.scale_y, top),
            Image.Resampling.BICUBIC,
        )
        return np.asarray(moved)


def _as_unit(name: str) -> Unit:
    return Unit(name)


@frozen
class Frame:
    """The form in which a dataset must give its images."""

    unit: Unit = field(converter=_as_unit)
    """What one image shows. Characters and ligatures are squares. Words have their natural
    width."""
    size: int
    """The height of every image, in pixels."""
    language: str = ""
    """A language tag for shaping, such as `ur`, or empty."""
    placement: Placement = Placement()
    """How a source should be moved. A dataset may ignore it, and glyphforge then does that."""

    @property
    def margin(self) -> int:
        """The pixels of paper around a ligature or word, into which a generator may move
        strokes."""
        return self.size // 8

    def pixels_for(self, texts: Sequence[str]) -> int:
        """About how many pixels it takes to draw the texts."""
        squares = (
            sum(1 + len(text) // 3 for text in texts) if self.unit.has_natural_width else len(texts)
        )
        return squares * self.size**2

    def place(self, ink: Ink) -> Ink:
        """Apply the placement to a framed image. A word keeps all its ink by growing with it."""
        return self.placement.resample(ink, grow=self.unit.has_natural_width)


def _centre_and_spread(inks: Sequence[Ink], axis: int) -> tuple[float, float]:
    """The ink's mean position and standard deviation along an axis, averaged over images."""
    profiles = np.stack([ink.sum(axis=1 - axis, dtype=np.int32) for ink in inks]).astype(float)
    profiles /= np.maximum(profiles.sum(axis=1, keepdims=True), 1)
    positions = (np.arange(profiles.shape[1]) + 0.5) / profiles.shape[1] - 0.5
    centres = profiles @ positions
    spreads = np.sqrt(np.maximum(profiles @ positions**2 - centres**2, 0))
    return float(centres.mean()), float(spreads.mean())


def fit_placement(source: Sequence[Ink], target: Sequence[Ink]) -> Placement:
    """Give the source the target's mean ink centre and spread. It needs no pairs."""
    scales, shifts = [], []
    for axis in (1, 0):
        source_centre, source_spread = _centre_and_spread(source, axis)
        target_centre, target_spread = _centre_and_spread(target, axis)
        scales.append(target_spread / source_spread)
        shifts.append(target_centre - scales[-1] * source_centre)
    return Placement(*(round(value, 4) for value in scales + shifts))


def canvas(inks: Sequence[Ink], width: int) -> Ink:
    """Stack images of one height, each centred in `width` columns. Wider ones lose both ends."""
    stack = np.zeros((len(inks), inks[0].shape[0], width), np.uint8)
    for row, ink in zip(stack, inks, strict=True):
        kept = min(width, ink.shape[1])
        to, start = (width - kept) // 2, (ink.shape[1] - kept) // 2
        row[:, to : to + kept] = ink[:, start : start + kept]
    return stack
