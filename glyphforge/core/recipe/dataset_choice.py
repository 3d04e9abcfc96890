"""Which dataset reads a path that the user named. The datasets themselves say."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from glyphforge.core.interfaces import Dataset
from glyphforge.core.recipe.parsing import Parser
from glyphforge.core.recipe.schema import Table, assign, is_bundled, option_fields
from glyphforge.core.registry import plugins
from glyphforge.support.errors import GlyphforgeError
from glyphforge.text.units import Unit


def resolved(path: str | Path) -> str:
    if is_bundled(path):
        return str(path)
    if not (found := Path(path).expanduser().resolve()).exists():
        raise GlyphforgeError(f"{found} does not exist. Give a font or a folder of images.")
    return str(found)


def _dataset_class(parser: Parser, table: object) -> type[Dataset] | None:
    """None for a faulty table, whose fault is reported when the whole recipe is checked."""
    if isinstance(table, dict) and isinstance(use := table.get("use"), str):
        with suppress(GlyphforgeError):
            return parser.component_class("dataset", use)
    return None


def _claimants(parser: Parser) -> Iterator[tuple[str, type[Dataset]]]:
    """Other packages come first, since a built-in such as a folder of images claims widely."""
    datasets = [each for each in plugins().installed if each.component.kind == "dataset"]
    for entry in sorted(datasets, key=lambda entry: entry.is_built_in):
        cls = _dataset_class(parser, {"use": entry.component.name})
        if cls and "accepts" in vars(cls):  # a subclass does not take over its base's paths
            yield entry.component.name, cls


def _declares_paths(cls: type[Dataset]) -> bool:
    return any("accepts" in vars(base) for base in cls.__mro__ if base is not Dataset)


def _looks_alike(path: Path, table: Table) -> bool:
    suffix = Path(str(table.get("path", ""))).suffix.lower()
    return not is_bundled(path) and suffix == ("" if path.is_dir() else path.suffix.lower())


def _choose(parser: Parser, path: Path, unit: Unit, table: Table) -> tuple[str, type[Dataset]]:
    own = _dataset_class(parser, table)
    silent = own and "path" in option_fields(own) and not _declares_paths(own)
    if own and (own.accepts(path, unit) or (silent and _looks_alike(path, table))):
        return table["use"], own
    for name, cls in _claimants(parser):
        if cls.accepts(path, unit):
            return name, cls
    if own and silent:
        return table["use"], own
    raise GlyphforgeError(f"No installed dataset reads {path}. Give a font, or a folder of images.")


def with_paths(data: Table, paths: dict[str, str | Path | None], parser: Parser) -> Table:
    """A recipe's `[data]` table, in which each side that has a path reads that path."""
    result = copy.deepcopy(data)
    unit = next((each for each in Unit if each == data.get("unit")), Unit.CHARACTER)
    named = {side: resolved(path) for side, path in paths.items() if path is not None}
    for side, path in named.items():
        before = data[side] if isinstance(data.get(side), dict) else {}
        use, cls = _choose(parser, Path(path), unit, before)
        kept = {key: value for key, value in before.items() if key in option_fields(cls)}
        for each, options in cls.options_for(path, side).items():
            if each == side or (each in data and each not in named):
                result[each] = kept | {"use": use}
                for key, value in options.items():
                    assign(result[each], key, value)
    return result


def dataset_table(path: str | Path, unit: Unit) -> Table:
    """The table of the dataset that reads this path, apart from any recipe."""
    table: Table = with_paths({"unit": unit}, {"target": path}, Parser(Path.cwd()))["target"]
    return table


def with_encoding(data: Table, encoding: str, parser: Parser) -> Table:
    """The table, with the option `encoding` set in each dataset that has it."""
    return {
        key: value | {"encoding": encoding}
        if (cls := _dataset_class(parser, value)) and "encoding" in option_fields(cls)
        else value
        for key, value in data.items()
    }
