"""The user's own files that a recipe names.

People share models, so a model holds each file's name and digest, and never its path. The paths
stay in the run's folder. Either file may come from a stranger, so a path is followed only if
something shows that this model did train on what lies there.
"""

import copy
import hashlib
import json
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from attrs import frozen

from glyphforge.core.recipe.schema import Recipe, Table, assign, flatten
from glyphforge.model.storage import MODEL
from glyphforge.reading.listing import data_files
from glyphforge.support.files import write_text

LOCAL_PATHS = "local-paths.json"
RECIPE = "recipe.toml"
INIT = "training.init"


def digest_of(path: Path) -> str:
    """Of a file's bytes, or of the names and sizes in a folder. Empty if it cannot be read."""
    with suppress(OSError, ValueError):
        if path.is_dir():
            files = filter(Path.exists, data_files(path))  # a link may be broken
            listing = [(file.relative_to(path).as_posix(), file.stat().st_size) for file in files]
            return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def digests(recipe: Recipe) -> dict[str, str]:
    """A run that training starts from is known by its model."""
    return {
        key: digest_of(path / MODEL if key == INIT and path.is_dir() else path)
        for key, path in recipe.paths().items()
    }


def shareable_table(recipe: Recipe) -> Table:
    """The resolved recipe, with a bare name in place of each path."""
    table = recipe.table()
    for key, path in recipe.paths().items():
        assign(table, key, path.name)
    return table


def without_paths(text: str, recipe: Recipe) -> str:
    """The text, with the same change."""
    for path in sorted(recipe.paths().values(), key=lambda path: -len(str(path))):
        text = text.replace(str(path), path.name) if path.name else text
    return text


def _inode(path: Path) -> int:
    with suppress(OSError, ValueError):
        return path.stat().st_ino
    return 0


def record_paths(folder: Path, recipe: Recipe) -> None:
    """A stranger cannot know an inode number, so it shows that the record was made here."""
    record = {k: {"path": str(path), "inode": _inode(path)} for k, path in recipe.paths().items()}
    write_text(folder / LOCAL_PATHS, json.dumps(record, indent=2) + "\n")


def _recorded(folder: Path) -> dict[str, tuple[Path, int]]:
    try:
        record = json.loads((folder / LOCAL_PATHS).read_bytes())
        return {key: (Path(each["path"]), each["inode"]) for key, each in record.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def with_local_paths(folder: Path, table: Table) -> Table:
    """A saved recipe, with the paths that the run's folder records. Nothing is checked."""
    table = copy.deepcopy(table)
    for key, (path, _) in _recorded(folder).items():
        if key in dict(flatten(table)):
            assign(table, key, str(path))
    return table


@frozen
class Found:
    path: Path
    state: Literal["same", "changed", "unchecked"]
    """`unchecked` is for a model that was saved without digests."""


def _in_recipe_file(folder: Path, key: str) -> Path | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        table = tomllib.loads((folder / RECIPE).read_text(encoding="utf-8-sig"))
        return (folder / dict(flatten(table))[key]).resolve()  # type: ignore[operator]
    return None


def find(folder: Path, key: str, saved: Path, files: Mapping[str, str] | None) -> Found | None:
    """Where an option's file lies, for a model in `folder` whose header has `saved` and `files`."""
    if files is None:  # such a header holds whole paths, which count only in its own run's folder
        if saved != _in_recipe_file(folder, key):
            return None
        inside = saved.is_relative_to(folder.resolve())
        return Found(saved, "same" if inside or not saved.is_dir() else "unchecked")
    recorded, inode = _recorded(folder).get(key, (None, 0))
    beside = folder / saved.name
    for path in (recorded, beside if beside.is_file() else None):
        if path and files.get(key) and digest_of(path) == files[key]:
            return Found(path, "same")
    return Found(recorded, "changed") if recorded and inode and _inode(recorded) == inode else None
