"""Getting from a run's first iteration to a CUDA graph, or deciding to train without one.

Every warm-up is a real training step, and recording runs nothing, so no step is lost or repeated.
"""

from collections.abc import Hashable, Mapping
from typing import Protocol

import torch
from attrs import define
from torch import Tensor

from glyphforge import kernels
from glyphforge.core.recipe.schema import Recipe
from glyphforge.kernels.dispatch import noting_launches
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
    return f"capturable is False in {' and '.join(paths)}" if paths else None


@define
class _Phase:
    """One kind of iteration. Which losses are due decides the kind, and each has its own graph."""

    watcher: Watcher | None
    iterations: int = 0
    recorded: Terms | None = None


class Capture:
    """Runs a trainer's iterations. `obstacle` says why they are not replayed from `graph`."""

    def __init__(self, graph: CudaGraph | None, obstacle: str | None = None) -> None:
        self.graph, self.obstacle = graph, obstacle
        self.kernels_launched: set[str] | None = None
        self._phases: dict[Hashable, _Phase] = {}

    @property
    def replaying(self) -> bool:
        recorded = (phase.recorded is not None for phase in self._phases.values())
        return not self.obstacle and any(recorded)

    def run(self, trainer: Iterating, kind: Hashable = None) -> Terms:
        if kind not in self._phases:
            self._phases[kind] = _Phase(None if self.graph is None else Watcher(self.graph.device))
        phase = self._phases[kind]
        if self.graph is None:
            terms = self._launch(trainer, phase)
        else:
            terms = self._use(self.graph, trainer, kind)
        phase.iterations += 1
        return terms

    def _launch(self, trainer: Iterating, phase: _Phase) -> Terms:
        if phase.iterations == 0:
            self.kernels_launched = self.kernels_launched or set()
            with kernels.checked(), noting_launches(self.kernels_launched):
                return trainer.iterate()
        if phase.watcher is None or self.obstacle:
            return trainer.iterate()
        with phase.watcher.iteration(trainer.state):
            terms = trainer.iterate()
        if phase.watcher.hazard:
            self.give_up(phase.watcher.hazard)
        return terms

    def _use(self, graph: CudaGraph, trainer: Iterating, kind: Hashable) -> Terms:
        phase = self._phases[kind]
        if phase.iterations == WARM_UPS and not self.obstacle:
            phase.recorded = self._record(graph, trainer, kind)
        if phase.recorded is None or self.obstacle:
            with graph.own_stream():
                return self._launch(trainer, phase)
        graph.replay(kind)
        # A copy, since the next replay overwrites the recorded terms.
        values = [*phase.recorded.values()]
        return dict(zip(phase.recorded, torch.stack(values) if values else (), strict=True))

    def _record(self, graph: CudaGraph, trainer: Iterating, kind: Hashable) -> Terms | None:
        try:
            return graph.record(trainer.iterate, kind)
        except Exception as error:  # A real fault comes back when the iteration is launched.
            trainer.abandon_iteration()
            where, reason = origin(error.__cause__ or error)
            self.give_up(f"{where} failed under capture: {reason}")
            return None

    def give_up(self, obstacle: str) -> None:
        if self.graph and not self.obstacle:
            self.obstacle = obstacle
            log.warning("Training goes on without a CUDA graph, which is slower: %s.", obstacle)
