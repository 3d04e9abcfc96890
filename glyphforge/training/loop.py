"""Stepping to the end of a run: logging, previews, checkpoints and stopping safely."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from attrs import evolve
from torch import Tensor

from glyphforge.model.header import Header
from glyphforge.model.run_folder import RunFolder
from glyphforge.model.storage import EMA, are_finite
from glyphforge.support.console import log, progress
from glyphforge.support.errors import GlyphforgeError, Interrupted
from glyphforge.training.summary import describe_kernels
from glyphforge.training.tensorboard import Board
from glyphforge.training.trainer import Trainer

_EARLY_CHECKPOINT = 10
_PREVIEWS = 8
_SAVING_SHARE = 0.05


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Note Ctrl-C or SIGTERM instead of stopping mid-step. A second one acts at once."""
    received: list[int] = []
    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.getsignal(number) for number in numbers}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def note(number: int, _frame: object) -> None:
        received.append(number)
        restore()

    for number in numbers:
        signal.signal(number, note)
    try:
        yield received
    finally:
        restore()


def follow(trainer: Trainer) -> None:
    """Step along with rank 0. It alone answers a signal, and this rank stops when it has."""
    with _deferred_signals():
        while trainer.steps_done < trainer.training.steps:
            trainer.step()


class Loop:
    """`preview` draws the model as it is now into the file that it is given.

    `fixed` holds the tensors of the model that training does not change.
    """

    def __init__(
        self,
        trainer: Trainer,
        folder: RunFolder,
        header: Header,
        preview: Callable[[Path], None],
        fixed: Mapping[str, Tensor] | None = None,
    ) -> None:
        self.fixed = dict(fixed or {})
        self.trainer, self.folder, self.header, self.preview = trainer, folder, header, preview
        self.saved_step = trainer.steps_done

    def _diverged(self, what: str) -> GlyphforgeError:
        return GlyphforgeError(
            f"Training stopped at step {self.trainer.steps_done}: {what} is not finite. "
            f"{self.folder.model} keeps the last good model, from step {self.saved_step}. "
            "Try a lower training.learning_rate with another --out."
        )

    def _read(self, terms: Mapping[str, Tensor]) -> dict[str, float]:
        read = torch.stack(list(terms.values())).tolist() if terms else []
        values = dict(zip(terms, read, strict=True))
        for name, value in values.items():
            if not math.isfinite(value):
                raise self._diverged(f"the loss {name}")
        return {name: float(f"{value:.5g}") for name, value in values.items()}

    def _is_logged(self, step: int) -> bool:
        """A loss that skips steps is logged at its last turn before each regular line."""
        until_regular = -step % self.trainer.training.log_every
        intervals = {1, *(loss.every for loss in self.trainer.objective.options.values())}
        return step == 1 or any(step % n == 0 and until_regular < n for n in intervals)

    def _log(self, step: int, values: Mapping[str, float], board: Board | None) -> None:
        self.folder.log({"step": step, **values})
        if board:
            board.log(step, values)

    def _preview(self, step: int, board: Board | None) -> None:
        file = self.folder.samples / f"{step:07d}.png"
        self.preview(file)
        if board and file.exists():
            board.show(step, file)

    def save(self) -> None:
        state, step = self.trainer.state(), self.trainer.steps_done
        if not are_finite(state):
            raise self._diverged("a weight")
        header = evolve(self.header, step=step)
        header.save(self.folder.checkpoint, state | {EMA + k: v for k, v in self.fixed.items()})
        if step != self.saved_step:
            self.folder.retire_export(self.saved_step)
        header.save(self.folder.model, self.trainer.ema.state_dict() | self.fixed)
        self.saved_step = step

    def _pause(self, saving_seconds: float) -> float:
        asked = self.trainer.training.checkpoint_seconds
        return asked and max(asked, saving_seconds / _SAVING_SHARE)

    def run(self, board: Board | None) -> None:
        trainer, training = self.trainer, self.trainer.training
        preview_every = math.ceil(training.steps / _PREVIEWS)
        save_at = time.monotonic() + training.checkpoint_seconds
        said = None
        with (
            _deferred_signals() as signals,
            progress("Training", training.steps, trainer.steps_done) as advance,
        ):
            while trainer.steps_done < training.steps:
                terms = trainer.step()
                step, last = trainer.steps_done, trainer.steps_done == training.steps
                advance()
                if (kernels := describe_kernels(trainer)) != said:
                    log.info("%s.", said := kernels)
                if self._is_logged(step) or last:
                    self._log(step, self._read(terms), board)
                if step % preview_every == 0 or last:
                    self._preview(step, board)
                stopping = signals[:]
                if last or stopping or step == _EARLY_CHECKPOINT or time.monotonic() > save_at:
                    self._read(terms)
                    began = time.monotonic()
                    self.save()
                    save_at = time.monotonic() + self._pause(time.monotonic() - began)
                if stopping:
                    raise Interrupted(
                        f"Stopped and saved at step {step} of {training.steps}. "
                        "The same command continues from here.",
                        stopping[0],
                    )
