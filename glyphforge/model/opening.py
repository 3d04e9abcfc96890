"""Opening a model file."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from attrs import frozen
from torch import Tensor
from torch.overrides import TorchFunctionMode

from glyphforge.core.recipe.schema import Recipe
from glyphforge.model.drawing import Model
from glyphforge.model.hand.hand import saved_hand, without_hand
from glyphforge.model.header import Header, load_header
from glyphforge.model.networks import build_encoders, build_generator
from glyphforge.model.saved_recipe import saved_recipe
from glyphforge.model.storage import CHECKPOINT, EMA, MODEL, DamagedFile, damaged, load_weights
from glyphforge.support.console import log
from glyphforge.support.devices import choose_device
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.public_functions import public_function


def model_file(run: str | Path) -> Path:
    return Path(run) / MODEL if Path(run).is_dir() else Path(run)


@frozen
class SavedModel:
    """A model's file, read but not yet built."""

    file: Path
    header: Header
    weights: dict[str, Tensor]

    @property
    def unfinished(self) -> str | None:
        step, steps = self.header.step, self.header.planned_steps
        if self.header.is_finished:
            return None
        return (
            f"The model is unfinished: it has trained for {step:,} of {steps:,} steps. "
            "Repeat its training command to finish it."
        )


def read_model(run: str | Path) -> SavedModel:
    """A run's checkpoint holds its model too, and stands in where that is lost."""
    file = model_file(run)
    try:
        saved = SavedModel(file, load_header(file), load_weights(file))
    except DamagedFile as damage:
        if file.name == MODEL:
            with suppress(DamagedFile):
                spare = file.with_name(CHECKPOINT)
                saved = SavedModel(spare, load_header(spare), load_weights(spare, EMA))
                log.warning("%s is missing or damaged, so %s is read instead.", file, spare.name)
                return saved
        raise damage
    if any(name.startswith(EMA) for name in saved.weights):
        raise GlyphforgeError(f"{file} is a checkpoint. Give the run's folder or its {MODEL}.")
    return saved


class _NoLargerThan(TorchFunctionMode):
    """Stops a build before it takes much more memory than the saved weights account for."""

    _MAKERS = (torch.empty, torch.zeros, torch.ones, torch.rand, torch.randn)
    _LEAST = 2**12  # so that countless tiny layers count too
    _SPARE = 2**25  # for tables that are computed and not saved

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.left = self._SPARE + 4 * sum(max(w.numel(), self._LEAST) for w in weights.values())

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        if func in self._MAKERS and args:
            self.left -= max(torch.empty(*args, device="meta").numel(), self._LEAST)
            if self.left < 0:
                raise RuntimeError("it is larger than its weights")
        return func(*args, **(kwargs or {}))


def open_model(saved: SavedModel, recipe: Recipe, device: str) -> Model:
    header = saved.header
    context = recipe.context(header.alphabet, header.styles)
    weights = without_hand(saved.weights)
    try:
        hand = saved_hand(saved.weights, context.size)
    except ValueError:
        raise damaged(saved.file) from None
    try:
        with torch.random.fork_rng([]), _NoLargerThan(weights):
            encoders, context = build_encoders(recipe, context, header.token_counts)
            generator = build_generator(recipe, context, encoders)
        generator.load_state_dict(weights)
    except (RuntimeError, TypeError, OverflowError) as error:
        versions = ", ".join(" ".join(each) for each in header.plugins.items())
        raise GlyphforgeError(
            f"The weights in {saved.file} do not fit its generator, {recipe.generator.use}. "
            f"The file is damaged, or needs what it was saved by: {versions}."
        ) from error
    chosen = choose_device(device)
    generator.to(chosen, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Model(recipe, header, generator.requires_grad_(False).eval(), chosen, hand)


@public_function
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
    saved = read_model(run)
    datasets = {"source": source}
    recipe = saved_recipe(saved.file, saved.header, datasets, allow_import, for_scoring=False)
    model = open_model(saved, recipe, device)
    if saved.unfinished:
        log.warning("%s", saved.unfinished)
    return model
