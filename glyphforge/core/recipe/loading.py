"""Finding a recipe, applying overrides and checking the result whole."""

import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from glyphforge.core.interfaces import Dataset, Metric
from glyphforge.core.recipe.bundled import bundled_recipes, earlier_editions
from glyphforge.core.recipe.checking import component_problems, training_problems
from glyphforge.core.recipe.dataset_choice import with_encoding, with_paths
from glyphforge.core.recipe.parsing import Parser
from glyphforge.core.recipe.schema import ComponentConfig, Recipe, Table, assign
from glyphforge.core.registry import Kind
from glyphforge.support.errors import GlyphforgeError, choices
from glyphforge.support.public_functions import public_function
from glyphforge.support.textfiles import WrongEncoding, read_text


def _locate(recipe: str | Path) -> tuple[str, Path]:
    """The recipe's name, which also names its run folder, and its file."""
    bundled, file = bundled_recipes(), Path(recipe)
    if not file.is_file():
        name = file.as_posix().removeprefix("recipes/").removesuffix(".toml")
        if name not in bundled:
            raise GlyphforgeError(
                f"{recipe} is neither a file nor a bundled recipe. {choices(name, bundled)}"
            )
        file = bundled[name]
    names = {path.resolve(): name for name, path in bundled.items()}
    return names.get(file.resolve(), file.stem).replace("/", "-"), file


def parse_setting(setting: str) -> tuple[str, object]:
    """Split `KEY=VALUE`. A value that is not TOML is text, so that it needs no quotes."""
    key, equals, text = setting.partition("=")
    if not equals or not key.strip():
        raise GlyphforgeError(
            f"--set takes KEY=VALUE, such as training.steps=100, not {setting!r}."
        )
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), text


def checked_recipe(
    name: str,
    table: Table,
    folder: Path,
    *,
    allowed_imports: Collection[str] | None = None,
    for_training: bool = False,
) -> Recipe:
    """Type and check a recipe's tables, or raise with every problem found."""
    parser = Parser(folder, allowed_imports)
    recipe, problems = parser.recipe(name, table), parser.problems
    if recipe:
        problems += component_problems(recipe)
        problems += training_problems(recipe) if for_training else []
        if not problems:
            return recipe
    if len(problems) == 1:
        raise GlyphforgeError(f"In the recipe {name}, {problems[0]}")
    raise GlyphforgeError(
        "\n  ".join([f"The recipe {name} has {len(problems)} problems:", *problems])
    )


def checked_dataset(table: Table) -> Dataset:
    parser = Parser(Path())
    given = {key: value for key, value in table.items() if value is not None}
    if chosen := parser.component("dataset", given, f"For a {table['use']} dataset, data"):
        options: Dataset = chosen.options
        return options
    raise GlyphforgeError(" ".join(parser.problems))


def checked_component(kind: Kind, name: str) -> Any:
    """A component that the user named on the command line, with its default options."""
    parser = Parser(Path.cwd())
    if chosen := parser.component(kind, {"use": name}, kind):
        return chosen.options
    raise GlyphforgeError(" ".join(parser.problems).removeprefix(f"{kind}.use: "))


def checked_metrics(tables: Mapping[str, object]) -> dict[str, ComponentConfig[Metric]]:
    """Metrics that a user named apart from any recipe."""
    parser = Parser(Path.cwd())
    metrics = parser.group("metric", dict(tables), "metrics")
    if parser.problems:
        raise GlyphforgeError(" ".join(parser.problems))
    return metrics


def _read_toml(file: Path) -> Table:
    try:
        text = read_text(file)
        return tomllib.loads(text)
    except WrongEncoding as error:
        raise GlyphforgeError(f"{file} is not UTF-8 text. Save the recipe as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        hint = " Put a Windows path in 'single quotes'." if "\\" in text else ""
        raise GlyphforgeError(f"{file} is not valid TOML: {error}.{hint}") from error


@public_function
def load_recipe(
    recipe: str | Path,
    *,
    source: str | Path | None = None,
    target: str | Path | None = None,
    encoding: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> Recipe:
    """Read a recipe file or a bundled recipe, and check it whole.

    `source` and `target` take any path that a dataset accepts. `settings` maps dotted paths to
    values.
    """
    return next(recipe_editions(recipe, source, target, encoding, settings))


def recipe_editions(
    recipe: str | Path,
    source: str | Path | None,
    target: str | Path | None,
    encoding: str | None,
    settings: Mapping[str, object] | None,
) -> Iterator[Recipe]:
    """What `load_recipe` gives, and then what earlier releases gave for a bundled recipe."""
    name, file = _locate(recipe)
    # A bundled recipe's folder is inside the package, where no path of the user's can lie.
    folder = file.resolve().parent if Path(recipe).is_file() else Path.cwd()

    def load(edition: Path) -> Recipe:
        table = _read_toml(edition)
        if isinstance(data := table.get("data", {}), dict):
            table["data"] = with_paths(data, {"source": source, "target": target}, Parser(folder))
        for key, value in (settings or {}).items():
            assign(table, key, value)
        if encoding and isinstance(data := table.get("data"), dict):
            table["data"] = with_encoding(data, encoding, Parser(folder))
        return checked_recipe(name, table, folder, for_training=True)

    yield load(file)
    for edition in earlier_editions(file):
        with suppress(GlyphforgeError):  # A setting may name what only today's recipe has.
            yield load(edition)
