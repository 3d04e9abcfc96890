"""The model file: what it holds, and opening it."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import torch
from attrs import asdict

from glyphforge.corpus import Corpus
from glyphforge.devices import choose_device
from glyphforge.errors import GlyphforgeError
from glyphforge.generation.model import Model
from glyphforge.networks import build_encoders, build_writer
from glyphforge.recipe.loading import checked_recipe, dataset_table
from glyphforge.recipe.schema import Recipe, Table
from glyphforge.storage import load_header, load_tensors
from glyphforge.training.folder import MODEL


def model_header(corpus: Corpus) -> dict[str, Any]:
    """What a model file holds besides its weights."""
    recipe, context = corpus.recipe, corpus.context()
    installed = [chosen.installed for _, chosen in recipe.components() if chosen.installed]
    return {
        "name": recipe.name,
        "recipe": recipe.table(),
        "alphabet": context.alphabet,
        "styles": list(context.styles),
        "placement": asdict(corpus.placement),
        # Without a source to copy from, a model knows only the texts it has seen.
        "trained_texts": None if recipe.source else list(corpus.target.rows_by_text()),
        "plugins": {each.distribution: each.version for each in installed},
        "data": corpus.fingerprint(),
    }


def model_file(run: str | Path) -> Path:
    return Path(run) / MODEL if Path(run).is_dir() else Path(run)


def saved_recipe(
    file: Path,
    header: Mapping[str, Any],
    datasets: Mapping[str, str | Path | None],
    allow_import: Collection[str],
    *,
    with_metrics: bool,
) -> Recipe:
    """The parts of a saved recipe that generating, or evaluating, needs. No other is imported."""
    saved = header["recipe"]
    encoder = saved["generator"].get("encoder")
    data: Table = dict(saved["data"])
    for side, path in datasets.items():
        if path is not None:
            if side not in data:
                raise GlyphforgeError(f"The model {file} has no {side} to replace.")
            data[side] = dataset_table(path, data[side])
    if not with_metrics:
        del data["target"]
    table = {
        "data": data,
        "generator": saved["generator"],
        "encoders": {encoder: saved["encoders"][encoder]} if encoder else {},
        "metrics": saved["metrics"] if with_metrics else {},
        "training": saved["training"],
    }
    return checked_recipe(str(file), table, file.parent, allowed_imports=allow_import)


def open_model(file: Path, header: Mapping[str, Any], recipe: Recipe, device: str) -> Model:
    context = recipe.context(header["alphabet"], header["styles"])
    with torch.random.fork_rng([]):
        encoders, context = build_encoders(recipe, context)
        writer = build_writer(recipe, context, encoders)
    weights = load_tensors(file)
    if any(name.startswith("average.") for name in weights):
        raise GlyphforgeError(f"{file} is a checkpoint. Give the run's folder or its {MODEL}.")
    try:
        writer.load_state_dict(weights)
    except RuntimeError as error:
        versions = ", ".join(" ".join(each) for each in header["plugins"].items())
        raise GlyphforgeError(
            f"The weights in {file} do not fit its generator, {recipe.generator.use}. "
            f"Install what it was saved by: {versions}."
        ) from error
    chosen = choose_device(device)
    writer.to(chosen, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Model(recipe, header, writer.requires_grad_(False).eval(), chosen)


def load_model(
    run: str | Path,
    *,
    source: str | Path | None = None,
    device: str = "auto",
    allow_import: Collection[str] = (),
) -> Model:
    """Open a run's folder or a model file.

    A model whose generator is `"module:Class"` opens only if `allow_import` names the module.
    """
    file = model_file(run)
    header = load_header(file)
    recipe = saved_recipe(file, header, {"source": source}, allow_import, with_metrics=False)
    return open_model(file, header, recipe, device)
