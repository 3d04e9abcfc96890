"""`training.init`: starting from the weights of another model."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from glyphforge.core.recipe.schema import is_bundled
from glyphforge.model.hand.hand import without_hand
from glyphforge.model.storage import CHECKPOINT, EMA, MODEL, load_metadata, load_weights
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError, choices, some
from glyphforge.training.trainer import Trainer, under

BASE_MODELS = Path(__file__).parents[1] / "bundled" / "models"
_GENERATOR = "networks.writer."


def _file(init: str) -> Path:
    if is_bundled(init):
        files, name = {f.stem: f for f in BASE_MODELS.glob("*.safetensors")}, init.partition(":")[2]
        if name not in files:
            raise GlyphforgeError(f"There is no bundled model {name!r}. {choices(name, files)}")
        return files[name]
    if not (path := Path(init)).is_dir():
        return path
    return path / CHECKPOINT if (path / CHECKPOINT).exists() else path / MODEL


def _weights(file: Path) -> dict[str, Tensor]:
    """By their names in a checkpoint. The generator's are the averaged ones, as in a model."""
    load_metadata(file)
    saved = load_weights(file)
    generator = without_hand(under(EMA, saved) or saved)
    networks = {name: weight for name, weight in saved.items() if name.startswith("networks.")}
    return networks | {p + name: w for p in (EMA, _GENERATOR) for name, w in generator.items()}


def _size(weights: Mapping[str, Tensor]) -> int:
    return sum(weight.numel() for weight in under(EMA, weights).values())


@torch.no_grad()
def start_from(trainer: Trainer, init: str) -> None:
    """Copy each weight that has the same name and shape. The optimisers start afresh."""
    try:
        given = _weights(_file(init))
    except GlyphforgeError as error:
        raise GlyphforgeError(f"training.init: {error}") from error
    own = trainer.state()
    fitting = {n: w for n, w in given.items() if n in own and w.shape == own[n].shape}
    if 2 * _size(fitting) < min(_size(own), _size(given)) or not _size(fitting):
        misfit = f"The generator of {init} has another design or size than this recipe's"
        if not is_bundled(init):
            raise GlyphforgeError(f"{misfit}. Give that model's [generator] table.")
        log.warning("%s, so training starts from random weights and needs more steps.", misfit)
        return
    for name, weight in fitting.items():
        own[name].copy_(weight)
    log.info("Starting from the weights of %s.", init)
    if new := [name for name in under(EMA, own) if EMA + name not in fitting]:
        log.warning(
            "These weights have another shape there, or are absent, so they start afresh: %s. "
            "To keep them, use that model's recipe.",
            some(new),
        )
