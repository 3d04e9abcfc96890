"""Getting from a run's first iteration to a CUDA graph, or deciding to train without one.

Every warm-up is a real training step, and recording runs nothing, so no step is lost or repeated.
"""

from collections.abc import Mapping
from typing import Protocol

import torch
from torch import Tensor

from glyphforge import kernels
from glyphforge.core.recipe.schema import Recipe
from glyphforge.support.console import log
from glyphforge.training.cuda_graph.graph import CudaGraph
from glyphforge.training.cuda_graph.hazards import Watcher, origin

Terms = dict[str, Tensor]

WARM_UPS = 3
"""One iteration checks the kernels and lets plugins set themselves up. Two are watched."""


class Iterating(Protocol):
    def iterate(self) -> Terms: ...
    def state(self) -> Mapping[str, Tensor]: ...
    def abandon_iteration(self) -> None: ...


def declared_obstacle(recipe: Recipe) -> str | None:
    """Names the components of a step that say they cannot be captured."""
    paths = [
        path
        for path, chosen in recipe.components()
        if not chosen.options.capturable
        and not path.startswith(("data.", "metrics."))
        and not (path.startswith("losses.") and getattr(chosen.options, "weight", 1) == 0)
    ]
    if paths:
        return f"capturable is False in {' and '.join(paths)}"
    lazy = [f"losses.{name}" for name, loss in recipe.active_losses.items() if loss.every > 1]
    return f"every is above 1 in {' and '.join(lazy)}" if lazy else None


class Capture:
    """Runs a trainer's iterations. `obstacle` says why they are not replayed from `graph`."""

    def __init__(self, graph: CudaGraph | None, obstacle: str | None = None) -> None:
        self.graph, self.obstacle = graph, obstacle
        self._watcher = None if graph is None else Watcher(graph.device)
        self._iterations = 0
        self._recorded: Terms | None = None

    @property
    def replaying(self) -> bool:
        return self._recorded is not None

    def run(self, trainer: Iterating) -> Terms:
        terms = self._launch(trainer) if self.graph is None else self._use(self.graph, trainer)
        self._iterations += 1
        return terms

    def _launch(self, trainer: Iterating) -> Terms:
        if self._iterations == 0:
            with kernels.checked():
                return trainer.iterate()
        if self._watcher is None or self.obstacle:
            return trainer.iterate()
        with self._watcher.iteration(trainer.state):
            terms = trainer.iterate()
        if self._watcher.hazard:
            self.give_up(self._watcher.hazard)
        return terms

    def _use(self, graph: CudaGraph, trainer: Iterating) -> Terms:
        if self._iterations == WARM_UPS and not self.obstacle:
            self._record(graph, trainer)
        if self._recorded is None:
            with graph.own_stream():
                return self._launch(trainer)
        graph.replay()
        # A copy, since the next replay overwrites the recorded terms.
        return dict(zip(self._recorded, torch.stack([*self._recorded.values()]), strict=True))

    def _record(self, graph: CudaGraph, trainer: Iterating) -> None:
        try:
            self._recorded = graph.record(trainer.iterate)
        except Exception as error:  # A real fault comes back when the iteration is launched.
            trainer.abandon_iteration()
            where, reason = origin(error.__cause__ or error)
            self.give_up(f"{where} failed under capture: {reason}")

    def give_up(self, obstacle: str) -> None:
        if self.graph and not self.obstacle:
            self.obstacle = obstacle
            log.warning("Training goes on without a CUDA graph, which is slower: %s.", obstacle)
