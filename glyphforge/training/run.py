"""`glyphforge run`: start, continue or extend a run, then report on it."""

import json
import shutil
from collections.abc import Mapping
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

import tomli_w
import torch
from attrs import frozen

from glyphforge.console import log, warn_skipped
from glyphforge.corpus import Corpus, load_corpus
from glyphforge.devices import choose_device
from glyphforge.errors import GlyphforgeError, counted
from glyphforge.evaluation.gathering import gather_evidence
from glyphforge.evaluation.scoring import score
from glyphforge.files import replacing, write_text
from glyphforge.generation.model import Model
from glyphforge.generation.saved import model_header
from glyphforge.recipe.loading import load_recipe
from glyphforge.report.page import report_page
from glyphforge.storage import load_header, load_tensors
from glyphforge.text.labels import is_text
from glyphforge.training.board import Board, require_tensorboard
from glyphforge.training.folder import RunFolder, code_fingerprints, require_same_run
from glyphforge.training.loop import Loop, follow
from glyphforge.training.paths import describe_paths
from glyphforge.training.ranks import Ranks, joined
from glyphforge.training.trainer import Trainer


@frozen
class Run:
    """A finished run. Under `torchrun`, only rank 0 has its metrics."""

    folder: Path
    steps: int
    metrics: dict[str, float | None]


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
        corpus = load_corpus(checked)
        with torch.random.fork_rng([own_device] if own_device.type == "cuda" else []):
            if ranks.rank > 0:
                _assist(corpus, own_device, ranks)
                return Run(folder.path, checked.training.steps, {})
            with folder.locked():
                _finish(corpus, folder, own_device, ranks, tensorboard)
    evaluation = json.loads(folder.evaluation.read_text(encoding="utf-8"))
    return Run(folder.path, evaluation["step"], evaluation["metrics"])


def _assist(corpus: Corpus, device: torch.device, ranks: Ranks) -> None:
    """What every rank but the first does. It needs no access to the run's folder."""
    start = ranks.first_ranks(None)
    if start is None:  # the run is finished
        return
    trainer = Trainer(corpus, device, ranks)
    data, trainer.steps_done = start
    if data != corpus.fingerprint():
        raise GlyphforgeError(f"Rank {ranks.rank} has other training data than rank 0.")
    ranks.copy_from_first(trainer.state().values())
    follow(trainer)


def _finish(
    corpus: Corpus, folder: RunFolder, device: torch.device, ranks: Ranks, tensorboard: bool
) -> None:
    recipe, steps = corpus.recipe, corpus.recipe.training.steps
    header = model_header(corpus) | {"code": code_fingerprints(recipe)}
    saved = load_header(folder.checkpoint) if folder.checkpoint.exists() else None
    if saved and saved["step"] == 0:  # nothing was learned, so a mended recipe may take its place
        saved = None
    if saved:
        require_same_run(folder.path, recipe, saved, header)
        if saved["step"] == steps == folder.reported_step() and folder.model.exists():
            log.info("%s is finished, at step %d. More --steps extend it.", folder.path, steps)
            ranks.first_ranks(None)
            return
    trainer = Trainer(corpus, device, ranks)
    _introduce(corpus, trainer)
    model = Model(recipe, header, trainer.average, device)
    if saved:
        _continue(trainer, folder, saved)
    ranks.first_ranks((header["data"], trainer.steps_done))
    ranks.copy_from_first(trainer.state().values())
    loop = Loop(trainer, model, corpus, folder, header)
    loop.save()
    folder.forget_after(trainer.steps_done)
    write_text(folder.recipe, tomli_w.dumps(recipe.table()))
    write_text(folder.held_out, "".join(f"{text}\n" for text in corpus.held_out))
    folder.samples.mkdir(exist_ok=True)
    with (
        closing(Board(folder.board, trainer.steps_done)) if tensorboard else nullcontext() as board
    ):
        loop.run(board)

    log.info("Evaluating.")
    evidence = gather_evidence(model, corpus)
    evaluation = score(folder.path, steps, recipe, evidence)
    evaluation.log()
    page = report_page(evaluation, evidence, folder.logged(), describe_paths(trainer))
    write_text(folder.report, page)
    write_text(folder.evaluation, json.dumps(evaluation.as_json(), ensure_ascii=False, indent=2))
    log.info("Done. The report is %s", folder.report)


def _introduce(corpus: Corpus, trainer: Trainer) -> None:
    for side, images in corpus.sides.items():
        log.info("%s: %s, %s.", side.title(), corpus.names[side], counted(len(images), "image"))
        warn_skipped(f"Left out of the {side}", images.skipped)
    log.info("Held out: %s.", counted(len(corpus.held_out), "text"))
    for encoder, reasons in trainer.sampler.unsupported().items():
        of_texts = {text: reason for text, reason in reasons.items() if is_text(text)}
        warn_skipped(f"No code from encoders.{encoder}", of_texts)
    log.info("%s", describe_paths(trainer))


def _continue(trainer: Trainer, folder: RunFolder, saved: Mapping[str, Any]) -> None:
    step = saved["step"]
    try:
        trainer.restore(load_tensors(folder.checkpoint), step)
    except (RuntimeError, KeyError) as error:
        raise GlyphforgeError(f"{folder.checkpoint} does not fit its recipe: {error}") from error
    extending = step == saved["recipe"]["training"]["steps"] < trainer.training.steps
    if extending and folder.model.exists():
        earlier = folder.model.with_stem(f"model-{step}")
        with replacing(earlier) as temporary:
            shutil.copyfile(folder.model, temporary)
        log.info("The finished model is kept as %s.", earlier)
    log.info("Continuing from step %d.", step)
