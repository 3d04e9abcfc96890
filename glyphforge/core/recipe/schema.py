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
_plain = cattrs.Converter()
_plain.register_unstructure_hook(tuple, lambda values: list(map(_plain.unstructure, values)))
_plain.register_unstructure_hook(StrEnum, str)
Table = dict[str, Any]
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
    """An attrs validator for a closed range."""
    return and_(ge(low), le(high))


@frozen(kw_only=True)
class Data:
    """The `[data]` table, less its two datasets."""

    unit: Unit = field(default=Unit.CHARACTER, converter=Unit)
    """What one image shows. Words (and lines) keep their natural width."""
    size: int = field(default=64, validator=between(16, 1024))
    """The image's height in pixels."""
    width: int | None = field(default=None, validator=optional(between(16, 4096)))
    """For words, the width of the window that training sees. By default, `size`."""
    channels: Literal[1, 3] = 1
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
    """Texts to hold out besides."""
    align: bool = True
    """Scale and shift the source into the target's frame."""

    def __attrs_post_init__(self) -> None:
        if self.language != AUTO:
            check_language(self.language)

    def frame(self, placement: Placement | None = None) -> Frame:
        language = "" if self.language == AUTO else self.language
        return Frame(self.unit, self.size, language, placement or Placement())


@frozen(kw_only=True)
class Training:
    """The `[training]` table."""

    steps: int = field(default=1000, validator=between(1, 10**9))
    batch_size: int = field(default=8, validator=between(1, 4096))
    """For each rank."""
    seed: int = field(default=0, validator=between(0, MAX_SEED))
    learning_rate: float = field(default=2e-4, validator=gt(0))
    discriminator_learning_rate: float | None = field(default=None, validator=optional(gt(0)))
    """By default, `learning_rate`."""
    betas: tuple[float, float] = field(
        default=(0.5, 0.999), validator=deep_iterable(and_(ge(0), lt(1)))
    )
    decay_from: float = field(default=0.5, validator=between(0, 1))
    """The share of the steps after which the learning rate falls linearly to zero."""
    average: float = field(default=0.99, validator=and_(ge(0), lt(1)))
    """The decay of the moving average of generator weights that is saved as the model."""
    critic_steps: int = field(default=1, validator=between(1, 100))
    """Discriminator updates for each generator update."""
    noise_size: int = field(default=32, validator=between(1, 4096))
    precision: Literal["auto", "bf16", "float32"] = "auto"
    """`auto` is bf16 where the hardware has instructions for it."""
    log_every: int = field(default=10, validator=ge(1))
    checkpoint_seconds: float = field(default=30.0, validator=ge(0))


@frozen
class ComponentConfig(Generic[OptionsT]):
    """A component as a recipe chose it. `installed` is None for `use = "module:Class"`."""

    use: str
    options: OptionsT
    installed: Installed | None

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
    data: Data
    training: Training
    source: ComponentConfig[Dataset] | None
    target: ComponentConfig[Dataset] | None
    """None only in a model opened for generating, which needs no target."""
    generator: ComponentConfig[Generator]
    encoders: dict[str, ComponentConfig[Encoder]] = Factory(dict)
    discriminators: dict[str, ComponentConfig[Discriminator]] = Factory(dict)
    heads: dict[str, dict[str, ComponentConfig[Head]]] = Factory(dict)
    """By discriminator, then by name."""
    augmentations: dict[str, dict[str, ComponentConfig[Augmentation]]] = Factory(dict)
    """Likewise, in the order in which they are applied."""
    losses: dict[str, ComponentConfig[Loss]] = Factory(dict)
    metrics: dict[str, ComponentConfig[Metric]] = Factory(dict)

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
        return {
            f"{path}.{name}": Path(value)
            for path, chosen in self.components()
            for name, option in option_fields(type(chosen.options)).items()
            if is_path(option.type)
            and (value := getattr(chosen.options, name))
            and not is_bundled(value)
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
        }
