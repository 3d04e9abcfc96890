"""What a checked recipe holds."""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

import attrs
import cattrs
from attrs import Factory, field, frozen
from attrs.validators import and_, deep_iterable, ge, gt, le, lt, optional

from glyphforge.core.frames import Frame, Placement
from glyphforge.core.interfaces import (
    Augmentation,
    Context,
    Dataset,
    Discriminator,
    Encoder,
    FilePath,
    Generator,
    Head,
    Loss,
    Metric,
    Options,
)
from glyphforge.core.registry import Installed
from glyphforge.support.errors import GlyphforgeError
from glyphforge.text.items import check_language
from glyphforge.text.units import Unit

AUTO = "auto"
MAX_SEED = 2**63 - 1
SAMPLE_KINDS = ("pieces", "plain", "restyled", "restyled_pieces")
_plain = cattrs.Converter()
_plain.register_unstructure_hook(tuple, lambda values: list(map(_plain.unstructure, values)))
_plain.register_unstructure_hook(StrEnum, str)
Table = dict[str, Any]
"""A TOML table, as a dictionary."""
OptionsT = TypeVar("OptionsT", bound=Options, covariant=True)


def assign(table: Table, key: str, value: object) -> None:
    """Set a value by its dotted path. None removes it, since TOML has no null."""
    *parents, last = key.split(".")
    for parent in parents:
        table = table.setdefault(parent, {})
        if not isinstance(table, dict):
            raise GlyphforgeError(f"Cannot set {key}: {parent} is a value, not a table.")
    table[last] = copy.deepcopy(value)  # a later setting may reach into it
    if value is None:
        del table[last]


def flatten(table: Table, prefix: str = "") -> Iterator[tuple[str, object]]:
    """Every value with its dotted path."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def is_path(annotation: object) -> bool:
    return annotation in (FilePath, FilePath | None, Path, Path | None)


def is_bundled(path: object) -> bool:
    return bool(re.fullmatch(r"bundled:[\w-]*", str(path)))


def between(low: float, high: float) -> Any:
    """An attrs validator for an option from `low` to `high`, both included."""
    return and_(ge(low), le(high))


@frozen(kw_only=True)
class Data:
    """A recipe's `[data]` table, without its two datasets."""

    unit: Unit = field(default=Unit.CHARACTER, converter=Unit)
    """What one image shows. Words (and lines) keep their natural width."""
    size: int = field(default=64, validator=between(16, 1024))
    """The image's height in pixels."""
    width: int | None = field(default=None, validator=optional(between(16, 4096)))
    """For words, the width of the window that training sees. By default, `size`."""
    channels: Literal[1, 3] = 1
    """The channels of an image as the networks see it. With 3, the grey image is repeated."""
    language: str = ""
    """A language tag for shaping. `ur` also folds Arabic letters to Urdu ones. `auto` is `ur`
    where the target's labels are Urdu, and otherwise none."""
    paired: float = field(default=0.0, validator=between(0, 1))
    """The share of each batch whose source and target show the same text."""
    held_out: float = field(default=0.1, validator=and_(ge(0), lt(1)))
    """The share of the target's texts that is never trained on."""
    held_out_limit: int = field(default=1000, validator=ge(0))
    """The most texts that `held_out` takes."""
    held_out_texts: tuple[str, ...] = ()
    """Texts to hold out in addition to that share."""
    align: bool = True
    """Scale and shift the source so that its ink lies where the target's does."""

    def __attrs_post_init__(self) -> None:
        if self.language != AUTO:
            check_language(self.language)

    def frame(self, placement: Placement | None = None) -> Frame:
        """The frame that these options describe."""
        language = "" if self.language == AUTO else self.language
        return Frame(self.unit, self.size, language, placement or Placement())


@frozen(kw_only=True)
class Training:
    """The `[training]` table."""

    steps: int = field(default=1000, validator=between(1, 10**9))
    """How many times the generator is updated."""
    batch_size: int = field(default=8, validator=between(1, 4096))
    """The images in a batch. With several GPUs or processes, each takes this many."""
    seed: int = field(default=0, validator=between(0, MAX_SEED))
    """Decides the first weights, the order of the images and the noise."""
    init: FilePath | None = None
    """A run's folder, a model file or a `bundled:` base model, whose weights training starts from.
    By default, or if it is empty, the first weights are random."""
    learning_rate: float = field(default=2e-4, validator=gt(0))
    """Adam's learning rate."""
    discriminator_learning_rate: float | None = field(default=None, validator=optional(gt(0)))
    """The learning rate of the discriminators. By default, `learning_rate`."""
    betas: tuple[float, float] = field(
        default=(0.5, 0.999), validator=deep_iterable(and_(ge(0), lt(1)))
    )
    """Adam's decay rates for its two moments."""
    decay_from: float = field(default=0.5, validator=between(0, 1))
    """The share of the steps after which the learning rate falls linearly to zero."""
    average: float = field(default=0.99, validator=and_(ge(0), lt(1)))
    """The decay of the moving average of generator weights that is saved as the model."""
    critic_steps: int = field(default=1, validator=between(1, 100))
    """Discriminator updates for each generator update."""
    noise_size: int = field(default=32, validator=between(1, 4096))
    """How many random values each image is generated from."""
    precision: Literal["auto", "bf16", "float32"] = "auto"
    """The number format of the networks. `auto` is bf16 where the hardware has instructions for
    it."""
    log_every: int = field(default=10, validator=ge(1))
    """How many steps lie between two lines of `metrics.jsonl`."""
    checkpoint_seconds: float = field(default=30.0, validator=ge(0))
    """How many seconds lie between two checkpoints. A large model waits longer, so that saving
    takes at most 5% of the time. With 0, every step is saved."""


@frozen(kw_only=True)
class HandOptions:
    """The `[hand]` table. With it, a model of words or lines also writes with pieces of the real
    ones. The four shares say how often each kind of sample is made, relative to each other."""

    reader_steps: int = field(default=1500, validator=between(1, 10**6))
    """The training steps of the reader that aligns the real lines and checks the samples."""
    pieces: float = field(default=0.9, validator=between(0, 100))
    """The share of samples that are put together from the writers' own letters."""
    plain: float = field(default=0.1, validator=between(0, 100))
    """The share of samples that are the source's own images."""
    restyled: float = field(default=0.0, validator=between(0, 100))
    """The share of samples that the generator makes from the source's images."""
    restyled_pieces: float = field(default=0.0, validator=between(0, 100))
    """The share of samples that the generator makes from the writers' own letters."""
    tolerance: float = field(default=0.25, validator=between(0, 1))
    """The share of a sample's common letters that the reader may misread before it is redrawn."""

    def __attrs_post_init__(self) -> None:
        if not (self.pieces or self.plain or self.restyled or self.restyled_pieces):
            raise GlyphforgeError("At least one kind of sample must have a share above 0.")

    @property
    def shares(self) -> dict[str, float]:
        """By kind of sample, shares that add up to 1."""
        given = {kind: getattr(self, kind) for kind in SAMPLE_KINDS}
        return {kind: share / sum(given.values()) for kind, share in given.items()}


@frozen
class ComponentConfig(Generic[OptionsT]):
    """A component as a recipe chose it."""

    use: str
    """Its name, or `"module:Class"`."""
    options: OptionsT
    """An instance of the component's class, which holds its options."""
    installed: Installed | None
    """The package that it comes from. None for `"module:Class"`."""

    def table(self) -> Table:
        return {"use": self.use, **table_of(self.options)}


def option_fields(cls: type) -> dict[str, "attrs.Attribute[Any]"]:
    """A class's recipe options. Private fields are for what `build` adds."""
    attrs.resolve_types(cls)
    return {f.name: f for f in attrs.fields(cls) if f.init and not f.name.startswith("_")}


def table_of(options: object) -> Table:
    """Options as TOML can hold them, which has no null."""
    values = {name: getattr(options, name) for name in option_fields(type(options))}
    return {name: _plain.unstructure(value) for name, value in values.items() if value is not None}


def _tables(chosen: Mapping[str, ComponentConfig[Options]]) -> Table:
    return {name: each.table() for name, each in chosen.items()}


@frozen(kw_only=True)
class Recipe:
    """A checked recipe with every default filled in."""

    name: str
    """The name of the recipe."""
    data: Data
    """The `[data]` table."""
    training: Training
    """The `[training]` table."""
    source: ComponentConfig[Dataset] | None
    """The source dataset, if there is one."""
    target: ComponentConfig[Dataset] | None
    """The target dataset. None in a model that was opened for generating."""
    generator: ComponentConfig[Generator]
    """The generator."""
    encoders: dict[str, ComponentConfig[Encoder]] = Factory(dict)
    """The encoders, by name."""
    discriminators: dict[str, ComponentConfig[Discriminator]] = Factory(dict)
    """The discriminators, by name."""
    heads: dict[str, dict[str, ComponentConfig[Head]]] = Factory(dict)
    """The heads, by discriminator and then by name."""
    augmentations: dict[str, dict[str, ComponentConfig[Augmentation]]] = Factory(dict)
    """The augmentations, by discriminator and then by name, in the order of use."""
    losses: dict[str, ComponentConfig[Loss]] = Factory(dict)
    """The losses, by name."""
    metrics: dict[str, ComponentConfig[Metric]] = Factory(dict)
    """The metrics, by name."""
    hand: HandOptions | None = None
    """The `[hand]` table, if there is one."""

    @property
    def datasets(self) -> dict[str, ComponentConfig[Dataset]]:
        sides = {"source": self.source, "target": self.target}
        return {side: chosen for side, chosen in sides.items() if chosen}

    @property
    def active_losses(self) -> dict[str, Loss]:
        return {name: each.options for name, each in self.losses.items() if each.options.weight}

    def penalised_heads(self) -> list[str]:
        return [head for loss in self.active_losses.values() if (head := loss.penalised_head())]

    def head(self, name: str) -> ComponentConfig[Head]:
        return next(group[name] for group in self.heads.values() if name in group)

    def _groups_of(self, discriminator: str) -> dict[str, Mapping[str, ComponentConfig[Options]]]:
        augmentations = self.augmentations.get(discriminator)
        others = {"augmentations": augmentations} if augmentations else {}
        return {"heads": self.heads[discriminator], **others}

    @property
    def paired_rows(self) -> int:
        """How many rows at the start of each batch show one text on both sides."""
        share = self.data.paired if self.source else 1.0
        return max(round(share * self.training.batch_size), int(share > 0))

    def context(self, alphabet: str = "", styles: Iterable[str] = ()) -> Context:
        """A `Context` with this recipe's sizes."""
        return Context(
            size=self.data.size,
            width=self.data.width or self.data.size,
            channels=self.data.channels,
            noise_size=self.training.noise_size,
            alphabet=alphabet,
            styles=tuple(styles),
        )

    def components(self) -> Iterator[tuple[str, ComponentConfig[Options]]]:
        """Every component with its path in the recipe."""
        groups: dict[str, Mapping[str, ComponentConfig[Options]]] = {
            "data": self.datasets,
            "encoders": self.encoders,
            "discriminators": self.discriminators,
            **{
                f"discriminators.{name}.{key}": group
                for name in self.discriminators
                for key, group in self._groups_of(name).items()
            },
            "losses": self.losses,
            "metrics": self.metrics,
        }
        yield "generator", self.generator
        for group, members in groups.items():
            for name, chosen in members.items():
                yield f"{group}.{name}", chosen

    def paths(self) -> dict[str, Path]:
        """The user's files and folders, by the dotted path of the option that names each."""
        components = [(path, chosen.options) for path, chosen in self.components()]
        return {
            f"{path}.{name}": Path(value)
            for path, options in [*components, ("training", self.training)]
            for name, option in option_fields(type(options)).items()
            if is_path(option.type) and (value := getattr(options, name)) and not is_bundled(value)
        }

    def table(self) -> Table:
        """The resolved recipe, which reads back as an equal one."""
        return {
            "data": table_of(self.data) | _tables(self.datasets),
            "encoders": _tables(self.encoders),
            "generator": self.generator.table(),
            "discriminators": {
                name: chosen.table() | {k: _tables(g) for k, g in self._groups_of(name).items()}
                for name, chosen in self.discriminators.items()
            },
            "losses": _tables(self.losses),
            "metrics": _tables(self.metrics),
            "training": table_of(self.training),
            **({"hand": table_of(self.hand)} if self.hand else {}),
        }
