"""Taking up a run from whichever of its checkpoint and its model are still sound."""

from contextlib import suppress
from pathlib import Path

from glyphforge.model.header import load_header
from glyphforge.model.run_folder import RunFolder
from glyphforge.model.storage import DamagedFile, load_tensors, load_weights
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError
from glyphforge.training.trainer import Trainer


def sound_step(file: Path) -> int:
    """The step that a model or a checkpoint holds, or 0 if it is missing or damaged."""
    with suppress(DamagedFile):
        load_weights(file)
        return load_header(file).step
    return 0


def resume(trainer: Trainer, folder: RunFolder, checkpoint_step: int, model_step: int) -> None:
    """Restore the trainer, and set aside what its next save would destroy."""
    if not checkpoint_step:
        if model_step:
            log.warning("%s is missing or damaged, so training starts again.", folder.checkpoint)
            folder.keep_model(model_step)
        folder.retire_export(model_step)
        return
    try:
        trainer.restore(load_tensors(folder.checkpoint), checkpoint_step)
    except (RuntimeError, KeyError) as error:
        raise GlyphforgeError(f"{folder.checkpoint} does not fit its recipe: {error}") from error
    if not model_step:
        log.warning("%s is missing or damaged, and is written again.", folder.model)
    elif model_step == load_header(folder.model).planned_steps < trainer.training.steps:
        folder.keep_model(model_step)
    log.info("Continuing from step %d.", checkpoint_step)
