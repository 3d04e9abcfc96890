"""List the files of a data folder."""

import os
from collections import deque
from pathlib import Path

from attrs import frozen

from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.output_folder import NOTICE

_UNFINISHED = "is unfinished: repeat the `generate` or `segment` command that began it"
_RUN_FILES = frozenset({"checkpoint.safetensors", "model.safetensors", "local-paths.json"})


@frozen
class Listing:
    """Paths are relative and have forward slashes, so that their order is the same everywhere."""

    files: list[str]
    unopened: dict[str, str]
    """The folders whose files are left out, and why."""


def list_folder(root: Path) -> Listing:
    """Every file in `root` and below it, but for hidden ones and those of runs.

    Links are followed. A folder with several names is listed once, by its real name if it can be.
    """
    files, unopened = [], {}
    real_root = Path(os.path.realpath(root))
    seen = set(real_root.parents)  # a link to one of these is a loop
    waiting = deque([""])
    while waiting:
        prefix = waiting.popleft()
        if (real := Path(os.path.realpath(root / prefix))) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(real) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            unopened[prefix or "./"] = f"it cannot be opened: {error.strerror}"
            continue
        if prefix and any(entry.name in _RUN_FILES for entry in entries):
            continue
        if any(entry.name == NOTICE for entry in entries):
            if not prefix:
                raise GlyphforgeError(f"{root} {_UNFINISHED}.")
            unopened[prefix] = f"it {_UNFINISHED}"
            continue
        for entry in entries:
            if entry.name.startswith((".", "__MACOSX")):
                continue
            if entry.is_symlink():
                # Unlike the entry's own test, this one is false for a link to itself.
                if is_folder := os.path.isdir(entry):  # noqa: PTH112
                    waiting.append(f"{prefix}{entry.name}/")
            elif is_folder := entry.is_dir():
                waiting.appendleft(f"{prefix}{entry.name}/")
            if not is_folder:
                files.append(prefix + entry.name)
    return Listing(sorted(files), unopened)


def data_files(folder: Path) -> list[Path]:
    """The files that a dataset in `folder` may be made of, in a fixed order."""
    return [folder / name for name in list_folder(folder).files]
