"""Whole training steps: the trainer on a bundled recipe, against the same in stock PyTorch."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import torch
from torch.nn.utils import parametrize

from glyphforge.apps.bench.case import BenchCase, Builder, Results, Style
from glyphforge.apps.bench.penalties import plain_loss, scheduled_loss
from glyphforge.apps.bench.plain_steps import strokegan_step, wgan_gp_iteration
from glyphforge.apps.bench.plain_warp import steps_in_pattern, warp_steps
from glyphforge.core.frames import Placement
from glyphforge.core.images import Images
from glyphforge.core.recipe.loading import load_recipe
from glyphforge.core.recipe.schema import Recipe
from glyphforge.model.training_data import TrainingData
from glyphforge.support.errors import GlyphforgeError
from glyphforge.text.charsets import charset
from glyphforge.training.trainer import Trainer

Settings = Mapping[str, object]

# Adam takes as long at any rate. At this one the weights stay put, so that the later updates of
# one step can be compared too: its first real step would turn rounding noise into whole moves.
_STANDING_STILL = 1e-12
_SPECTRAL_STEPS = 300


def noise_data(recipe: Recipe) -> TrainingData:
    """Real texts over random pixels, which take as long to train on and no time to draw."""
    context, rng, images = recipe.context(), np.random.default_rng(0), Images()
    for text in charset("gb2312-1" if recipe.data.unit.is_glyph else "urdu-317")[:317]:
        images.add(rng.integers(256, size=(context.size, context.width), dtype=np.uint8), text)
    return TrainingData(
        recipe=recipe,
        names={},
        source=images if recipe.source else None,
        target=images,
        held_out=[],
        held_out_source=None,
        held_out_target=Images(),
        placement=Placement(),
    )


def _trainer(recipe: str, settings: Settings, style: Style) -> Trainer:
    fixed = {"training.learning_rate": _STANDING_STILL, "training.precision": style.precision}
    fixed["training.discriminator_learning_rate"] = _STANDING_STILL
    trainer = Trainer(noise_data(load_recipe(recipe, settings={**settings, **fixed})), style.device)
    # A last layer that starts at zero would leave all the others without a gradient to compare.
    for weight in trainer.optimizers["generator"].parameters.values():
        if weight.ndim > 1 and not weight.any():
            weight.data.copy_(torch.randn(weight.shape) / 100)
    # We take fewer of spectral norm's steps than the plain networks, so let it converge first.
    with torch.no_grad():
        for module in filter(parametrize.is_parametrized, trainer.networks.critics.modules()):
            for _ in range(_SPECTRAL_STEPS):
                _ = module.weight
    return trainer


def _ours(recipe: str, settings: Settings, style: Style, steps: int = 1) -> Callable[[], Results]:
    trainer = _trainer(recipe, settings, style)
    # From zero, Adam's first moments are a known blend of the gradients.
    moments: Results = {
        player: [optimizer.state()[f"{name}.exp_avg"] for name in optimizer.parameters]
        for player, optimizer in trainer.optimizers.items()
    }

    def step() -> Results:
        for _ in range(steps):
            trainer.step()
        if obstacle := trainer.capture.obstacle:
            raise GlyphforgeError(f"{recipe} was not captured in a CUDA graph: {obstacle}.")
        return moments

    return step


def _like_ours(
    recipe: str, settings: Settings, build: Callable[[Trainer, Style], Callable[[], Results]]
) -> Builder:
    def from_first_step(style: Style) -> Callable[[], Results]:
        trainer = _trainer(recipe, settings, style)
        trainer.prepare()
        trainer.optimizers.clear()  # At paper size their unused moments are a gigabyte.
        return build(trainer, style)

    return from_first_step


def strokegan_case(settings: Settings) -> BenchCase:
    recipe = "paper/strokegan", settings
    return BenchCase(ours=partial(_ours, *recipe), plain=_like_ours(*recipe, strokegan_step))


def warp_case(settings: Settings) -> BenchCase:
    recipe = "strokegan", settings
    steps = steps_in_pattern(load_recipe("strokegan", settings=settings).table()["losses"])
    return BenchCase(
        ours=partial(_ours, *recipe, steps=steps),
        plain=_like_ours(*recipe, warp_steps),
        steps_a_call=steps,
    )


def wgan_gp_case(settings: Settings) -> BenchCase:
    # The plain network has a filter for each letter, and no others.
    recipe = "paper/ligature-wgan-gp", {**settings, "encoders.letters.centred": False}
    return BenchCase(
        ours=partial(_ours, *recipe),
        plain=_like_ours(*recipe, partial(wgan_gp_iteration, plain_loss)),
        schedule=_like_ours(*recipe, partial(wgan_gp_iteration, scheduled_loss)),
    )
