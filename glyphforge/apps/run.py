"""`glyphforge run`: start, continue or extend a run, then report on it."""

import json
from collections.abc import Mapping
from contextlib import closing, nullcontext, suppress
from pathlib import Path

import torch
from attrs import frozen
from torch import Tensor

from glyphforge.apps.report.page import report_page
from glyphforge.core.recipe.loading import load_recipe
from glyphforge.evaluation.references import gather_evidence
from glyphforge.evaluation.results import score
from glyphforge.model.drawing import Model
from glyphforge.model.local_files import record_paths, without_paths
from glyphforge.model.opening import model_header
from glyphforge.model.plugin_code import code_fingerprints
from glyphforge.model.run_folder import RunFolder, is_up_to_date, require_same_run
from glyphforge.model.storage import DamagedFile, load_header, load_weights, save_tensors
from glyphforge.model.training_data import TrainingData, load_training_data
from glyphforge.reading.labels.checking import is_text
from glyphforge.support.console import log, warn_skipped
from glyphforge.support.devices import choose_device, reusing_memory
from glyphforge.support.errors import GlyphforgeError, counted
from glyphforge.support.files import write_text
from glyphforge.support.public_functions import public_function
from glyphforge.training.distributed import Ranks, joined
from glyphforge.training.loop import Loop, follow
from glyphforge.training.summary import describe_paths
from glyphforge.training.tensorboard import Board, require_tensorboard
from glyphforge.training.trainer import Trainer


@frozen
class Run:
    """A finished run. Under `torchrun`, only rank 0 has its metrics."""

    folder: Path
    steps: int
    metrics: dict[str, float | None]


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
    checked = load_recipe(
        recipe, source=source, target=target, encoding=encoding, settings=settings
    )
    folder = RunFolder(Path(out) if out else Path("runs", checked.name))
    if tensorboard:
        require_tensorboard()
    with joined(choose_device(device)) as (ranks, own_device):
        if ranks.rank == 0:
            folder.require_ours()
        corpus = load_training_data(checked)
        with (
            torch.random.fork_rng([own_device] if own_device.type == "cuda" else []),
            reusing_memory(own_device),
        ):
            if ranks.rank > 0:
                _assist(corpus, own_device, ranks)
                return Run(folder.path, checked.training.steps, {})
            with folder.locked():
                metrics = _finish(corpus, folder, own_device, ranks, tensorboard)
    return Run(folder.path, checked.training.steps, metrics)


def _assist(corpus: TrainingData, device: torch.device, ranks: Ranks) -> None:
    """What every rank but the first does. It needs no access to the run's folder."""
    start = ranks.broadcast(None)
    if start is None:  # the run is finished
        return
    trainer = Trainer(corpus, device, ranks)
    data, trainer.steps_done = start
    if data != corpus.fingerprint():
        raise GlyphforgeError(f"Rank {ranks.rank} has other training data than rank 0.")
    ranks.copy_from_first(trainer.state().values())
    follow(trainer)


def _finish(
    corpus: TrainingData, folder: RunFolder, device: torch.device, ranks: Ranks, tensorboard: bool
) -> dict[str, float | None]:
    """Do whatever the folder still lacks, and give the final scores."""
    recipe, steps = corpus.recipe, corpus.recipe.training.steps
    header = model_header(corpus) | {"code": code_fingerprints(recipe)}
    saved = folder.saved_header()
    earlier_recipe = saved and folder.local_recipe(saved)
    if saved and saved["step"] > 0:  # at step 0, a mended recipe may take the run's place
        require_same_run(folder.path, recipe, saved, header)
    model_step, state = _model_step(folder), _checkpoint(folder)
    finished = model_step == steps and (state is None or state.step == steps)
    scores = folder.final_scores(steps) if finished else None
    if (
        scores is not None
        and saved
        and is_up_to_date(folder.local_recipe(saved), recipe, saved, header)
    ):
        log.info("%s is finished, at step %d. More --steps extend it.", folder.path, steps)
        ranks.broadcast(None)
        return scores
    if folder.final_scores(steps) is not None:  # or a kill would leave them looking current
        folder.evaluation.unlink()
    record_paths(folder.path, recipe)
    trainer = Trainer(corpus, device, ranks)
    _introduce(corpus, trainer)
    model = Model(recipe, header, trainer.ema, device)
    if only_report := finished and state is None:  # a report needs no checkpoint
        trainer.ema.load_state_dict(weights := load_weights(folder.model))
        save_tensors(folder.model, weights, header | {"step": steps})
        trainer.steps_done = steps
        ranks.broadcast(None)
    else:
        if saved:
            _continue(trainer, folder, state, saved["recipe"]["training"]["steps"], model_step)
        del state
        ranks.broadcast((header["data"], trainer.steps_done))
        ranks.copy_from_first(trainer.state().values())
    loop = Loop(trainer, model, corpus, folder, header)
    if not only_report:
        loop.save()
    folder.forget_after(trainer.steps_done)
    folder.write_recipe(recipe, earlier_recipe)
    write_text(folder.held_out, "".join(f"{text}\n" for text in corpus.held_out))
    folder.samples.mkdir(exist_ok=True)
    with (
        closing(Board(folder.board, trainer.steps_done)) if tensorboard else nullcontext() as board
    ):
        loop.run(board)
    return _report(model, corpus, folder, describe_paths(trainer))


def _report(
    model: Model, corpus: TrainingData, folder: RunFolder, setup: str
) -> dict[str, float | None]:
    log.info("Evaluating.")
    recipe, evidence = corpus.recipe, gather_evidence(model, corpus)
    evaluation = score(Path(folder.path.resolve().name), recipe.training.steps, recipe, evidence)
    evaluation.log()
    evaluation.notes = [without_paths(note, recipe) for note in evaluation.notes]
    write_text(folder.report, report_page(evaluation, evidence, folder.logged(), setup))
    write_text(folder.evaluation, json.dumps(evaluation.as_json(), ensure_ascii=False, indent=2))
    log.info("Done. The report is %s", folder.report)
    return evaluation.metrics


def _introduce(corpus: TrainingData, trainer: Trainer) -> None:
    for side, images in corpus.sides.items():
        log.info("%s: %s, %s.", side.title(), corpus.names[side], counted(len(images), "image"))
        warn_skipped(f"Left out of the {side}", images.skipped)
    log.info("Held out: %s.", counted(len(corpus.held_out), "text"))
    for encoder, reasons in trainer.sampler.unsupported().items():
        of_texts = {text: reason for text, reason in reasons.items() if is_text(text)}
        warn_skipped(f"No code from encoders.{encoder}", of_texts)
    log.info("%s", describe_paths(trainer))


@frozen
class _Checkpoint:
    step: int
    tensors: dict[str, Tensor]


def _checkpoint(folder: RunFolder) -> _Checkpoint | None:
    with suppress(DamagedFile):
        if step := load_header(folder.checkpoint)["step"]:
            return _Checkpoint(step, load_weights(folder.checkpoint))
    return None


def _model_step(folder: RunFolder) -> int:
    """0 if the model is lost."""
    with suppress(DamagedFile):
        load_weights(folder.model)
        return int(load_header(folder.model)["step"])
    return 0


def _continue(
    trainer: Trainer, folder: RunFolder, state: _Checkpoint | None, planned: int, model_step: int
) -> None:
    if state is None:
        if model_step:
            log.warning("%s is missing or damaged, so training starts again.", folder.checkpoint)
            folder.keep_model(model_step)
        folder.retire_export(model_step)
        return
    try:
        trainer.restore(state.tensors, state.step)
    except (RuntimeError, KeyError) as error:
        raise GlyphforgeError(f"{folder.checkpoint} does not fit its recipe: {error}") from error
    if model_step == planned < trainer.training.steps:
        folder.keep_model(model_step)
    if not model_step:
        log.warning("%s is missing or damaged, and is written again.", folder.model)
    log.info("Continuing from step %d.", state.step)
