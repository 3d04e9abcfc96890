"""The kinds of component, and the values that they exchange.

A component is a frozen attrs class: its fields are its recipe options, and `build` makes the
working object. Images are `(batch, channels, height, width)`, with -1 for paper and +1 for ink.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NewType, Self

import numpy as np
import torch
from attrs import Factory, field, frozen, validators
from torch import Tensor, nn

from glyphforge.core.frames import Frame, Ink
from glyphforge.core.images import Images
from glyphforge.support.errors import UnsupportedText
from glyphforge.support.files import TextFile
from glyphforge.text.units import Unit

if TYPE_CHECKING:
    from glyphforge.evaluation.evidence import Evidence
    from glyphforge.model.passes import Pass

EncoderName = NewType("EncoderName", str)
"""The type of an option that names one of the recipe's encoders. The name is checked."""
HeadName = NewType("HeadName", str)
"""The type of an option that names one of the recipe's heads. The name is checked."""
FilePath = NewType("FilePath", str)
"""The type of an option that names a file, a folder or a `bundled:` font.

The path is taken relative to the recipe, and is kept out of the files that people share. The same
holds for an option of type `pathlib.Path`.
"""

Need = Literal["source", "reverse", "pairs", "text", "features"]
"""What a component may need: source images, a reverse generator, paired rows, text labels, or a
generator that `has_features`."""

Player = Literal["generator", "discriminator"]
"""The side of the GAN that an update trains."""

PADDING = -1
"""The token that fills a row after its text, and the whole row of a text that has no code."""


@frozen(kw_only=True)
class Context:
    """What `build` may depend on. `check` gets only the first four fields filled in."""

    size: int
    """The height of an image, in pixels."""
    width: int
    """The width of a training image. In generating, a word may be wider or narrower."""
    channels: int = 1
    """The channels of an image. They are doubled for a discriminator that sees the source."""
    noise_size: int = 32
    """The length of each row's noise."""
    alphabet: str = ""
    """Every character of the training texts, in sorted order."""
    styles: tuple[str, ...] = ()
    """The target's writers or fonts, in sorted order."""
    texts: int = 0
    """In training, how many distinct texts the target has. `Rows.text` counts through them."""
    code_shapes: Mapping[str, tuple[int, ...]] = Factory(dict)
    """By encoder name, the shape of one row's code."""
    feature_shape: tuple[int, ...] = ()
    """For a head, the shape of one row of its discriminator's output."""
    discriminator_feature_shapes: Mapping[str, tuple[int, ...]] = Factory(dict)
    """For a loss, the same shape by head name."""
    generator_feature_shapes: tuple[tuple[int, ...], ...] = ()
    """For a loss, the shape of one row of each of `Pass.generator_features`."""


@frozen(kw_only=True)
class Inputs:
    """What a generator module is called with."""

    image: Tensor | None
    """The source images, `(n, channels, height, width)`, or None if the recipe has no source."""
    code: Tensor | None
    """Each row's code, `(n, ...)`, or None if the generator's `encoder` option is not set."""
    style: Tensor
    """`(n,)`: each row's index into `Context.styles`, or 0 if there are no styles."""
    noise: Tensor
    """`(n, noise_size)` standard normal values. A generator uses no other randomness to draw."""


@frozen
class Output:
    """What a generator module returns when losses may read more than its image."""

    image: Tensor
    """The generated images, from -1 for paper to +1 for ink."""
    extras: Mapping[str, Tensor] = Factory(dict)
    """Other results, under the names that `Generator.extras` lists."""


@frozen(kw_only=True)
class Options:
    """The base of every kind of component."""

    needs: ClassVar[tuple[Need, ...]] = ()
    """What the recipe must supply. A recipe that does not is refused with the reason."""
    capturable: ClassVar[bool] = True
    """Set it to false if the code waits for the device or branches on data. A run on a GPU then
    goes without a CUDA graph."""

    def check(self, context: Context) -> None:
        """Raise `GlyphforgeError` if these options cannot work at the context's image size."""


class ImageSource(ABC):
    """An opened dataset. Define `__str__` to give it a name in messages and reports."""

    varies: ClassVar[bool] = False
    """Whether, as a source, it gives each generated sample an image of its own, through `vary`."""

    def __str__(self) -> str:
        return f"the dataset {type(self).__name__}"

    @abstractmethod
    def load(self, frame: Frame, texts: Sequence[str] = ()) -> Images:
        """All its images, in the frame. Every call must give the same images in the same order.

        As a source it gets the target's `texts`, and draws those too if it can. It may ignore
        `frame.placement`: glyphforge then moves the images itself.
        """

    def labels(self, frame: Frame) -> Sequence[str | None]:
        """The texts that `load` gives. Define it where they are known without reading images."""
        return self.load(frame).texts

    def draw(self, frame: Frame, texts: Sequence[str]) -> Images:
        """One image for each text, in order. `Images.skipped` has the reason for each miss."""
        return self.load(frame, texts).first_of(texts)

    def vary(self, frame: Frame, text: str, rng: np.random.Generator) -> Ink:
        """A random image of a text that `draw` can draw."""
        raise NotImplementedError

    def letter(self, frame: Frame, text: str, variant: int) -> tuple[Ink, float]:
        """One letter cropped to its ink, and the row of its baseline, for a recipe with `[hand]`.

        Zero-width joiners in `text` ask for a joined form. All letters of one `variant` must have
        one font and size. Without this, a text with a form that no writer wrote is drawn whole.
        """
        raise UnsupportedText("the source cannot draw single letters")


@frozen(kw_only=True)
class Dataset(Options, ABC):
    """Gives images with their text and style. If it reads a file or folder, name that option
    `path`."""

    @classmethod
    def accepts(cls, path: Path, unit: Unit) -> bool:
        """Whether it reads a path that was given as `--source` or `--target`.

        The recipe's own dataset is asked first, and then each installed one that defines this.
        A recipe's dataset that does not define it keeps any path with the suffix of its own.
        """
        return False

    @classmethod
    def options_for(cls, path: str, side: str) -> Mapping[str, Mapping[str, object]]:
        """By side, `"source"` or `"target"`, the options that such a path sets. None unsets one."""
        return {side: {"path": path}}

    def pinned(self, texts: Sequence[str]) -> Self:
        """These options with every automatic choice made, as a run saves them."""
        return self

    def with_texts(self, texts: Collection[str]) -> Self:
        """These options as a target that also has these texts, if it can draw them.

        `evaluate` asks for this to score another tool's folder.
        """
        return self

    @abstractmethod
    def build(self) -> ImageSource:
        """Open the data."""


@frozen(kw_only=True)
class Encoder(Options, ABC):
    """Turns text into a tensor, in two steps: tokens once on the host, then a code every step."""

    needs = ("text",)
    unit: ClassVar[str] = "character"
    """What `glyphforge encode` splits its text into: `"character"`, `"ligature"` or `"word"`."""

    @abstractmethod
    def tokenize(self, text: str, context: Context) -> Sequence[int]:
        """Give non-negative tokens, or raise `UnsupportedText` with the reason."""

    @abstractmethod
    def build(self, context: Context) -> nn.Module:
        """A module from `(tokens, noise)` to a code. Any weights train with the generator."""


@frozen(kw_only=True)
class Generator(Options, ABC):
    """Makes an image from a source image, a code, a style and noise."""

    reverse: Literal["separate", "shared", "none"] = "none"
    """What translates from the target back to the source: a second generator (`separate`), this one
    (`shared`), or nothing."""
    encoder: EncoderName | None = None
    """The encoder whose code the generator is given."""

    extras: ClassVar[tuple[str, ...]] = ()
    """The names of its `Output.extras`."""
    enlarges: ClassVar[bool] = False
    """Whether it also takes a source several times the trained size, and answers at that size."""
    has_features: ClassVar[bool] = False
    """Whether its module has a method `features(inputs)`, which gives a list of feature maps of
    `inputs.image`, each `(n, channels, height, width)`."""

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
        """A module from an image to features.

        If no row's features depend on another row, give the module `per_sample = True`. Its update
        then takes the real and the generated images in one call, which is quicker.
        """


@frozen(kw_only=True)
class Augmentation(Options, ABC):
    """Changes the real and generated images that a discriminator sees, and nothing else."""

    @abstractmethod
    def build(self, context: Context) -> nn.Module:
        """A differentiable module from images to images of the same shape.

        It may draw random numbers with torch, and its buffers are saved with the run.
        """


@frozen(kw_only=True)
class Head(Options, ABC):
    """Turns a discriminator's features into a named output."""

    gives: ClassVar[str | None] = None
    """What its output means, such as `"score"`, `"code"` or `"category"`. See `Loss.reads`."""

    @abstractmethod
    def build(self, context: Context) -> nn.Module:
        """A module from `(features, rows)` to a tensor. `rows` says what the image should show."""


@frozen(kw_only=True)
class Loss(Options):
    """A generator term, a discriminator term, or both. Terms are scalars and stay on the device."""

    weight: float = field(default=1.0, validator=validators.ge(0))
    """The factor on both terms. At 0 the loss is not computed."""
    every: int = field(default=1, validator=validators.ge(1))
    """Compute the loss only on every Nth step, with N times its weight."""

    reads: ClassVar[str | None] = None
    """What the heads that its options name must give. A head that `gives` another is refused."""
    reads_extras: ClassVar[tuple[str, ...]] = ()
    """The generator's extras that it needs."""
    trained_by: ClassVar[Player | None] = None
    """Which update trains its own weights, `"generator"` or `"discriminator"`. By default it is
    the generator's, unless the loss has no generator term."""

    def build(self, context: Context, training: Images, device: torch.device) -> Loss:
        """Return a copy that holds the loss's tables or modules in private fields.

        Its modules and parameters are moved to the device, trained, saved and restored, buffers
        too. A module in evaluation mode is taken as fixed, and is left alone. `training` holds the
        target's training images.
        """
        return self

    def generator_term(self, p: Pass) -> Tensor | None:
        """What the generator minimises."""
        return None

    def discriminator_term(self, p: Pass) -> Tensor | None:
        """What the discriminators minimise."""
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
        """Score one row of the comparison, or raise `NotJudged` with the reason."""


LabelRows = Iterable[Mapping[str, Any]]
"""Each image's `file_name`, `text` and other columns. It can be gone through many times."""


@frozen(kw_only=True)
class Format(Options):
    """A layout of labels for `generate --format`. Every layout has `metadata.jsonl` too."""

    needs_labels: ClassVar[bool] = True
    """Whether every image must have a text."""

    def label_files(self, rows: LabelRows) -> Iterable[TextFile]:
        """Files to write beside the images. They appear just before the images do."""
        return ()

    def list_files(self, rows: LabelRows) -> Iterable[TextFile]:
        """Files that appear last. Use it for a list whose reader would skip missing images."""
        return ()


BASES: dict[str, type[Options]] = {
    base.__name__.lower(): base
    for base in (
        Dataset,
        Encoder,
        Generator,
        Discriminator,
        Augmentation,
        Head,
        Loss,
        Metric,
        Format,
    )
}
