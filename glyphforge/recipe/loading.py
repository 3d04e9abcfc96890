"""Finding a recipe, applying overrides and checking the result whole."""

import copy
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path

from glyphforge.errors import GlyphforgeError, choices
from glyphforge.reading.fonts import BUNDLED
from glyphforge.reading.textfiles import read_text
from glyphforge.recipe.bundled import bundled_recipes
from glyphforge.recipe.checking import component_problems, training_problems
from glyphforge.recipe.parsing import Parser
from glyphforge.recipe.schema import Recipe, Table

# Options that describe one file or folder, and so do not carry over to another.
_OF_ONE_FILE = ("path", "face", "instance")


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


def _assign(table: Table, key: str, value: object) -> None:
    *parents, last = key.split(".")
    for parent in parents:
        table = table.setdefault(parent, {})
        if not isinstance(table, dict):
            raise GlyphforgeError(f"Cannot set {key}: {parent} is a value, not a table.")
    table[last] = copy.deepcopy(value)  # a later setting may reach into it


def dataset_table(path: str | Path, replaced: object = None) -> Table:
    """The table for a font or folder named on the command line, in place of `replaced`."""
    if not str(path).startswith(BUNDLED):
        path = Path(path).expanduser().resolve()
        if not path.exists():
            raise GlyphforgeError(f"{path} does not exist. Give a font or a folder of images.")
    use = "folder" if Path(path).is_dir() else "font"
    kept = replaced if isinstance(replaced, dict) else {}
    # A recipe that distorts its font does the same to another font.
    if not str(kept.get("use")).endswith(use):
        kept = {"use": use}
    return {k: v for k, v in kept.items() if k not in _OF_ONE_FILE} | {"path": str(path)}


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


def load_recipe(
    recipe: str | Path,
    *,
    source: str | Path | None = None,
    target: str | Path | None = None,
    encoding: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> Recipe:
    """Read a recipe file or a bundled recipe, and check it whole.

    `source` and `target` take a font or a folder. `settings` maps dotted paths to values.
    """
    name, file = _locate(recipe)
    try:
        table = tomllib.loads(read_text(file))
    except tomllib.TOMLDecodeError as error:
        raise GlyphforgeError(f"{file} is not valid TOML: {error}.") from error
    for side, path in {"source": source, "target": target}.items():
        if path is not None:
            data = table.get("data")
            replaced = data.get(side) if isinstance(data, dict) else None
            _assign(table, f"data.{side}", dataset_table(path, replaced))
    data = table.get("data")
    for dataset in data.values() if encoding and isinstance(data, dict) else ():
        if isinstance(dataset, dict) and dataset.get("use") == "folder":
            dataset["encoding"] = encoding
    for key, value in (settings or {}).items():
        _assign(table, key, value)
    return checked_recipe(name, table, file.resolve().parent, for_training=True)
