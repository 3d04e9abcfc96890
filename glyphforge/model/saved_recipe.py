"""A saved model's recipe, in which every path is one that the user named, now or when training."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NoReturn

import attrs
from attrs import evolve, frozen

from glyphforge.core.interfaces import Dataset, Metric
from glyphforge.core.recipe.dataset_choice import resolved, with_paths
from glyphforge.core.recipe.loading import checked_recipe
from glyphforge.core.recipe.parsing import Parser
from glyphforge.core.recipe.schema import Recipe, Table, assign, option_fields
from glyphforge.core.registry import plugins
from glyphforge.model.header import Header
from glyphforge.model.local_files import Found, digest_of, find
from glyphforge.model.training_data import load_training_data
from glyphforge.support.errors import GlyphforgeError, NotJudged, some


@frozen(kw_only=True)
class _AbsentDataset(Dataset):
    """It fails only when it is read, since a model can export or restyle without its source."""

    reason: str

    def build(self) -> NoReturn:
        raise GlyphforgeError(self.reason)


@frozen(kw_only=True)
class _AbsentMetric(Metric):
    reason: str

    def score(self, images: object, evidence: object) -> NoReturn:
        raise NotJudged(f"{self.reason} Give the metric again with --metric")


def _needed_tables(saved: Table, for_scoring: bool) -> Table:
    """Generating and scoring need few components, and no other is imported."""
    encoder = saved["generator"].get("encoder")
    return {
        "data": {key: v for key, v in saved["data"].items() if for_scoring or key != "target"},
        "generator": saved["generator"],
        "encoders": {name: table for name, table in saved["encoders"].items() if name == encoder},
        "metrics": saved["metrics"] if for_scoring else {},
        "training": {key: value for key, value in saved["training"].items() if key != "init"},
        **({"hand": saved["hand"]} if "hand" in saved else {}),
    }


def _named_dataset(side: str, path: str, data: Table, has_moved: bool, parser: Parser) -> Table:
    if has_moved:  # so all its options still hold
        return {**data[side], "path": path}
    table: Table = with_paths(data, {side: path}, parser)[side]
    return table


def _trained_on(found: Found, file: Path, header: Header, allow: Collection[str]) -> bool:
    if found.state != "unchecked":
        return found.state == "same"
    try:
        whole = saved_recipe(file, header, {}, allow, for_scoring=True)
        return bool(load_training_data(whole, header.moves_source).fingerprint() == header.data)
    except GlyphforgeError:
        return False


def saved_recipe(
    file: Path,
    header: Header,
    datasets: Mapping[str, str | Path | None],
    allow_import: Collection[str],
    *,
    for_scoring: bool,
) -> Recipe:
    """`datasets` names a source or a target to read in place of the saved one.

    Scoring compares the data with the model's fingerprint, so it may read a changed dataset.
    """
    table: Table = {}
    for name, part in _needed_tables(header.recipe, for_scoring).items():
        assign(table, name, part)
    files, parser = header.files, Parser(file.parent, allow_import)
    named = {side: path for side, path in datasets.items() if path is not None}
    for side, path in named.items():
        if not isinstance(saved := table["data"].get(side), dict):
            raise GlyphforgeError(f"The model {file} has no {side} to replace.")
        path, digest = resolved(path), (files or {}).get(f"data.{side}.path")
        same_name = Path(path).name == Path(str(saved.get("path"))).name
        has_moved = same_name if digest is None else digest == digest_of(Path(path))
        # Only the data that it trained on is scored, so a folder is read as it was then.
        has_moved |= for_scoring and "path" in saved and Path(path).is_dir()
        table["data"][side] = _named_dataset(side, path, table["data"], has_moved, parser)
    # Parsing reads no file. If it fails, the check below says why.
    parsed = parser.recipe(str(file), table)
    components, absent = dict(parsed.components() if parsed else ()), {}
    for key, path in parsed.paths().items() if parsed else ():
        owner, _, option = key.rpartition(".")
        if option == "path" and owner.removeprefix("data.") in named:
            continue
        found = find(file.parent, key, path, files)
        scored = for_scoring and owner.startswith("data.")
        if found and (scored or _trained_on(found, file, header, allow_import)):
            assign(table, key, str(found.path))
            continue
        reason = (
            f"{found.path} has changed since the model trained on it."
            if found
            else f"The model needs {path.name}, and no file here says where that is."
        )
        field = option_fields(type(components[owner].options))[option]
        if not owner.startswith(("data.", "metrics.")):
            raise GlyphforgeError(f"{reason} Put the original beside {file}.")
        if owner.startswith("data.") and field.default is not attrs.NOTHING:
            assign(table, key, None)
        else:
            assign(table, key, str(file / "absent"))  # no path can lie inside a file
            absent[owner] = reason
    try:
        recipe = checked_recipe(str(file), table, file.parent, allowed_imports=allow_import)
    except GlyphforgeError as error:
        if lacking := header.plugins.keys() - {each.distribution for each in plugins().installed}:
            hint = f"It was trained with {some(sorted(lacking))}, which is not installed."
            raise GlyphforgeError(f"{error} {hint}") from error
        raise
    return _with_absent(recipe, absent)


def _with_absent(recipe: Recipe, reasons: Mapping[str, str]) -> Recipe:
    sides: dict[str, Any] = {
        side: evolve(chosen, options=_AbsentDataset(reason=reason))
        for side, chosen in recipe.datasets.items()
        if (reason := reasons.get(f"data.{side}"))
    }
    metrics = {
        name: evolve(chosen, options=_AbsentMetric(reason=reason))
        for name, chosen in recipe.metrics.items()
        if (reason := reasons.get(f"metrics.{name}"))
    }
    return evolve(recipe, metrics=recipe.metrics | metrics, **sides)
