"""Hashes of third-party code, so that a run is not continued by other code than began it."""

import ast
import hashlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from glyphforge.core.recipe.schema import Recipe

_OURS = ("glyphforge", "glyphforge_builtin")


def _file_of(module: str) -> Path | None:
    """Found without importing anything."""
    if file := getattr(sys.modules.get(module), "__file__", None):
        return Path(file)
    package, _, name = module.rpartition(".")
    if not package:
        spec = PathFinder.find_spec(name)
    elif (parent := _file_of(package)) and parent.stem == "__init__":
        spec = PathFinder.find_spec(name, [str(parent.parent)])
    else:
        return None
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


def _imports(module: str, file: Path) -> Iterator[str]:
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    with suppress(SyntaxError, ValueError, ImportError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _is_library(module: str, file: Path) -> bool:
    installed = (sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
    in_packages = {"site-packages", "dist-packages"} & set(file.parts)
    # `pip install --target` and clusters' modules put libraries in folders of any name.
    root = file.parents[min(module.count(".") + (file.stem == "__init__"), len(file.parents) - 1)]
    return module.partition(".")[0] in _OURS or any(
        [in_packages, *map(file.is_relative_to, installed), *root.glob("*.dist-info/RECORD")]
    )


def own_modules(start: str) -> dict[str, Path]:
    """A module and what it imports, however indirectly, of its own package or the user's files."""
    found, waiting, top = dict[str, Path](), [start], start.partition(".")[0]
    while waiting:
        module = waiting.pop()
        file = None if module in found else _file_of(module)
        if (
            file
            and file.is_file()
            and (module.partition(".")[0] == top or not _is_library(module, file))
        ):
            found[module] = file
            waiting += _imports(module, file)
    return found


def code_fingerprints(recipe: Recipe) -> dict[str, str]:
    """By a component's path in the recipe, and for its helper modules by `path:module`."""
    hashes = {}
    for path, chosen in recipe.components():
        ours = chosen.installed and chosen.installed.is_built_in
        if ours or path.startswith("metrics."):  # the format version covers our own code
            continue
        home = type(chosen.options).__module__
        hashes[path] = hashlib.sha256().hexdigest()  # for a class that was typed at the prompt
        for module, file in sorted(own_modules(home).items()):
            key = path if module == home else f"{path}:{module}"
            hashes[key] = hashlib.sha256(file.read_bytes()).hexdigest()
    return hashes
