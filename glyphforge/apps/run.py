"""`glyphforge run`: start, continue or extend a run, then report on it."""

import json
from collections.abc import Mapping
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path

import torch
from attrs import evolve, frozen

from glyphforge.apps.report.page import report_page
from glyphforge.apps.report.sheets import save_preview
from glyphforge.core.recipe.loading import recipe_editions
from glyphforge.evaluation.references import gather_evidence
from glyphforge.evaluation.results import score
from glyphforge.model.drawing import Model
from glyphforge.model.hand.hand import without_hand
from glyphforge.model.header import header_for
from glyphforge.model.local_files import record_paths, without_paths
from glyphforge.model.run_folder import RunFolder
from glyphforge.model.same_run import as_begun, is_up_to_date, require_same_run
from glyphforge.model.storage import load_weights
from glyphforge.model.training_data import TrainingData, load_training_data
from glyphforge.reading.labels.checking import is_text
from glyphforge.support.console import log, warn_skipped
from glyphforge.support.devices import missing_cuda_build, reusing_memory
from glyphforge.support.errors import GlyphforgeError, counted
from glyphforge.support.files import write_text
from glyphforge.support.public_functions import public_function
from glyphforge.training.distributed import Ranks, process_group
from glyphforge.training.first_weights import start_from
from glyphforge.training.hand import hand_for
from glyphforge.training.loop import Loop, follow
from glyphforge.training.resuming import resume, sound_step
from glyphforge.training.summary import describe_setup
from glyphforge.training.tensorboard import Board, require_tensorboard
from glyphforge.training.trainer import Trainer


@frozen
class Run:
    """A finished run."""

    folder: Path
    """The run's folder."""
    steps: int
    """How many steps it has trained."""
    metrics: dict[str, float | None]
    """Its final scores. None means not judged. Under `torchrun`, only rank 0 has them."""


@public_function
def run(
    recipe: str | Path,
    *,
    source: str | Path | None = None,
    target: str | Path | None = None,
    out: str | Path | None = None,
    steps: int | None = None,
    seed: int | None = None,
    device: str = "auto",
    encoding: str | None = None,
    settings: Mapping[str, object] | None = None,
    tensorboard: bool = False,
) -> Run:
    """Train a recipe file or a bundled recipe into `out`, by default `runs/<recipe name>`.

    The same call continues an unfinished run, and more `steps` extend a finished one.
    `settings` overrides the recipe by dotted path: `{"losses.cycle.weight": 5}`.
    `encoding` is that of a folder's label files, where they are not Unicode.
    """
    shorthands = {"training.steps": steps, "training.seed": seed}
    settings = {**(settings or {}), **{k: v for k, v in shorthands.items() if v is not None}}
    editions = recipe_editions(recipe, source, target, encoding, settings)
    checked = next(editions)
    folder = RunFolder(Path(out) if out else Path("runs", checked.name))
    if tensorboard:
        require_tensorboard()
    with process_group(device) as (ranks, own_device):
        saved = None
        if ranks.rank == 0:
            folder.require_ours()
            saved = folder.saved_header()
        saved = ranks.broadcast(saved)
        checked = as_begun(checked, editions, saved)
        may_move_source = not saved or not saved.step or saved.moves_source
        template = saved.bundled_source if saved and saved.step else None
        training_data = load_training_data(checked, may_move_source, template)
        with (
            torch.random.fork_rng([own_device] if own_device.type == "cuda" else []),
            reusing_memory(own_device),
        ):
            if ranks.rank > 0:
                _assist(training_data, own_device, ranks)
                return Run(folder.path, checked.training.steps, {})
            with folder.locked():
                metrics = _finish(training_data, folder, own_device, ranks, tensorboard)
    return Run(folder.path, checked.training.steps, metrics)


def _assist(training_data: TrainingData, device: torch.device, ranks: Ranks) -> None:
    """What every rank but the first does. It needs no access to the run's folder."""
    start = ranks.broadcast(None)
    if start is None:  # the run is finished
        return
    trainer = Trainer(training_data, device, ranks)
    data, trainer.steps_done = start
    if data != training_data.fingerprint():
        raise GlyphforgeError(f"Rank {ranks.rank} has other training data than rank 0.")
    ranks.copy_from_first(trainer.state().values())
    follow(trainer)


def _finish(
    training_data: TrainingData,
    folder: RunFolder,
    device: torch.device,
    ranks: Ranks,
    tensorboard: bool,
) -> dict[str, float | None]:
    """Do whatever the folder still lacks, and give the final scores."""
    recipe, steps = training_data.recipe, training_data.recipe.training.steps
    header, saved = header_for(training_data), folder.saved_header()
    earlier_recipe = folder.local_recipe(saved) if saved else None
    if saved and saved.step > 0:  # at step 0, a mended recipe may take the run's place
        require_same_run(folder, recipe, saved, header)
    model_step, checkpoint_step = sound_step(folder.model), sound_step(folder.checkpoint)
    finished = model_step == steps and checkpoint_step in (0, steps)
    if (scores := folder.final_scores(steps)) is not None:
        if finished and saved and is_up_to_date(folder, recipe, saved, header):
            log.info("%s is finished, at step %d. More --steps extend it.", folder.path, steps)
            ranks.broadcast(None)
            return scores
        folder.evaluation.unlink()  # or a kill would leave these scores looking current
    trainer = Trainer(training_data, device, ranks)
    if recipe.training.init and not (checkpoint_step or finished):
        start_from(trainer, recipe.training.init)
    record_paths(folder.path, recipe)
    _introduce(training_data, trainer)
    hand = hand_for(training_data, folder, device)
    model = Model(recipe, header, trainer.ema, device, hand)
    only_report = finished and not checkpoint_step
    if only_report:
        trainer.ema.load_state_dict(without_hand(load_weights(folder.model)))
        evolve(header, step=steps).save(folder.model, model.tensors())
        trainer.steps_done = steps
        ranks.broadcast(None)
    else:
        resume(trainer, folder, checkpoint_step, model_step)
        ranks.broadcast((header.data, trainer.steps_done))
        ranks.copy_from_first(trainer.state().values())
    preview = partial(save_preview, model, training_data)
    loop = Loop(trainer, folder, header, preview, hand.tensors() if hand else None)
    if not only_report:
        loop.save()
    folder.forget_after(trainer.steps_done)
    folder.write_recipe(recipe, earlier_recipe)
    write_text(folder.held_out, "".join(f"{text}\n" for text in training_data.held_out))
    folder.samples.mkdir(exist_ok=True)
    with (
        closing(Board(folder.board, trainer.steps_done)) if tensorboard else nullcontext() as board
    ):
        loop.run(board)
    return _report(model, training_data, folder, describe_setup(trainer))


def _report(
    model: Model, training_data: TrainingData, folder: RunFolder, setup: str
) -> dict[str, float | None]:
    log.info("Evaluating.")
    recipe, evidence = training_data.recipe, gather_evidence(model, training_data)
    evaluation = score(Path(folder.path.resolve().name), recipe.training.steps, recipe, evidence)
    evaluation.log()
    evaluation.notes = [without_paths(note, recipe) for note in evaluation.notes]
    write_text(folder.report, report_page(evaluation, evidence, folder.logged(), setup))
    write_text(folder.evaluation, json.dumps(evaluation.as_json(), ensure_ascii=False, indent=2))
    log.info("Done. The report is %s", folder.report)
    return evaluation.metrics


def _introduce(training_data: TrainingData, trainer: Trainer) -> None:
    for side, images in training_data.sides.items():
        log.info(
            "%s: %s, %s.", side.title(), training_data.names[side], counted(len(images), "image")
        )
        warn_skipped(f"Left out of the {side}", images.skipped)
    log.info("Held out: %s.", counted(len(training_data.held_out), "text"))
    for encoder, reasons in trainer.sampler.unsupported().items():
        of_texts = {text: reason for text, reason in reasons.items() if is_text(text)}
        warn_skipped(f"No code from encoders.{encoder}", of_texts)
    log.info("%s", describe_setup(trainer))
    if advice := missing_cuda_build():
        log.warning("%s", advice)
