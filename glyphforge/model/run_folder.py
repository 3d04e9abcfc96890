"""A run's folder: who may write to it, and whether a command continues what it holds."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import tomli_w

from glyphforge.core.recipe.schema import Recipe, Table, flatten, option_fields
from glyphforge.model.local_files import LOCAL_PATHS, RECIPE, with_local_paths
from glyphforge.model.storage import DamagedFile, load_header
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.files import is_vacant, locked, replacing, write_text

MODEL, CHECKPOINT = "model.safetensors", "checkpoint.safetensors"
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
    "data.source.encoding",
    "data.target.encoding",
    "metrics.",
)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.recipe = path / RECIPE
        self.model = path / MODEL
        self.checkpoint = path / CHECKPOINT
        self.metrics = path / "metrics.jsonl"
        self.held_out = path / "held-out.txt"
        self.samples = path / "samples"
        self.board = path / "tensorboard"
        self.evaluation = path / "evaluation.json"
        self.report = path / "report.html"
        self.drawn = path / _DRAWN
        """Only `complete` writes this: the designer's glyphs as they were when training began."""

    def _has_run(self) -> bool:
        marks = [self.path / LOCAL_PATHS], [self.recipe, self.held_out, self.metrics]
        return any(all(map(Path.exists, files)) for files in marks)

    def require_ours(self) -> None:
        """Refuse a folder that holds something other than a run."""
        vacant = is_vacant(self.path, but_for=(_DRAWN, "font"))
        if not (vacant or self._has_run() or self.saved_header()):
            raise GlyphforgeError(
                f"{self.path} holds other files and no checkpoint to continue from. "
                "Choose a new or empty --out."
            )

    def saved_header(self) -> dict[str, Any] | None:
        """The checkpoint's, or if that is lost, the model's."""
        for file in (self.checkpoint, self.model):
            with suppress(DamagedFile):
                return load_header(file)
        return None

    def local_recipe(self, header: Mapping[str, Any]) -> Table:
        """A saved header's recipe, with the paths that it had on this machine."""
        return with_local_paths(self.path, header["recipe"])

    def write_recipe(self, recipe: Recipe, before: Table | None) -> None:
        """`before` is what was written last. A file that differs from it is the user's own."""
        text = tomli_w.dumps(recipe.table())
        ours = [each.encode() for each in (text, tomli_w.dumps(before or {}))]
        edited = self.recipe.exists() and self.recipe.read_bytes() not in ours
        write_text(self.path / "recipe-resolved.toml" if edited else self.recipe, text)

    def keep_model(self, step: int) -> None:
        """Copy the model aside, before training replaces it."""
        earlier = self.model.with_stem(f"model-{step}")
        with replacing(earlier) as temporary:
            shutil.copyfile(self.model, temporary)
        log.info("The model of step %d is kept as %s.", step, earlier)

    def retire_export(self, step: int) -> None:
        """model.onnx must never hold other weights than the model beside it."""
        if (export := self.model.with_suffix(".onnx")).exists():
            earlier = export.replace(export.with_stem(f"model-{step}"))
            log.info("The export of step %d is kept as %s. Export again when done.", step, earlier)

    def locked(self) -> AbstractContextManager[None]:
        refusal = f"Another run is writing to {self.path}. Wait for it, or choose another --out."
        return locked(self.path / _LOCK, refusal)

    def logged(self) -> list[dict[str, float]]:
        """The sound lines of metrics.jsonl. A killed run may have left half of one."""
        lines = []
        for line in self.metrics.read_bytes().splitlines() if self.metrics.exists() else ():
            with suppress(ValueError, AttributeError, KeyError):
                values = json.loads(line)
                if all(type(value) in (int, float) for value in values.values()) and values["step"]:
                    lines.append(values)
        return lines

    def log(self, values: Mapping[str, float]) -> None:
        with self.metrics.open("a", encoding="utf-8", newline="\n") as file:
            file.write(json.dumps(values) + "\n")

    def forget_after(self, step: int) -> None:
        """Drop log lines for steps that will be trained again."""
        kept = [line for line in self.logged() if line["step"] <= step]
        write_text(self.metrics, "".join(json.dumps(line) + "\n" for line in kept))

    def final_scores(self, step: int) -> dict[str, float | None] | None:
        """The metrics at this step, if they and the files written with them are intact."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            evaluation = json.loads(self.evaluation.read_bytes())
            if evaluation["step"] == step and self.report.exists() and self.held_out.exists():
                return dict(evaluation["metrics"])
        return None


def defining_settings(table: Table) -> Table:
    """By dotted path, the settings of a recipe that decide what it learns."""
    free = tuple(key for key in _MAY_CHANGE if key != "training.steps")
    return {key: value for key, value in flatten(table) if not key.startswith(free)}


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
    now = dict(flatten(asked["recipe"]))
    # An option that a later release added is absent from the checkpoint, and was at its default.
    before = {key: now.get(key) for key in _at_default(recipe)} | dict(flatten(saved["recipe"]))
    changes = [
        f"{key} was {before.get(key)!r} and is now {now.get(key)!r}"
        for key in sorted(before.keys() | now.keys())
        if before.get(key) != now.get(key) and not key.startswith((*_MAY_CHANGE, *asked["files"]))
    ]
    changes += [
        f"the file of {key} has changed"
        for key, digest in saved.get("files", {}).items()
        if digest != asked["files"].get(key) and not key.startswith(("data.", "metrics."))
    ]
    if now["training.steps"] < before["training.steps"]:  # type: ignore[operator]
        changes.append(f"it runs to step {before['training.steps']}, not {now['training.steps']}")
    if not changes and saved["data"] != asked["data"]:
        changes.append("its training data has changed")
    if not changes:
        edited = [key for key, code in saved["code"].items() if asked["code"].get(key) != code]
        changes += [
            f"the code of {key.replace(':', ' in the module ')} has changed" for key in edited
        ]
    if changes:
        raise GlyphforgeError(
            f"{folder} holds a different run: {'; '.join(changes)}. Choose another --out."
        )


def is_up_to_date(
    local: Table, recipe: Recipe, saved: Mapping[str, Any], asked: Mapping[str, Any]
) -> bool:
    """Whether the same run also has the same metrics, and the same files in the same places."""
    now = dict(flatten(recipe.table()))
    before = {key: now[key] for key in _at_default(recipe) if key in now} | dict(flatten(local))
    same_metrics = local["metrics"].keys() == recipe.metrics.keys()
    return before == now and same_metrics and saved.get("files", asked["files"]) == asked["files"]
