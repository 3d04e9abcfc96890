"""One training step, and the state that it changes."""

import copy
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from glyphforge.core.interfaces import Player
from glyphforge.core.recipe.schema import Training
from glyphforge.kernels import rearrange_convolutions
from glyphforge.model.critics import require_honest_linearity
from glyphforge.model.hand.hand import without_hand
from glyphforge.model.networks import Networks
from glyphforge.model.passes import Pass, Step
from glyphforge.model.storage import EMA, saved_names
from glyphforge.model.training_data import TrainingData
from glyphforge.support.devices import (
    choose_layout,
    choose_precision,
    refusing_missing_ops,
    seed_torch,
    tuning_convolutions,
)
from glyphforge.support.errors import GlyphforgeError
from glyphforge.training.cuda_graph.capture import Capture, declared_obstacle
from glyphforge.training.cuda_graph.graph import CudaGraph
from glyphforge.training.distributed import ALONE, Ranks
from glyphforge.training.objective import Objective
from glyphforge.training.optimizer import Optimizer
from glyphforge.training.sampler import Sampler


def learning_rate_factor(step: int, training: Training) -> float:
    """1 until `decay_from` of the way, then falling linearly. `step` counts from 0."""
    falling = training.steps * (1 - training.decay_from)
    return min(1.0, (training.steps - step) / falling) if falling else 1.0


def _seed_step(seed: int, step: int, device: torch.device, rank: int = 0) -> None:
    """A plugin's own random draws then need no saved state to resume exactly."""
    mixed = int(np.random.SeedSequence([seed, step, 1 + rank]).generate_state(1)[0])
    seed_torch(mixed, device)


def _prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def _set_trainable(parameters: Iterable[nn.Parameter], trainable: bool) -> None:
    for parameter in parameters:
        parameter.requires_grad_(trainable)


class Trainer:
    """A recipe's networks, losses, optimisers and averaged weights on one device."""

    def __init__(
        self,
        training_data: TrainingData,
        device: torch.device,
        ranks: Ranks = ALONE,
        layout: torch.memory_format | None = None,
    ) -> None:
        recipe, self.ranks = training_data.recipe, ranks
        self.training, self.device = recipe.training, device
        self.precision = choose_precision(self.training.precision, device)
        self.steps_done, self._step = 0, Step()
        _seed_step(self.training.seed, 0, device)
        self.networks = Networks(recipe, training_data.context(), training_data.token_counts())
        self.networks.to(device, memory_format=layout or choose_layout(self.precision, device))  # type: ignore[call-overload]
        self.ema = copy.deepcopy(self.networks.generator).requires_grad_(False).eval()
        self.sampler = Sampler(training_data, self.networks, device, ranks)
        self.objective = Objective(recipe, self.networks.context, training_data.target, device)
        rate = self.training.learning_rate
        self.optimizers: dict[Player, Optimizer] = {
            "generator": self._optimizer("generator", self.networks.generator_parameters(), rate),
            "discriminator": self._optimizer(
                "discriminator",
                self.networks.discriminator_parameters(),
                self.training.discriminator_learning_rate or rate,
            ),
        }
        graph = CudaGraph(device) if device.type == "cuda" else None
        self.capture = Capture(
            graph, "it has several ranks" if ranks.count > 1 else declared_obstacle(recipe)
        )
        self._check_penalised_heads()
        if device.type == "cpu":
            rearrange_convolutions(self.networks)

    def _optimizer(
        self, player: Player, weights: dict[str, nn.Parameter], rate: float
    ) -> Optimizer:
        parameters = saved_names(weights) | self.objective.parameters(player)
        return Optimizer(parameters, rate, self.training.betas, self.device, self.ranks)

    def _check_penalised_heads(self) -> None:
        for head in self.networks.recipe.penalised_heads():
            critic, rows = self.networks.critic(head), self.sampler.batch(0).target
            features = torch.randn(len(rows.text), *critic.feature_shape, device=self.device)
            require_honest_linearity(head, critic.heads[head], features, rows)

    def step(self) -> dict[str, Tensor]:
        """Train one step. The unweighted loss terms stay on the device until they are read."""
        self.prepare()
        with tuning_convolutions(), refusing_missing_ops(self.device):
            terms = self.capture.run(self, tuple(self.objective.due(self._step.number)))
        if self._step.was_read:
            self.capture.give_up("a loss reads Pass.step")
        self._update_ema()
        self.steps_done += 1
        return terms

    def prepare(self) -> None:
        """The host's part of a step, which writes to static buffers."""
        self._step.number = self.steps_done + 1
        _seed_step(self.training.seed, self._step.number, self.device, self.ranks.rank)
        self.sampler.draw(self.steps_done)
        for optimizer in self.optimizers.values():
            optimizer.scale_rate(learning_rate_factor(self.steps_done, self.training))

    def iterate(self) -> dict[str, Tensor]:
        """The device's part of a step."""
        terms: dict[str, Tensor] = {}
        critic_parameters = self.optimizers["discriminator"].parameters.values()
        due = self.objective.due(self._step.number).values()
        penalised = [head for loss in due if (head := loss.penalised_head())]
        for update in range(self.training.critic_steps):
            batch = self.sampler.batch(update)
            passes = [Pass(self.networks, batch, d, self._step) for d in self.networks.directions]
            if update == 0:
                _set_trainable(critic_parameters, False)
                terms |= self._update("generator", passes)
                _set_trainable(critic_parameters, True)
            if critic_parameters:
                with self._autocast():
                    passes = [each.detached(penalised) for each in passes]
                terms |= self._update("discriminator", passes)
                for loss in due:
                    for each in passes:
                        loss.after_discriminator_step(each)
        return terms

    def abandon_iteration(self) -> None:
        """Undo what a half-recorded iteration did on the host. It did nothing on the device."""
        for optimizer in self.optimizers.values():
            optimizer.forget_gradients()
            _set_trainable(optimizer.parameters.values(), True)

    def _autocast(self) -> torch.autocast:
        torch.clear_autocast_cache()  # inside a caller's autocast, it would keep stale weights
        # A CUDA graph cannot hold autocast's cache of cast weights.
        return torch.autocast(
            self.device.type,
            torch.bfloat16,
            enabled=self.precision == "bf16",
            cache_enabled=self.device.type != "cuda",
        )

    def _update(self, player: Player, passes: Sequence[Pass]) -> dict[str, Tensor]:
        objective, step = self.objective, self._step.number
        with self._autocast():
            terms = objective.terms(player, passes, step)
        total = objective.total(terms)
        some_may_wait = self._step.was_read or len(objective.due(step)) < len(objective.losses)
        if isinstance(total, Tensor) and total.requires_grad:
            self.optimizers[player].step(total)
        elif player == "generator" and not some_may_wait:
            raise GlyphforgeError("No loss of this recipe gives the generator a gradient.")
        return {f"{player}/{name}": value.detach() for name, value in terms.items()}

    @torch.no_grad()
    def _update_ema(self) -> None:
        # The decay starts low, or a short run would keep much of its random first weights.
        decay = min(self.training.average, (1 + self.steps_done) / (10 + self.steps_done))
        live = self.networks.generator
        torch._foreach_lerp_(list(self.ema.parameters()), list(live.parameters()), 1 - decay)
        if buffers := list(live.buffers()):
            torch._foreach_copy_(list(self.ema.buffers()), buffers)

    def state(self) -> dict[str, Tensor]:
        """Every tensor that the next step depends on, by its name in a checkpoint."""
        state = _prefixed("networks.", saved_names(self.networks.state_dict()))
        state |= _prefixed(EMA, self.ema.state_dict())
        state |= _prefixed("losses.", self.objective.modules.state_dict())
        for player, optimizer in self.optimizers.items():
            state |= _prefixed(f"{player}_optimizer.", optimizer.state())
        return state

    def restore(self, state: Mapping[str, Tensor], steps_done: int) -> None:
        # A checkpoint may be without the losses' own weights. They then keep their first values.
        fresh = self.state()
        state = {n: t for n, t in fresh.items() if "losses" in n.split(".")[:2]} | dict(state)
        own_names = self.networks.state_dict()
        saved = saved_names({name: name for name in own_names})
        self.networks.load_state_dict({own: state[f"networks.{n}"] for n, own in saved.items()})
        self.ema.load_state_dict(without_hand(under(EMA, state)))
        self.objective.modules.load_state_dict(under("losses.", state))
        for player, optimizer in self.optimizers.items():
            optimizer.restore(under(f"{player}_optimizer.", state))
        self.steps_done = steps_done


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
