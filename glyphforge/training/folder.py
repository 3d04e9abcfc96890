"""A run's folder: who may write to it, and whether a command continues what it holds."""

import hashlib
import inspect
import json
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from glyphforge.errors import GlyphforgeError
from glyphforge.files import is_vacant, locked, write_text
from glyphforge.recipe.schema import Recipe, Table, option_fields

MODEL = "model.safetensors"
_LOCK = ".lock"
_DRAWN = "drawn-glyphs.sfnt"
# These change neither the weights nor the data. Data that moved is known by its fingerprint.
_MAY_CHANGE = (
    "training.steps",
    "training.checkpoint_seconds",
    "data.source.path",
    "data.target.path",
    "data.source.text_file",
    "data.target.text_file",
    "metrics.",
)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.recipe = path / "recipe.toml"
        self.model = path / MODEL
        self.checkpoint = path / "checkpoint.safetensors"
        self.metrics = path / "metrics.jsonl"
        self.held_out = path / "held-out.txt"
        self.samples = path / "samples"
        self.board = path / "tensorboard"
        self.evaluation = path / "evaluation.json"
        self.report = path / "report.html"
        self.drawn = path / _DRAWN
        """Only `complete` writes this: the designer's glyphs as they were when training began."""

    def require_ours(self) -> None:
        """A run writes its checkpoint first, so a folder without one must hold nothing."""
        if not (self.checkpoint.exists() or is_vacant(self.path, but_for=(_DRAWN, "font"))):
            raise GlyphforgeError(
                f"{self.path} holds other files and no checkpoint to continue from. "
                "Choose a new or empty --out."
            )

    def locked(self) -> AbstractContextManager[None]:
        refusal = f"Another run is writing to {self.path}. Wait for it, or choose another --out."
        return locked(self.path / _LOCK, refusal)

    def logged(self) -> list[dict[str, float]]:
        """The whole lines of metrics.jsonl. A killed run may have left half of one."""
        text = self.metrics.read_text(encoding="utf-8") if self.metrics.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]

    def log(self, values: Mapping[str, float]) -> None:
        with self.metrics.open("a", encoding="utf-8", newline="\n") as file:
            file.write(json.dumps(values) + "\n")

    def forget_after(self, step: int) -> None:
        """Drop log lines for steps that will be trained again."""
        kept = [line for line in self.logged() if line["step"] <= step]
        write_text(self.metrics, "".join(json.dumps(line) + "\n" for line in kept))

    def reported_step(self) -> int | None:
        if not (self.evaluation.exists() and self.report.exists()):
            return None
        return int(json.loads(self.evaluation.read_text(encoding="utf-8"))["step"])


def code_fingerprints(recipe: Recipe) -> dict[str, str]:
    """A hash of each third-party component's module. The format version covers our own."""
    hashes = {}
    for path, chosen in recipe.components():
        ours = chosen.installed and chosen.installed.distribution == "glyphforge"
        if not ours and not path.startswith("metrics."):
            try:
                code = Path(inspect.getfile(type(chosen.options))).read_bytes()
            except (OSError, TypeError):  # defined in a notebook or at the prompt
                code = b""
            hashes[path] = hashlib.sha256(code).hexdigest()
    return hashes


def _flat(table: Table, prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def defining_settings(table: Table) -> Table:
    """By dotted path, the settings of a recipe that decide what it learns."""
    free = tuple(key for key in _MAY_CHANGE if key != "training.steps")
    return {key: value for key, value in _flat(table) if not key.startswith(free)}


def _at_default(recipe: Recipe) -> Iterator[str]:
    tables = [("data", recipe.data), ("training", recipe.training)]
    for path, options in [*tables, *((path, each.options) for path, each in recipe.components())]:
        for name, field in option_fields(type(options)).items():
            if getattr(options, name) == field.default:
                yield f"{path}.{name}"


def require_same_run(
    folder: Path, recipe: Recipe, saved: Mapping[str, Any], asked: Mapping[str, Any]
) -> None:
    """Compare two checkpoint headers. Only more steps may be asked for."""
    now = dict(_flat(asked["recipe"]))
    # An option that a later release added is absent from the checkpoint, and was at its default.
    before = {key: now.get(key) for key in _at_default(recipe)} | dict(_flat(saved["recipe"]))
    changes = [
        f"{key} was {before.get(key)!r} and is now {now.get(key)!r}"
        for key in sorted(before.keys() | now.keys())
        if before.get(key) != now.get(key) and not key.startswith(_MAY_CHANGE)
    ]
    if now["training.steps"] < before["training.steps"]:  # type: ignore[operator]
        changes.append(f"it runs to step {before['training.steps']}, not {now['training.steps']}")
    if not changes and saved["data"] != asked["data"]:
        changes.append("its training data has changed")
    if not changes:
        edited = [path for path, code in asked["code"].items() if saved["code"].get(path) != code]
        changes += [f"the code of {path} has changed" for path in edited]
    if changes:
        raise GlyphforgeError(
            f"{folder} holds a different run: {'; '.join(changes)}. Choose another --out."
        )
