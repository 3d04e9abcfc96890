"""Opening the runs and image folders that are to be compared."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from attrs import frozen

from glyphforge.core.recipe.schema import MAX_SEED
from glyphforge.evaluation.evidence import Evidence
from glyphforge.evaluation.image_folders import read_folder, training_data_for
from glyphforge.evaluation.references import gather_evidence
from glyphforge.model.header import Header
from glyphforge.model.opening import open_model, read_model
from glyphforge.model.run_folder import RunFolder
from glyphforge.model.same_run import defining_settings
from glyphforge.model.saved_recipe import saved_recipe
from glyphforge.model.storage import MODEL
from glyphforge.model.training_data import load_training_data
from glyphforge.support.devices import choose_device
from glyphforge.support.errors import GlyphforgeError

_IF_READ_DIFFERENTLY = " If the files have not changed, repeat its training command first."


@frozen
class Contender:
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


def _training(header: Header) -> str:
    settings = defining_settings(header.recipe)
    del settings["training.seed"]
    return json.dumps([settings, header.step, header.data, header.code], sort_keys=True)


def _open_run(
    run: Path,
    datasets: Mapping[str, str | Path | None],
    seed: int,
    device: str,
    allow_import: Collection[str],
) -> Contender:
    saved = read_model(run)
    header = saved.header
    recipe = saved_recipe(saved.file, header, datasets, allow_import, for_scoring=True)
    model = open_model(saved, recipe, device)
    try:
        corpus = load_training_data(recipe, header.moves_source)
    except GlyphforgeError as error:
        hint = "Name the run's data with --source or --target."
        raise GlyphforgeError(f"{error} {hint}") from error
    if corpus.fingerprint() != header.data:
        raise GlyphforgeError(
            f"The data of {run} has changed since it trained, so its held-out texts may have "
            "too. It is scored on its own data alone: name that with --source or --target."
            + _IF_READ_DIFFERENTLY
            * (header.files is None)
        )
    evidence = gather_evidence(model, corpus, seed)
    notes = [saved.unfinished] if saved.unfinished else []
    return Contender(run, evidence, header.step, recipe.training.seed, _training(header), notes)


def open_contenders(
    runs: Sequence[str | Path],
    *,
    source: str | Path | None,
    target: str | Path | None,
    recipe: str | Path | None,
    seed: int,
    device: str,
    allow_import: Collection[str],
) -> Iterator[Contender]:
    """One at a time, in order. Folders are scored as the first run is, if there is one."""
    if not 0 <= seed <= MAX_SEED:
        raise GlyphforgeError(f"--seed must be 0 or more and at most {MAX_SEED}, not {seed}.")
    if not (paths := list(map(Path, runs))):
        raise GlyphforgeError("Name a run or a folder of labelled images.")

    def open_run(path: Path) -> Contender:
        return _open_run(path, {"source": source, "target": target}, seed, device, allow_import)

    folders = list(filter(_is_image_folder, paths))
    first = next((open_run(path) for path in paths if path not in folders), None)
    if first and recipe:
        raise GlyphforgeError(f"--recipe is for folders alone. The run {first.path} has its own.")
    corpus = first.evidence.corpus if first else training_data_for(folders, target, source, recipe)
    for path in paths:
        if path in folders:
            references, images, notes = read_folder(path, corpus, beside_run=first is not None)
            yield Contender(
                path, references.evidence(images, seed, choose_device(device)), notes=notes
            )
        else:
            yield first if first and path == first.path else open_run(path)
