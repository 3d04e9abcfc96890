"""Inputs, models and plain definitions that the kernel tests share."""

import torch
import torch.nn.functional as F
from torch import nn

from glyphforge.kernels import CriticOutputs, FusedNorm
from glyphforge.kernels.agreement import disagreement


def random_map(shape, dtype=torch.float64, device="cpu", halo=0):
    batch, channels, height, width = shape
    values = torch.randn(batch, channels, height + 2 * halo, width + 2 * halo)
    return values.to(device, dtype, memory_format=torch.channels_last)


def random_norm(channels, kind, device="cpu", **options):
    norm = FusedNorm(channels, kind, **options)
    nn.init.normal_(norm.weight)
    nn.init.normal_(norm.bias)
    return norm.to(device)


def norm_by_formula(norm, x, skip=None):
    axes = (2, 3) if norm.kind == "instance" else (0, 2, 3)
    variance, mean = torch.var_mean(x, axes, correction=0, keepdim=True)
    y = (x - mean) / (variance + 1e-5).sqrt() * norm.weight[:, None, None]
    y = y + norm.bias[:, None, None]
    y = y.relu() if norm.relu else y
    if skip is not None:
        y = y + F.pad(skip, [(x.shape[2] - skip.shape[2]) // 2] * 4)
    return F.pad(y, [norm.pad] * 4, mode="reflect")


def norm_results(run, norm, x, skip, upstream):
    """The output of `run(norm, x, skip)` and every gradient."""
    maps = [t.detach().requires_grad_() for t in (x, skip) if t is not None]
    out = run(norm, *maps)
    return [out.detach(), *torch.autograd.grad(out, [*maps, norm.weight, norm.bias], upstream)]


def critic_by_autograd(trunk, head, real, fake, mix, *head_args):
    between = (mix * real + (1 - mix) * fake).requires_grad_()
    scores = head(trunk(between), *head_args).reshape(len(real), -1).mean(1)
    (gradient,) = torch.autograd.grad(scores.sum(), between, create_graph=True)
    return CriticOutputs(trunk(real), trunk(fake), gradient)


def penalty_by_formula(gradient):
    return (gradient.flatten(1).norm(dim=1) - 1).square().mean()


def small_trunk():
    return nn.Sequential(
        nn.Conv2d(1, 5, 3, 1, 1),
        nn.LeakyReLU(0.2),
        nn.Sequential(nn.Conv2d(5, 6, (3, 2), (2, 1), (1, 0), bias=False), nn.LeakyReLU(0.1, True)),
    )


def critic_batch(shape=(3, 1, 7, 6), dtype=torch.float64, device="cpu"):
    mix = torch.rand(shape[0], 1, 1, 1).to(device, dtype)
    return random_map(shape, dtype, device), random_map(shape, dtype, device), mix


class PatchHead(nn.Conv2d):
    linear = True

    def __init__(self, channels):
        super().__init__(channels, 1, 3, padding=1)


class LayerNormHead(nn.Module):
    """As a third party might write one. Its `linear` is a layer, and promises nothing."""

    def __init__(self, channels):
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(channels, 7), nn.LayerNorm(7), nn.GELU())
        self.linear = nn.Linear(7, 1)

    def forward(self, features):
        return self.linear(self.hidden(features.movedim(1, -1)))


def assert_exact(ours, expected):
    torch.testing.assert_close(ours, expected, rtol=1e-10, atol=1e-10)


def assert_as_accurate(ours, theirs, truth):
    for index, results in enumerate(zip(ours, theirs, truth, strict=True)):
        assert disagreement(*results) is None, f"result {index}: {disagreement(*results)}"
