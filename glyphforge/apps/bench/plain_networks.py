"""Both papers' networks in stock PyTorch, with parameters in the order of the built-in ones."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

Norm = Callable[[int], nn.Module]


def stock_norm(kind: str) -> Norm:
    if kind == "batch":
        return nn.BatchNorm2d
    return lambda channels: nn.InstanceNorm2d(channels, affine=True)


def take_weights(module: nn.Module, *donors: nn.Module) -> None:
    weights = [weight for donor in donors for weight in donor.parameters()]
    with torch.no_grad():
        for parameter, weight in zip(module.parameters(), weights, strict=True):
            parameter.copy_(weight.reshape_as(parameter))


class _Block(nn.Module):
    def __init__(self, width: int, norm: Norm) -> None:
        def half() -> list[nn.Module]:
            return [nn.ReflectionPad2d(1), nn.Conv2d(width, width, 3, bias=False), norm(width)]

        super().__init__()
        self.layers = nn.Sequential(*half(), nn.ReLU(inplace=True), *half())

    def forward(self, x: Tensor) -> Tensor:
        residual: Tensor = self.layers(x)
        return x + residual


def resnet(channels: int, width: int, blocks: int, norm: Norm) -> nn.Module:
    def stage(conv: nn.Conv2d | nn.ConvTranspose2d) -> nn.Module:
        return nn.Sequential(conv, norm(conv.out_channels), nn.ReLU(inplace=True))

    return nn.Sequential(
        nn.ReflectionPad2d(3),
        stage(nn.Conv2d(channels, width, 7, bias=False)),
        *(stage(nn.Conv2d(n, 2 * n, 3, 2, 1, bias=False)) for n in (width, 2 * width)),
        *(_Block(4 * width, norm) for _ in range(blocks)),
        *(stage(nn.ConvTranspose2d(2 * n, n, 3, 2, 1, 1, bias=False)) for n in (2 * width, width)),
        nn.ReflectionPad2d(3),
        nn.Conv2d(width, channels, 7),
        nn.Tanh(),
    )


def _flattened(features: Tensor) -> Tensor:
    return features.permute(0, 2, 3, 1).flatten(1)


class StrokeDiscriminator(nn.Module):
    def __init__(self, channels: int, size: int, width: int, layers: int, kind: str) -> None:
        super().__init__()
        self.trunk = nn.Sequential()
        for index in range(layers):
            normed = kind == "batch" or (kind == "instance" and index > 0)
            conv = nn.Conv2d(channels, channels := width << index, 4, 2, 1, bias=not normed)
            self.trunk.append(spectral_norm(conv) if kind == "spectral" else conv)
            self.trunk.extend([stock_norm(kind)(channels)] if normed else [])
            self.trunk.append(nn.LeakyReLU(0.2, inplace=True))
        self.score = nn.Conv2d(channels, 1, 4, padding=1)
        self.strokes = nn.Linear(channels * (size >> layers) ** 2, 32)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = self.trunk(image)
        return self.score(features).float(), self.strokes(_flattened(features)).float()


class LigatureGenerator(nn.Module):
    def __init__(self, letters: int, noise_size: int, code_width: int, width: int) -> None:
        super().__init__()
        self.filters = nn.Parameter(torch.empty(letters, noise_size, code_width))
        self.layers = nn.Sequential()
        channels = code_width // 16
        scales = [None, (2, 1), (2, 1), (2, 1), (2, 2), None, None]
        for index, (units, scale) in enumerate(zip([16, 8, 8, 4, 4, 2, 1], scales, strict=True)):
            self.layers.extend([nn.Upsample(scale_factor=scale)] if scale else [])
            self.layers.append(nn.Conv2d(channels, channels := units * width, 3, padding=1))
            self.layers.append(nn.LeakyReLU(0.2, inplace=True))
            self.layers.extend([nn.BatchNorm2d(channels)] if index < 3 else [])
        self.layers.append(nn.Conv2d(channels, 1, 3, padding=1))

    def forward(self, tokens: Tensor, noise: Tensor) -> Tensor:
        slots = F.pad(tokens, (0, 8 - tokens.shape[1]), value=-1).flip(1)[..., None]
        vectors = (noise @ self.filters).transpose(0, 1)
        code = vectors.gather(1, slots.clamp(min=0).expand(-1, -1, vectors.shape[2])) * (slots >= 0)
        strip = code.unflatten(2, (4, 4, -1)).permute(0, 4, 2, 1, 3).flatten(3)
        return 2 * torch.sigmoid(self.layers(strip).float()) - 1


class LinearScore(nn.Linear):
    linear = True

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(_flattened(features))


class LigatureCritic(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential()
        channels, strides = 1, [(1, 1), (2, 2), (2, 2), (2, 1), (1, 1), (2, 1), (1, 1), (2, 1)]
        for index, stride in enumerate(strides):
            self.trunk.append(nn.Conv2d(channels, channels := width << min(index, 3), 3, stride, 1))
            self.trunk.append(nn.LeakyReLU(0.2, inplace=True))
        self.head = LinearScore(channels * 2 * 16, 1)

    def forward(self, image: Tensor) -> Tensor:
        scores: Tensor = self.head(self.trunk(image))
        return scores.float()
