"""Both papers' training steps in stock PyTorch, from a trainer's first weights and batches.

They reuse those batches at every step, so only our side pays for drawing new ones.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import l1_loss, softplus

from glyphforge.apps.bench import plain_networks as plain
from glyphforge.apps.bench.case import Results, Style
from glyphforge.apps.bench.penalties import CriticLoss, differentiated
from glyphforge.model.passes import Pass
from glyphforge.training.trainer import Trainer


class Players:
    """The two optimisers, and the moving average of the first generator."""

    def __init__(
        self, generators: nn.ModuleList, critics: nn.Module, like: Trainer, style: Style
    ) -> None:
        def adam(module: nn.Module) -> torch.optim.Adam:
            return torch.optim.Adam(
                style.module(module).parameters(),
                like.training.learning_rate,
                like.training.betas,
                fused=style.tuned or None,
                capturable=style.compiled and style.device.type == "cuda",
            )

        self.optimizers = {"generator": adam(generators), "discriminator": adam(critics)}
        self.live: list[Tensor] = [weight.detach() for weight in generators[0].parameters()]
        self.average = [weight.clone() for weight in self.live]
        self.decay = like.training.average

    def step(self, player: str) -> None:
        self.optimizers[player].step()
        self.optimizers[player].zero_grad()

    def update(self, player: str, losses: Iterable[Tensor]) -> None:
        torch.stack(list(losses)).sum().backward()
        self.step(player)

    def finish(self) -> Results:
        torch._foreach_lerp_(self.average, self.live, 1 - self.decay)
        return {
            player: [adam.state[weight]["exp_avg"] for weight in adam.param_groups[0]["params"]]
            for player, adam in self.optimizers.items()
        }


def stroke_error(predicted: Tensor, code: Tensor) -> Tensor:
    error: Tensor = (predicted - code).norm(dim=1).mean()
    return error


def strokegan_step(like: Trainer, style: Style) -> Callable[[], Results]:
    networks, ways = like.networks, like.networks.directions
    recipe: Mapping[str, Any] = networks.recipe.table()
    data, made, judged = recipe["data"], recipe["generator"], recipe["discriminators"]["main"]
    cycle_weight, stroke_weight = (recipe["losses"][n]["weight"] for n in ("cycle", "stroke"))
    generators = nn.ModuleList(
        plain.resnet(
            data["channels"], made["channels"], made["blocks"], plain.stock_norm(made["norm"])
        )
        for _ in ways
    )
    critics = nn.ModuleList(
        plain.StrokeDiscriminator(
            data["channels"], data["size"], judged["channels"], judged["layers"], judged["norm"]
        )
        for _ in ways
    )
    plain.take_weights(generators, *map(networks.generator_for, ways))
    plain.take_weights(critics, networks.critics)
    players = Players(generators, critics, like, style)
    first = Pass(networks, like.sampler.batch(0))
    images = [style.images(first.given), style.images(first.real)]
    codes = [first.source.code("strokes"), first.target.code("strokes")]

    @style.function
    def generate(generator: nn.Module, image: Tensor) -> Tensor:
        fake: Tensor = generator(image).float()
        return fake

    @style.function
    def generator_loss(
        critic: nn.Module, fake: Tensor, cycled: Tensor, given: Tensor, code: Tensor
    ) -> Tensor:
        score, strokes = critic(fake)
        cycle, stroke = l1_loss(cycled, given), stroke_error(strokes, code)
        loss: Tensor = softplus(-score).mean() + cycle_weight * cycle + stroke_weight * stroke
        return loss

    @style.function
    def critic_loss(critic: nn.Module, real: Tensor, fake: Tensor, code: Tensor) -> Tensor:
        (on_real, strokes), (on_fake, _) = critic(real), critic(fake)
        adversarial = softplus(-on_real).mean() + softplus(on_fake).mean()
        loss: Tensor = adversarial + stroke_weight * stroke_error(strokes, code)
        return loss

    def step() -> Results:
        critics.requires_grad_(False)
        with style.autocast():
            fakes = list(map(generate, generators, images))
            cycled = map(generate, generators[::-1], fakes)
            losses = list(map(generator_loss, critics, fakes, cycled, images, codes))
        players.update("generator", losses)
        critics.requires_grad_(True)
        with style.autocast():
            detached = [fake.detach() for fake in fakes]
            losses = list(map(critic_loss, critics, images[::-1], detached, codes[::-1]))
        players.update("discriminator", losses)
        return players.finish()

    return style.repeated(step)


def wgan_gp_iteration(loss: CriticLoss, like: Trainer, style: Style) -> Callable[[], Results]:
    networks, context = like.networks, like.networks.context
    recipe: Mapping[str, Any] = networks.recipe.table()
    generator = plain.LigatureGenerator(
        len(context.alphabet),
        context.noise_size,
        recipe["encoders"]["letters"]["width"],
        recipe["generator"]["channels"],
    )
    critic = plain.LigatureCritic(recipe["discriminators"]["critic"]["channels"])
    plain.take_weights(generator, networks.encoders, networks.generator.generator)
    plain.take_weights(critic, networks.critics)
    players = Players(nn.ModuleList([generator]), critic, like, style)
    batches = [like.sampler.batch(n) for n in range(like.training.critic_steps)]
    texts = [(b.source.tokens["letters"], b.source.noise.clone()) for b in batches]
    reals = [(style.images(Pass(networks, b).real), b.mix.clone()) for b in batches]
    real, mix = reals[0]
    critic_gradients = differentiated(loss, critic, style, (real, real.clone(), mix))
    generate, judge = style.function(generator), style.function(critic)

    def iteration() -> Results:
        critic.requires_grad_(False)
        with style.autocast():
            fake = generate(*texts[0])
            generator_loss = -judge(fake).mean()
        generator_loss.backward()
        players.step("generator")
        critic.requires_grad_(True)
        for update, (real, mix) in enumerate(reals):
            if update:
                with torch.no_grad(), style.autocast():
                    fake = generate(*texts[update])
            gradients = critic_gradients(real, style.images(fake.detach()), mix)
            for weight, gradient in zip(critic.parameters(), gradients, strict=True):
                # Fused Adam wants the weight's own strides, which `backward` would have seen to.
                same = gradient.stride() == weight.stride()
                weight.grad = gradient if same else torch.empty_like(weight).copy_(gradient)
            players.step("discriminator")
        return players.finish()

    return style.repeated(iteration)
