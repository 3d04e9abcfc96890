"""A run's folder: its files, and who may write to it."""

import json
import shutil
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import tomli_w

from glyphforge.core.recipe.schema import Recipe, Table
from glyphforge.model.header import Header, load_header
from glyphforge.model.local_files import LOCAL_PATHS, RECIPE, with_local_paths
from glyphforge.model.storage import CHECKPOINT, MODEL, DamagedFile
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.files import is_vacant, locked, rename, replacing, write_text

_LOCK = ".lock"
_DRAWN = "drawn-glyphs.sfnt"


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

    def saved_header(self) -> Header | None:
        """The checkpoint's, or if that is lost, the model's."""
        for file in (self.checkpoint, self.model):
            with suppress(DamagedFile):
                return load_header(file)
        return None

    def local_recipe(self, header: Header) -> Table:
        """A saved header's recipe, with the paths that it had on this machine."""
        return with_local_paths(self.path, header.recipe)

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
            rename(export, earlier := export.with_stem(f"model-{step}"))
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
