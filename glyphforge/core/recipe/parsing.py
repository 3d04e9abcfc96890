"""From TOML tables to typed options, naming every mistake by its path."""

import inspect
import json
import math
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from enum import EnumType
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import attrs
import cattrs
import tomli_w

from glyphforge.core.interfaces import BASES
from glyphforge.core.recipe.schema import (
    ComponentConfig,
    Data,
    HandOptions,
    Recipe,
    Table,
    Training,
    is_bundled,
    is_path,
    option_fields,
    table_of,
)
from glyphforge.core.registry import Component, Kind, plugins
from glyphforge.support.errors import GlyphforgeError, choices

T = TypeVar("T")
_TOP_LEVEL = (
    "data",
    "encoders",
    "generator",
    "discriminators",
    "losses",
    "metrics",
    "training",
    "hand",
)
_TYPE_NAMES = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}


def _exactly(value: Any, wanted: type) -> object:
    if isinstance(wanted, EnumType):  # one that is also a str or an int comes here
        return wanted(value)
    if wanted is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if wanted is float or type(value) is not wanted:
        raise TypeError
    return value


def _is_literal(annotation: object) -> bool:
    return get_origin(annotation) is Literal


def _literal(value: object, wanted: object) -> object:
    if not any(type(value) is type(each) and value == each for each in get_args(wanted)):
        raise TypeError
    return value


# By default cattrs turns 3.7 into 3 and "false" into True.
_converter = cattrs.Converter(forbid_extra_keys=True, detailed_validation=False)
for _plain in _TYPE_NAMES:
    _converter.register_structure_hook(_plain, _exactly)
_converter.register_structure_hook_func(_is_literal, _literal)


def structure(value: object, wanted: Any) -> Any:
    """A value from TOML or JSON as the wanted type. Raises if it is of another."""
    is_list = get_origin(required_type(wanted)) in (tuple, list)
    if is_list and not isinstance(value, list | tuple | None):
        raise TypeError  # cattrs would take a string as a list of its letters
    return _converter.structure(value, wanted)


def required_type(annotation: Any) -> Any:
    """`X` for `X | None`, since TOML cannot say None."""
    if get_origin(annotation) in (Union, UnionType):
        rest = [each for each in get_args(annotation) if each is not NoneType]
        return rest[0] if len(rest) == 1 else annotation
    return annotation


def describe_type(annotation: Any) -> str:
    """A type in a recipe writer's words."""
    annotation = required_type(annotation)
    arguments = get_args(annotation)
    if _is_literal(annotation):
        return " or ".join(repr(each) for each in arguments)
    if isinstance(annotation, EnumType):
        return " or ".join(repr(each.value) for each in annotation.__members__.values())  # type: ignore[var-annotated]
    if get_origin(annotation) in (tuple, list):
        count = f" of {len(arguments)}" if len(arguments) > 1 and ... not in arguments else ""
        return f"a list{count}, each {describe_type(arguments[0])}"
    if is_path(annotation):
        return "a path"
    annotation = getattr(annotation, "__supertype__", annotation)
    return _TYPE_NAMES.get(annotation, getattr(annotation, "__name__", str(annotation)))


@contextmanager
def _importing_from(*folders: Path) -> Iterator[None]:
    before = sys.path[:]
    sys.path[:0] = map(str, folders)
    try:
        yield
    finally:
        sys.path[:] = before


def unsavable_option(options: object) -> str | None:
    """The first option that could not go into a model's header and a recipe file."""
    for key, value in table_of(options).items():
        try:
            json.dumps(value)
            tomli_w.dumps({key: value})
        except TypeError:
            return key
    return None


class Parser:
    """Reads one recipe and gathers its problems, so that they are reported together.

    `allowed_imports` limits the modules that `use = "module:Class"` may name; None allows any.
    """

    def __init__(self, folder: Path, allowed_imports: Collection[str] | None = None) -> None:
        self.folder = folder
        self.allowed_imports = allowed_imports
        self.problems: list[str] = []

    def _table(self, value: object, path: str) -> Table:
        if isinstance(value, dict):
            return dict(value)
        self.problems.append(f"{path} must be a table, not {value!r}.")
        return {}

    def _value(self, option: "attrs.Attribute[Any]", value: object, path: str) -> object:
        wanted = required_type(option.type)
        try:
            typed = structure(value, wanted)
        except Exception:  # cattrs raises many types
            self.problems.append(f"{path} must be {describe_type(wanted)}, not {value!r}.")
            return None
        if is_path(wanted) and typed and not is_bundled(typed):
            typed = wanted(str((self.folder / Path(typed).expanduser()).resolve()))
        try:
            if option.validator:
                option.validator(None, option, typed)
        except ValueError as error:
            reason = str(error.args[0]).replace(f"'{option.name}' ", "").replace(": ", ", not ")
            self.problems.append(f"{path} {reason}.")
        return typed

    def options(
        self, cls: type[T], table: Table, path: str, also: Collection[str] = ()
    ) -> T | None:
        """Build `cls` from a table. `also` lists keys that the caller has taken out."""
        fields, known_problems = option_fields(cls), len(self.problems)
        values = {}
        for key, value in table.items():
            if key in fields:
                values[key] = self._value(fields[key], value, f"{path}.{key}")
            else:
                hint = choices(key, [*fields, *also])
                self.problems.append(f"{path}.{key} is not an option. {hint}")
        for key, option in fields.items():
            if key not in table and option.default is attrs.NOTHING:
                self.problems.append(f"{path}.{key} is missing.")
        if len(self.problems) > known_problems:
            return None
        try:
            return cls(**values)
        except (ValueError, GlyphforgeError) as error:
            self.problems.append(f"{path}: {error}")
            return None

    def _import(self, kind: Kind, target: str) -> type:
        module = target.partition(":")[0]
        if self.allowed_imports is not None and module not in self.allowed_imports:
            raise GlyphforgeError(
                f"It would import the module {module}. If you trust that code, "
                f"pass --allow-import {module}."
            )
        try:
            component = Component(kind=kind, name=kind, target=target)
        except ValueError:
            raise GlyphforgeError(f'{target!r} is not of the form "module:Class".') from None
        with _importing_from(self.folder, Path.cwd()):
            return component.load()

    def component_class(self, kind: Kind, use: str) -> type[Any]:
        cls = self._import(kind, use) if ":" in use else plugins().find(kind, use).component.load()
        base = BASES[kind]
        if not (isinstance(cls, type) and issubclass(cls, base)):
            raise GlyphforgeError(f"{use} is not a subclass of glyphforge.{base.__name__}.")
        if inspect.isabstract(cls):
            missing = ", ".join(sorted(vars(cls)["__abstractmethods__"]))
            raise GlyphforgeError(f"{use} does not define {missing}.")
        return cls

    def component(self, kind: Kind, value: object, path: str) -> ComponentConfig[Any] | None:
        table = self._table(value, path)
        use = table.pop("use", None)
        if not isinstance(use, str):
            if isinstance(value, dict):
                self.problems.append(f'{path}.use must name a {kind}, as in use = "name".')
            return None
        try:
            cls = self.component_class(kind, use)
        except GlyphforgeError as error:
            self.problems.append(f"{path}.use: {error}")
            return None
        also = ("use", "heads", "augmentations") if kind == "discriminator" else ("use",)
        options = self.options(cls, table, path, also)
        if options is not None and (key := unsavable_option(options)):
            self.problems.append(f"{path}.{key} has a type that a recipe file cannot hold.")
        installed = None if ":" in use else plugins().find(kind, use)
        return None if options is None else ComponentConfig(use, options, installed)

    def group(self, kind: Kind, value: object, path: str) -> dict[str, ComponentConfig[Any]]:
        group = {}
        for name, table in self._table(value, path).items():
            if not re.fullmatch(r"[\w-]+", name):
                self.problems.append(f"{path}.{name!r}: a name may hold letters, digits, _ and -.")
            elif chosen := self.component(kind, table, f"{path}.{name}"):
                group[name] = chosen
        return group

    def recipe(self, name: str, table: Table) -> Recipe | None:
        """The typed recipe, or None if `problems` has anything to say."""
        for key in table.keys() - _TOP_LEVEL:
            self.problems.append(f"{key} is not a recipe table. {choices(key, _TOP_LEVEL)}")
        data_table = self._table(table.get("data", {}), "data")
        sides = {
            side: self.component("dataset", data_table.pop(side), f"data.{side}")
            for side in ("source", "target")
            if side in data_table
        }
        data = self.options(Data, data_table, "data", also=("source", "target"))
        trunks, heads, augmentations = {}, {}, {}
        for key, value in self._table(table.get("discriminators", {}), "discriminators").items():
            path = f"discriminators.{key}"
            trunks[key] = self._table(value, path)
            heads[key] = self.group("head", trunks[key].pop("heads", {}), f"{path}.heads")
            given = trunks[key].pop("augmentations", {})
            augmentations[key] = self.group("augmentation", given, f"{path}.augmentations")
        discriminators = self.group("discriminator", trunks, "discriminators")
        encoders = self.group("encoder", table.get("encoders", {}), "encoders")
        generator = self.component("generator", table.get("generator", {}), "generator")
        losses = self.group("loss", table.get("losses", {}), "losses")
        metrics = self.group("metric", table.get("metrics", {}), "metrics")
        training_table = self._table(table.get("training", {}), "training")
        training = self.options(Training, training_table, "training")
        hand = None
        if "hand" in table:
            hand = self.options(HandOptions, self._table(table["hand"], "hand"), "hand")
        if self.problems or not (data and generator and training):
            return None
        return Recipe(
            name=name,
            data=data,
            training=training,
            source=sides.get("source"),
            target=sides.get("target"),
            generator=generator,
            encoders=encoders,
            discriminators=discriminators,
            heads=heads,
            augmentations=augmentations,
            losses=losses,
            metrics=metrics,
            hand=hand,
        )
