import copy
from functools import partial
from unittest import mock

import pytest
import torch
from kernel_helpers import PatchHead, assert_exact, random_map
from torch import nn

from glyphforge.kernels import convolution, penalty_path, rearrange_convolutions
from glyphforge.kernels.convolution import RearrangedConv2d


@pytest.fixture(autouse=True)
def few_count_as_many(monkeypatch):
    monkeypatch.setattr(convolution, "MANY_WEIGHTS", 2000)
    monkeypatch.setattr(convolution, "MANY_PIXELS", 16)


def to_second_order(conv, x):
    x = x.detach().requires_grad_()
    y = conv(x)
    first = torch.autograd.grad(y.sin().sum(), [x, *conv.parameters()], create_graph=True)
    return y, first, torch.autograd.grad(first[0].square().sum(), list(conv.parameters()))


@pytest.mark.parametrize(
    ("options", "shape", "way"),
    [
        ((5, 1, 7), (2, 5, 14, 18), "by_blocks"),
        ((4, 3, (5, 7), 1, (2, 1)), (1, 4, 6, 8), "by_blocks"),
        ((5, 1, 7), (2, 5, 15, 18), None),
        ((5, 1, 4, 1, 1), (2, 5, 4, 5), "by_taps"),
        ((6, 2, (3, 5), 1, (0, 2), 1, 1, False), (1, 6, 5, 3), "by_taps"),
        ((1, 7, 6, 2, 2), (2, 1, 8, 12), "by_phases"),
        ((1, 5, (8, 3), (4, 3), (2, 0)), (2, 1, 15, 11), "by_phases"),
        ((6, 48, 4, 2, 1), (2, 6, 4, 6), "by_patches"),
        ((9, 48, (3, 2), (2, 1), (1, 0), 1, 1, False), (1, 9, 5, 4), "by_patches"),
        ((6, 48, 4, 2, 1), (2, 6, 8, 8), None),
    ],
)
def test_rearranging_keeps_values_and_gradients(options, shape, way):
    stock = nn.Conv2d(*options).to(torch.float64, memory_format=torch.channels_last)
    ours, x = copy.deepcopy(stock), random_map(shape)
    rearrange_convolutions(ours)
    name = way or "_conv_forward"
    with mock.patch.object(ours, name, wraps=getattr(ours, name)) as taken:
        assert_exact(to_second_order(ours, x), to_second_order(stock, x))
    taken.assert_called_once()
    assert list(ours.state_dict()) == list(stock.state_dict())


@pytest.mark.parametrize(
    "options", [{"dilation": 2}, {"groups": 2}, {"padding": "same"}, {"padding_mode": "reflect"}]
)
def test_unusual_convolutions_are_left_alone(options):
    conv = nn.Conv2d(16, 48, 5, **options)
    rearrange_convolutions(conv)
    assert type(conv) is nn.Conv2d


@pytest.mark.parametrize(
    ("conv", "shape"),
    [
        (partial(nn.ConvTranspose2d, 5, 1, 4, 2, 1), (2, 5, 3, 4)),
        (partial(nn.ConvTranspose2d, 4, 3, (3, 2), (1, 2), bias=False), (1, 4, 3, 4)),
        (partial(nn.Conv2d, 4, 5, 3, 1, 2, 2), (2, 4, 6, 8)),
        (partial(nn.Conv2d, 4, 5, 3, 1, (3, 2), (3, 2), bias=False), (2, 4, 8, 5)),
    ],
)
def test_transposed_and_dilated_ones_keep_values_and_gradients(conv, shape, monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    stock = conv().to(torch.float64, memory_format=torch.channels_last)
    ours, x = copy.deepcopy(stock), random_map(shape)
    rearrange_convolutions(ours)
    assert type(ours) is not type(stock)
    assert_exact(to_second_order(ours, x), to_second_order(stock, x))


def test_a_rearranged_trunk_keeps_the_explicit_penalty():
    trunk = nn.Sequential(nn.Conv2d(6, 48, 4), nn.LeakyReLU())
    rearrange_convolutions(trunk)
    assert type(trunk[0]) is RearrangedConv2d
    assert penalty_path(trunk, PatchHead(48)) == "explicit"
