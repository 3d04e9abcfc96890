"""The default `strokegan` recipe's generator and step in stock PyTorch."""

import math
from collections.abc import Callable, Mapping
from itertools import cycle, islice
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glyphforge.apps.bench import plain_networks as plain
from glyphforge.apps.bench.case import Results, Style
from glyphforge.apps.bench.plain_steps import Players, stroke_error
from glyphforge.model.passes import Pass
from glyphforge.training.trainer import Trainer

Options = Mapping[str, Any]


def _dilated(ink: Tensor, radius: int) -> Tensor:
    side = 2 * radius + 1
    return F.max_pool2d(F.max_pool2d(ink, (side, 1), 1, (radius, 0)), (1, side), 1, (0, radius))


def pixel_positions(side: int) -> Tensor:
    along = (torch.arange(side) + 0.5) * 2 / side - 1
    return torch.stack(torch.meshgrid(along, along, indexing="xy"))[None]


def stock_warp(ink: Tensor, flow: Tensor, still: Tensor, reach: float) -> Tensor:
    with torch.autocast(ink.device.type, enabled=False):
        fine = F.interpolate(flow, ink.shape[2:], mode="bicubic")
        grid = still + 2 * reach * torch.tanh(fine / reach)
        return F.grid_sample(ink, grid.movedim(1, 3), align_corners=False)


class _Trunk(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        steps = islice(cycle((1, 2, 1, 3)), layers)
        self.convs = nn.ModuleList(nn.Conv2d(width, width, 3, 1, step, step) for step in steps)

    def forward(self, features: Tensor) -> Tensor:
        for conv in self.convs:
            features = features + conv(F.leaky_relu(features, 0.2))
        return F.leaky_relu(features, 0.2)


class _Generator(nn.Module):
    cells: Tensor
    pixels: Tensor

    def __init__(self, size: int, options: Options) -> None:
        super().__init__()
        self.size, self.reach = size, options["reach"]
        self.spread = max(1, round(options["spread"] * size))
        width, texture = options.get("flow_channels", options["channels"]), options["channels"]
        self.down = nn.Sequential(
            nn.Conv2d(1, width, 8, 4, 2), nn.LeakyReLU(0.2), nn.Conv2d(width, 2 * width, 4, 2, 1)
        )
        self.place = nn.Conv2d(2, 2 * width, 1)
        self.flow = nn.Sequential(
            _Trunk(2 * width, options["flow_layers"]), nn.Conv2d(2 * width, 2, 3, padding=1)
        )
        self.texture = nn.Sequential(
            nn.Conv2d(1, texture, 6, 2, 2),
            _Trunk(texture, options["texture_layers"]),
            nn.ConvTranspose2d(texture, 1, 4, 2, 1),
        )
        self.register_buffer("cells", pixel_positions(size // 8))
        self.register_buffer("pixels", pixel_positions(size))

    def forward(self, ink: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From ink between 0 and 1: the painted ink, the warped ink and the flow in cells."""
        flow = self.flow(self.down(ink) + self.place(self.cells)).float() / 16
        warped = stock_warp(ink, flow, self.pixels, self.reach)
        logits = 6 * warped - 3 + self.texture(warped).float()
        near = (2 * _dilated(warped.detach(), self.spread)).clamp(max=1)
        return (1.1 * logits.sigmoid() - 0.05).clamp(0, 1) * near, warped, flow * (self.size / 8)


def steps_in_pattern(losses: Mapping[str, Options]) -> int:
    return math.lcm(*(loss["every"] for loss in losses.values()))


def warp_steps(like: Trainer, style: Style) -> Callable[[], Results]:
    """Every step until the cycle loss's pattern repeats."""
    networks, ways = like.networks, like.networks.directions
    recipe: Options = networks.recipe.table()
    size, judged, losses = (
        recipe["data"]["size"],
        recipe["discriminators"]["main"],
        recipe["losses"],
    )
    weight = {name: loss["weight"] * loss["every"] for name, loss in losses.items()}
    generators = nn.ModuleList(_Generator(size, recipe["generator"]) for _ in ways)
    critics = nn.ModuleList(
        plain.StrokeDiscriminator(1, size, judged["channels"], judged["layers"], judged["norm"])
        for _ in ways
    )
    plain.take_weights(generators, *map(networks.generator_for, ways))
    plain.take_weights(critics, networks.critics)
    for own, theirs in zip(critics.buffers(), networks.critics.buffers(), strict=True):
        own.copy_(theirs)  # spectral norm's singular vectors
    players = Players(generators, critics, like, style)
    batches = []
    for step in range(steps_in_pattern(losses)):
        like.sampler.draw(step)
        batch = Pass(networks, like.sampler.batch(0))
        images = [style.images(batch.given), style.images(batch.real)]
        batches.append((images, [batch.source.code("strokes"), batch.target.code("strokes")]))

    @style.function
    def generator_loss(
        generator: nn.Module, critic: nn.Module, given: Tensor, code: Tensor
    ) -> tuple[Tensor, Tensor]:
        ink, warped, flow = generator((given + 1) / 2)
        score, strokes = critic(2 * ink - 1)
        near = _dilated(ink, round(losses["lost_ink"]["radius"] * size))
        roughness = flow.diff(dim=2).square().mean() + flow.diff(dim=3).square().mean()
        bending = sum(flow[:, xy].diff(n=2, dim=1 + xy).abs().mean() for xy in (0, 1))
        terms = {
            "adversarial": (score - 1).square().mean(),
            "stroke": stroke_error(strokes, code),
            "lost_ink": F.relu(warped.detach() - near).mean(),
            "haze": (ink * (_dilated(ink.detach(), 1) < losses["haze"]["darkness"])).mean(),
            "smoothness": roughness + losses["smoothness"]["bending"] * bending,
        }
        return torch.stack([weight[name] * term for name, term in terms.items()]).sum(), ink

    @style.function
    def cycle_loss(back: nn.Module, ink: Tensor, given: Tensor) -> Tensor:
        loss: Tensor = weight["cycle"] * F.l1_loss(2 * back(ink)[0] - 1, given)
        return loss

    @style.function
    def critic_loss(critic: nn.Module, real: Tensor, ink: Tensor, code: Tensor) -> Tensor:
        (on_real, strokes), (on_fake, _) = critic(real), critic(2 * ink - 1)
        adversarial = ((on_real - 1).square().mean() + on_fake.square().mean()) / 2
        loss: Tensor = weight["adversarial"] * adversarial
        loss += weight["stroke"] * stroke_error(strokes, code)
        return loss

    def steps() -> Results:
        for number, (images, codes) in enumerate(batches, 1):
            critics.requires_grad_(False)
            with style.autocast():
                made = list(map(generator_loss, generators, critics, images, codes))
                terms, inks = [term for term, _ in made], [ink for _, ink in made]
                if number % losses["cycle"]["every"] == 0:
                    terms += map(cycle_loss, generators[::-1], inks, images)
            players.update("generator", terms)
            critics.requires_grad_(True)
            with style.autocast():
                fakes = [ink.detach() for ink in inks]
                terms = list(map(critic_loss, critics, images[::-1], fakes, codes[::-1]))
            players.update("discriminator", terms)
            results = players.finish()
        return results

    return style.repeated(steps)
