"""One training step, and the state that it changes."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from glyphforge.corpus import Corpus
from glyphforge.devices import choose_precision, seed_torch
from glyphforge.errors import GlyphforgeError
from glyphforge.kernels import rearrange_convolutions
from glyphforge.networks import Networks
from glyphforge.passes import Pass
from glyphforge.recipe.schema import Training
from glyphforge.training.capture import Capture, declared_obstacle
from glyphforge.training.cuda_graph import CudaGraph
from glyphforge.training.optimizer import Optimizer
from glyphforge.training.ranks import ALONE, Ranks
from glyphforge.training.sampling import Sampler

Player = Literal["generator", "discriminator"]


def learning_rate_factor(step: int, training: Training) -> float:
    """1 until `decay_from` of the way, then falling linearly. `step` counts from 0."""
    falling = training.steps * (1 - training.decay_from)
    return min(1.0, (training.steps - step) / falling) if falling else 1.0


def _seed_step(seed: int, step: int, device: torch.device, rank: int = 0) -> None:
    """A plugin's own random draws then need no saved state to resume exactly."""
    mixed = int(np.random.SeedSequence([seed, step, 1 + rank]).generate_state(1)[0])
    seed_torch(mixed, device)


def _prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def _under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    start = f"{prefix}."
    return {k.removeprefix(start): v for k, v in tensors.items() if k.startswith(start)}


def _set_trainable(parameters: Iterable[nn.Parameter], trainable: bool) -> None:
    for parameter in parameters:
        parameter.requires_grad_(trainable)


class Trainer:
    """A recipe's networks, optimisers and averaged weights on one device."""

    def __init__(self, corpus: Corpus, device: torch.device, ranks: Ranks = ALONE) -> None:
        recipe, self.ranks = corpus.recipe, ranks
        self.training, self.device = recipe.training, device
        self.precision = choose_precision(self.training.precision, device)
        self.steps_done = 0
        _seed_step(self.training.seed, 0, device)
        self.networks = Networks(recipe, corpus.context())
        self.networks.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.networks.writer).requires_grad_(False).eval()
        self.sampler = Sampler(corpus, self.networks, device, ranks)
        self.losses = {
            name: chosen.options.build(self.networks.context, corpus.target, device)
            for name, chosen in recipe.losses.items()
            if chosen.options.weight
        }
        rate, betas = self.training.learning_rate, self.training.betas
        self.optimizers: dict[Player, Optimizer] = {
            "generator": Optimizer(
                self.networks.generator_parameters(), rate, betas, device, ranks
            ),
            "discriminator": Optimizer(
                self.networks.discriminator_parameters(),
                self.training.discriminator_learning_rate or rate,
                betas,
                device,
                ranks,
            ),
        }
        graph = CudaGraph(device) if device.type == "cuda" else None
        self.capture = Capture(
            graph, "it has several ranks" if ranks.count > 1 else declared_obstacle(recipe)
        )
        if device.type == "cpu":
            rearrange_convolutions(self.networks)

    def step(self) -> dict[str, Tensor]:
        """Train one step. The unweighted loss terms stay on the device until they are read."""
        self.prepare()
        terms = self.capture.run(self)
        self._update_average()
        self.steps_done += 1
        return terms

    def prepare(self) -> None:
        """The host's part of a step, which writes to static buffers."""
        _seed_step(self.training.seed, self.steps_done + 1, self.device, self.ranks.rank)
        self.sampler.draw(self.steps_done)
        for optimizer in self.optimizers.values():
            optimizer.scale_rate(learning_rate_factor(self.steps_done, self.training))

    def iterate(self) -> dict[str, Tensor]:
        """The device's part of a step."""
        terms: dict[str, Tensor] = {}
        critic_parameters = self.optimizers["discriminator"].parameters.values()
        for update in range(self.training.critic_steps):
            batch = self.sampler.batch(update)
            passes = [Pass(self.networks, batch, way) for way in self.networks.directions]
            if update == 0:
                _set_trainable(critic_parameters, False)
                terms |= self._update("generator", passes)
                _set_trainable(critic_parameters, True)
            if critic_parameters:
                with self._autocast():
                    passes = [each.detached() for each in passes]
                terms |= self._update("discriminator", passes)
                for loss in self.losses.values():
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
        terms: dict[str, Tensor] = {}
        with self._autocast():
            for name, loss in self.losses.items():
                term = loss.generator_term if player == "generator" else loss.discriminator_term
                values = [value for each in passes if (value := term(each)) is not None]
                if any(value.ndim for value in values):
                    raise GlyphforgeError(f"losses.{name} must give a scalar as its {player} term.")
                if values:
                    terms[name] = torch.stack(values).float().sum()
        total = sum(self.losses[name].weight * value for name, value in terms.items())
        if isinstance(total, Tensor) and total.requires_grad:
            self.optimizers[player].descend(total)
        elif player == "generator":
            raise GlyphforgeError("No loss of this recipe gives the generator a gradient.")
        return {f"{player}/{name}": value.detach() for name, value in terms.items()}

    @torch.no_grad()
    def _update_average(self) -> None:
        # The decay starts low, or a short run would keep much of its random first weights.
        decay = min(self.training.average, (1 + self.steps_done) / (10 + self.steps_done))
        live = self.networks.writer
        torch._foreach_lerp_(list(self.average.parameters()), list(live.parameters()), 1 - decay)
        if buffers := list(live.buffers()):
            torch._foreach_copy_(list(self.average.buffers()), buffers)

    def state(self) -> dict[str, Tensor]:
        """Every tensor that the next step depends on."""
        state = _prefixed("networks", self.networks.state_dict())
        state |= _prefixed("average", self.average.state_dict())
        for player, optimizer in self.optimizers.items():
            state |= _prefixed(f"{player}_optimizer", optimizer.state())
        return state

    def restore(self, state: Mapping[str, Tensor], steps_done: int) -> None:
        self.networks.load_state_dict(_under("networks", state))
        self.average.load_state_dict(_under("average", state))
        for player, optimizer in self.optimizers.items():
            optimizer.restore(_under(f"{player}_optimizer", state))
        self.steps_done = steps_done
