"""A batch of training data."""

from collections.abc import Mapping

from attrs import frozen
from torch import Tensor, nn

from glyphforge.core.interfaces import PADDING
from glyphforge.model.modules import Named


@frozen(kw_only=True)
class Rows:
    """One side of a batch: its images, and what each of them shows."""

    images: Tensor | None
    """`(n, channels, height, width)`. It is None on the source side of a recipe with no source."""
    text: Tensor
    """`(n,)`: each row's index among the target's distinct training texts, or -1."""
    tokens: Mapping[str, Tensor]
    """By encoder name, `(n, length)` tokens padded with `PADDING`."""
    style: Tensor
    """`(n,)`: each row's index into `Context.styles`, or 0 if there are no styles."""
    widths: Tensor
    """`(n,)`: each image's natural width. It is centred in the window, or cropped to it."""
    noise: Tensor
    """`(n, noise_size)` standard normal values."""
    encoders: Named[nn.Module]
    """The recipe's encoder modules, by name."""

    def code(self, encoder: str) -> Tensor:
        """Each row's code from the named encoder."""
        code: Tensor = self.encoders[encoder](self.tokens[encoder], self.noise)
        return code

    def lengths(self, encoder: str) -> Tensor:
        """How many tokens each row has."""
        return (self.tokens[encoder] != PADDING).sum(dim=1)

    def known(self, encoder: str) -> Tensor:
        """Which rows have a code. A loss must leave the others out."""
        return self.lengths(encoder) > 0


@frozen(kw_only=True)
class Batch:
    source: Rows
    target: Rows
    paired: int
    mix: Tensor
    """One uniform draw a row, for interpolating between real and fake."""
