"""Opening the runs and image folders that are to be compared."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from glyphforge.core.recipe.schema import MAX_SEED
from glyphforge.evaluation.evidence import Evidence
from glyphforge.evaluation.image_folders import read_folder, training_data_for
from glyphforge.evaluation.references import gather_evidence
from glyphforge.model.opening import open_model, read_model
from glyphforge.model.run_folder import MODEL, RunFolder, defining_settings
from glyphforge.model.saved_recipe import saved_recipe
from glyphforge.model.training_data import TrainingData, load_training_data
from glyphforge.support.devices import choose_device
from glyphforge.support.errors import GlyphforgeError


@frozen
class Entry:
    """A run or a folder of images, ready to be scored."""

    path: Path
    evidence: Evidence
    step: int | None = None
    training_seed: int | None = None
    training: str | None = None
    """Equal for runs that differ in their seed alone."""
    notes: Sequence[str] = ()


def _is_image_folder(path: Path) -> bool:
    return path.is_dir() and not ((path / MODEL).exists() or RunFolder(path).checkpoint.exists())


def _training(header: Mapping[str, Any]) -> str:
    settings = defining_settings(header["recipe"])
    del settings["training.seed"]
    return json.dumps(
        [settings, header["step"], header["data"], header.get("code")], sort_keys=True
    )


@frozen(kw_only=True)
class Opener:
    source: str | Path | None
    target: str | Path | None
    recipe: str | Path | None
    seed: int
    device: str
    allow_import: Collection[str]

    def __attrs_post_init__(self) -> None:
        if not 0 <= self.seed <= MAX_SEED:
            raise GlyphforgeError(
                f"--seed must be 0 or more and at most {MAX_SEED}, not {self.seed}."
            )

    def _run(self, run: Path) -> Entry:
        saved = read_model(run)
        header = saved.header
        datasets = {"source": self.source, "target": self.target}
        recipe = saved_recipe(saved.file, header, datasets, self.allow_import, for_scoring=True)
        model = open_model(saved, recipe, self.device)
        try:
            corpus = load_training_data(recipe)
        except GlyphforgeError as error:
            hint = "Name the run's data with --source or --target."
            raise GlyphforgeError(f"{error} {hint}") from error
        if corpus.fingerprint() != header["data"]:
            raise GlyphforgeError(
                f"The data of {run} has changed since it trained, so its held-out texts may have "
                "too. It is scored on its own data alone: name that with --source or --target."
            )
        evidence = gather_evidence(model, corpus, self.seed)
        notes = [saved.unfinished] if saved.unfinished else []
        return Entry(run, evidence, header["step"], recipe.training.seed, _training(header), notes)

    def _folder(self, folder: Path, corpus: TrainingData, beside_run: bool) -> Entry:
        references, images, notes = read_folder(folder, corpus, beside_run)
        evidence = references.evidence(images, self.seed, choose_device(self.device))
        return Entry(folder, evidence, notes=notes)

    def entries(self, paths: Sequence[Path]) -> Iterator[Entry]:
        """One at a time, in order. Folders are scored as the first run is, if there is one."""
        if not paths:
            raise GlyphforgeError("Name a run or a folder of labelled images.")
        folders = list(filter(_is_image_folder, paths))
        first = next((self._run(path) for path in paths if path not in folders), None)
        if first and self.recipe:
            raise GlyphforgeError(
                f"--recipe is for folders alone. The run {first.path} has its own."
            )
        corpus = (
            first.evidence.corpus
            if first
            else training_data_for(folders, self.target, self.source, self.recipe)
        )
        for path in paths:
            if path in folders:
                yield self._folder(path, corpus, beside_run=first is not None)
            else:
                yield first if first and path == first.path else self._run(path)
