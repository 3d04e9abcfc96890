"""The seven kinds of component.

A component is a frozen attrs class: its fields are its recipe options, and `build` makes the
working object. Images are `(batch, channels, height, width)`, with -1 for paper and +1 for ink.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, NewType, Self

import numpy as np
import torch
from attrs import Factory, field, frozen, validators
from torch import Tensor, nn

from glyphforge.frames import Frame, Ink, Unit
from glyphforge.images import Images

if TYPE_CHECKING:
    from glyphforge.evaluation.evidence import Evidence
    from glyphforge.passes import Pass

# Options of these types are checked against the recipe's other tables before any slow work.
EncoderName = NewType("EncoderName", str)
HeadName = NewType("HeadName", str)
FilePath = NewType("FilePath", str)
"""A path, which is taken relative to the recipe."""

Need = Literal["source", "reverse", "pairs", "text"]

PADDING = -1
"""The token that fills a row after its text, and the whole row of a text that has no code."""


@frozen(kw_only=True)
class Context:
    """What `build` may depend on."""

    size: int
    width: int
    channels: int = 1
    noise_size: int = 32
    alphabet: str = ""
    styles: tuple[str, ...] = ()
    texts: int = 0
    """In training: how many distinct texts the target has, which `Rows.text` counts through."""
    code_shapes: Mapping[str, tuple[int, ...]] = Factory(dict)
    """One row's code, by encoder."""
    feature_shape: tuple[int, ...] = ()
    """For a head: one row of its discriminator's output."""


@frozen(kw_only=True)
class Inputs:
    """What a generator module is called with."""

    image: Tensor | None
    code: Tensor | None
    style: Tensor
    noise: Tensor


@frozen
class Output:
    """What a generator module returns when losses may read more than its image."""

    image: Tensor
    extras: Mapping[str, Tensor] = Factory(dict)


@frozen(kw_only=True)
class Options:
    """What all kinds share."""

    needs: ClassVar[tuple[Need, ...]] = ()
    """What the recipe must supply: source images, a reverse generator, paired rows or labels."""
    capturable: ClassVar[bool] = True
    """False for code that waits for the device or branches on data, which a CUDA graph cannot."""

    def check(self, context: Context) -> None:
        """Raise GlyphforgeError if these options cannot work at the context's image size."""


class ImageSource(ABC):
    """An opened dataset. `str()` of it names it in messages and reports."""

    varies: ClassVar[bool] = False
    """Whether, as a source, it gives each generated sample an image of its own, through `vary`."""

    @abstractmethod
    def load(self, frame: Frame, texts: Sequence[str] = ()) -> Images:
        """All its images. As a source it gets the target's `texts`, to draw those too if it can."""

    def draw(self, frame: Frame, texts: Sequence[str]) -> Images:
        """One image a text, in order. `skipped` has the reason for each miss."""
        return self.load(frame, texts).first_of(texts)

    def vary(self, frame: Frame, text: str, rng: np.random.Generator) -> Ink:
        """A random image of a text that `draw` can draw."""
        raise NotImplementedError


@frozen(kw_only=True)
class Dataset(Options, ABC):
    """Gives images with their text and style."""

    def pinned(self, texts: Sequence[str]) -> Self:
        """These options with every automatic choice made, as a run saves them."""
        return self

    @abstractmethod
    def build(self) -> ImageSource:
        """Open the data."""


@frozen(kw_only=True)
class Encoder(Options, ABC):
    """Turns text into a tensor, in two steps: tokens once on the host, then a code every step."""

    needs = ("text",)
    unit: ClassVar[Unit] = "character"
    """What `glyphforge encode` splits its text into."""

    @abstractmethod
    def tokenize(self, text: str, context: Context) -> Sequence[int]:
        """Non-negative tokens, or raise UnsupportedText with the reason."""

    @abstractmethod
    def build(self, context: Context) -> nn.Module:
        """A module from `(tokens, noise)` to a code. Any weights train with the generator."""


@frozen(kw_only=True)
class Generator(Options, ABC):
    """Makes an image from a source image, a code, a style and noise."""

    reverse: Literal["separate", "shared", "none"] = "none"
    """What translates from the target back to the source."""
    encoder: EncoderName | None = None
    """The encoder whose code the generator is given."""

    extras: ClassVar[tuple[str, ...]] = ()
    """The names of its `Output.extras`."""
    enlarges: ClassVar[bool] = False
    """Whether it also takes a source several times the trained size, and answers at that size."""

    @abstractmethod
    def build(self, context: Context) -> nn.Module:
        """A module from `Inputs` to an image or an `Output`."""


@frozen(kw_only=True)
class Discriminator(Options, ABC):
    """Turns an image into features for its heads."""

    sees_source: bool = False
    """Stack the source image onto the channels of the judged one. It needs paired rows."""

    @abstractmethod
    def build(self, context: Context) -> nn.Module:
        """A module from an image to features."""


@frozen(kw_only=True)
class Head(Options, ABC):
    """Turns a discriminator's features into a named output."""

    @abstractmethod
    def build(self, context: Context) -> nn.Module:
        """A module from `(features, rows)` to a tensor. `rows` says what the image should show."""


@frozen(kw_only=True)
class Loss(Options):
    """A generator term, a discriminator term, or both. Terms are scalars and stay on the device."""

    weight: float = field(default=1.0, validator=validators.ge(0))
    """The factor on both terms. At 0 the loss is not computed."""

    reads_extras: ClassVar[tuple[str, ...]] = ()
    """The generator's extras that it needs."""

    def build(self, context: Context, training: Images, device: torch.device) -> Loss:
        """A loss that needs tables or a fixed network returns a copy of itself that has them."""
        return self

    def generator_term(self, p: Pass) -> Tensor | None:
        return None

    def discriminator_term(self, p: Pass) -> Tensor | None:
        return None

    def penalised_head(self) -> str | None:
        """The head whose `Pass.critic_gradient` this loss reads, so that one pass can serve all."""
        return None

    def after_discriminator_step(self, p: Pass) -> None:
        """Act on the updated weights, as weight clipping does."""


@frozen(kw_only=True)
class Metric(Options, ABC):
    """Scores images. It never takes part in training."""

    @abstractmethod
    def score(self, images: Images, evidence: Evidence) -> float:
        """Score one row of the comparison, or raise NotJudged with the reason."""


BASES: dict[str, type[Options]] = {
    base.__name__.lower(): base
    for base in (Dataset, Encoder, Generator, Discriminator, Head, Loss, Metric)
}
