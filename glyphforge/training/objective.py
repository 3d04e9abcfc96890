"""A recipe's losses: which are due at a step, what they add up to, and the weights they own."""

from collections.abc import Iterator, Mapping, Sequence

import attrs
import torch
from torch import Tensor, nn

from glyphforge.core.images import Images
from glyphforge.core.interfaces import Context, Loss, Player
from glyphforge.core.recipe.schema import Recipe
from glyphforge.model.modules import Named
from glyphforge.model.passes import Pass
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.public_functions import is_out_of_memory
from glyphforge.training.cuda_graph.hazards import origin


def _parts(name: str, value: object) -> Iterator[tuple[str, nn.Module | nn.Parameter]]:
    if isinstance(value, nn.Parameter) or (isinstance(value, nn.Module) and value.training):
        yield name, value
    elif isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _parts(f"{name}_{key}".replace(".", "_"), item)


def fields_of(loss: Loss) -> dict[str, object]:
    return attrs.asdict(loss, recurse=False) | getattr(loss, "__dict__", {})


def owned_by(loss: Loss) -> nn.Module:
    """The modules and parameters in a built loss's fields. One in evaluation mode is fixed."""
    owned = nn.Module()
    for field, value in fields_of(loss).items():
        for name, part in _parts(field.lstrip("_"), value):
            setattr(owned, f"own_{name}", part)
    return owned


def player_of(loss: Loss) -> Player:
    has_generator_term = type(loss).generator_term is not Loss.generator_term
    return loss.trained_by or ("generator" if has_generator_term else "discriminator")


class Objective:
    def __init__(
        self, recipe: Recipe, context: Context, training: Images, device: torch.device
    ) -> None:
        self.options = recipe.active_losses
        self.losses = {
            name: loss.build(context, training, device) for name, loss in self.options.items()
        }
        self.modules = Named({name: owned_by(loss) for name, loss in self.losses.items()})
        self.modules.to(device)

    def parameters(self, player: Player) -> dict[str, nn.Parameter]:
        return {
            f"losses.{name}.{key}": parameter
            for name, loss in self.losses.items()
            for key, parameter in self.modules[name].named_parameters()
            if parameter.requires_grad and player_of(loss) == player
        }

    def due(self, step: int) -> dict[str, Loss]:
        return {name: loss for name, loss in self.losses.items() if step % self._every(name) == 0}

    def _every(self, name: str) -> int:
        return self.options[name].every

    def terms(self, player: Player, passes: Sequence[Pass], step: int) -> dict[str, Tensor]:
        """Unweighted, and summed over the directions."""
        terms = {}
        for name, loss in self.due(step).items():
            values = [v for each in passes if (v := _term(name, loss, player, each)) is not None]
            if values:
                terms[name] = torch.stack(values).float().sum()
        return terms

    def total(self, terms: Mapping[str, Tensor]) -> Tensor | int:
        return sum(self.losses[n].weight * self._every(n) * value for n, value in terms.items())


def _term(name: str, loss: Loss, player: Player, p: Pass) -> Tensor | None:
    try:
        value = loss.generator_term(p) if player == "generator" else loss.discriminator_term(p)
    except (RuntimeError, ValueError, LookupError) as error:
        if is_out_of_memory(error) or isinstance(error, NotImplementedError):
            raise
        where, cause = origin(error)
        raise GlyphforgeError(
            f"losses.{name} failed in {where} with {type(error).__name__}: {cause}. "
            "Check that it fits the heads, encoders and generator that the recipe gives it."
        ) from error
    if value is not None and (not isinstance(value, Tensor) or value.ndim):
        raise GlyphforgeError(f"losses.{name} must give a scalar as its {player} term.")
    return value
