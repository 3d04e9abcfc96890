import copy
import itertools

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from kernel_helpers import (
    LayerNormHead,
    PatchHead,
    assert_exact,
    critic_batch,
    critic_by_autograd,
    penalty_by_formula,
    small_trunk,
)
from torch import nn
from torch.fx.experimental.proxy_tensor import make_fx

from glyphforge.kernels import (
    FusedNorm,
    critic_with_gradient,
    gradient_penalty,
    penalty_path,
    use_reference,
)
from glyphforge.kernels.penalty.trunk import Layer
from glyphforge.support.errors import GlyphforgeError

OURS = (critic_with_gradient, gradient_penalty)
AUTOGRAD = (critic_by_autograd, penalty_by_formula)
HEADS = [PatchHead, LayerNormHead]


def loss_terms(method, trunk, head, batch, *head_args):
    critic, penalty = method
    outputs = critic(trunk, head, *batch, *head_args)
    real_term = -head(outputs.real_features, *head_args).mean()
    fake_term = head(outputs.fake_features, *head_args).sigmoid().mean()
    return outputs, [real_term, fake_term, 10 * penalty(outputs.gradient)]


def gradients(loss, *modules, **options):
    wrt = [p for module in modules for p in module.parameters() if p.requires_grad]
    return torch.autograd.grad(loss, wrt, allow_unused=True, materialize_grads=True, **options)


def assert_matches_autograd(trunk, head, batch, used=(True, True, True)):
    results = []
    for method in (OURS, AUTOGRAD):
        outputs, terms = loss_terms(method, trunk, head, batch)
        results.append([*outputs, *gradients(sum(itertools.compress(terms, used)), trunk, head)])
    assert_exact(*results)


@st.composite
def trunks(draw):
    """A trunk, an input shape that it takes, and its number of output channels."""
    torch.manual_seed(draw(st.integers(0, 1000)))
    shape = tuple(draw(st.integers(1, most)) for most in (4, 3, 12, 12))
    trunk, channels, size = nn.Sequential(), shape[1], shape[2:]
    for _ in range(draw(st.integers(1, 4))):
        padding = [draw(st.integers(0, 2)) for _ in size]
        room = [side + 2 * pad for side, pad in zip(size, padding, strict=True)]
        kernel = [draw(st.integers(1, min(4, side))) for side in room]
        stride = [draw(st.integers(1, 3)) for _ in size]
        size = [(r - k) // s + 1 for r, k, s in zip(room, kernel, stride, strict=True)]
        width, bias = draw(st.integers(1, 6)), draw(st.booleans())
        trunk.append(nn.Conv2d(channels, width, kernel, stride, padding, bias=bias))
        trunk.append(nn.LeakyReLU(draw(st.sampled_from([0.0, 0.2, 1.5]))))
        channels = width
    return trunk.double(), shape, channels


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(trunks(), st.sampled_from(HEADS))
def test_generated_critics_match_autograd(generated, head_type):
    trunk, shape, channels = generated
    head = head_type(channels).double()
    assert penalty_path(trunk, head) == ("explicit" if head_type is PatchHead else "hybrid")
    assert_matches_autograd(trunk, head, critic_batch(shape))


@pytest.mark.parametrize("used", list(itertools.product([False, True], repeat=3))[1:], ids=str)
@pytest.mark.parametrize("head_type", HEADS)
def test_any_output_may_go_unused(device, head_type, used):
    trunk, head = (m.to(device, torch.float64) for m in (small_trunk(), head_type(6)))
    assert_matches_autograd(trunk, head, critic_batch(device=device), used)


def test_dilated_grouped_shared_and_frozen_convolutions():
    shared, activation = nn.Conv2d(4, 4, 3, padding="same", dilation=2, groups=2), nn.LeakyReLU(0.3)
    frozen = nn.Conv2d(1, 4, 2, padding="valid").requires_grad_(False)
    trunk = nn.Sequential(frozen, activation, shared, activation, shared, activation).double()
    head = PatchHead(4).double()
    assert penalty_path(trunk, head) == "explicit"
    assert_matches_autograd(trunk, head, critic_batch())


@pytest.mark.parametrize("head_type", HEADS)
def test_a_frozen_trunk_still_trains_its_head(head_type):
    trunk = small_trunk().double().requires_grad_(False)
    assert_matches_autograd(trunk, head_type(6).double(), critic_batch())


def test_a_trunk_with_a_fused_norm_takes_autograd(device):
    trunk = nn.Sequential(*small_trunk(), FusedNorm(6, "instance")).to(device, torch.float64)
    head = PatchHead(6).to(device, torch.float64)
    assert penalty_path(trunk, head) == "autograd"
    assert_matches_autograd(trunk, head, critic_batch(device=device))


def test_a_learned_condition_gets_its_gradient():
    class Projection(nn.Module):
        linear = True

        def forward(self, features, code):
            return (features.mean((2, 3)) * code).sum(1)

    trunk, codes, batch = small_trunk().double(), nn.Embedding(3, 6).double(), critic_batch()
    results = []
    for method in (OURS, AUTOGRAD):
        _, terms = loss_terms(method, trunk, Projection(), batch, codes(torch.arange(3)))
        results.append(gradients(sum(terms), trunk, codes))
    assert_exact(*results)


@pytest.mark.parametrize("head_type", HEADS)
def test_terms_may_be_differentiated_one_after_another(head_type):
    trunk, head, batch = small_trunk().double(), head_type(6).double(), critic_batch()
    results = []
    for method in (OURS, AUTOGRAD):
        _, (real, fake, penalty) = loss_terms(method, trunk, head, batch)
        passes = [(penalty, head), (real, trunk), (penalty + fake, trunk), (penalty, trunk)]
        results.append([gradients(*one, retain_graph=True) for one in passes])
    assert_exact(*results)


@pytest.mark.parametrize("trunk", [small_trunk(), nn.Sequential(small_trunk(), nn.Tanh())])
def test_values_are_available_without_grad_mode(trunk):
    arguments = (trunk.double(), LayerNormHead(6).double(), *critic_batch())
    with torch.no_grad():
        outputs = critic_with_gradient(*arguments)
    assert_exact(outputs, critic_by_autograd(*arguments))
    assert not any(output.requires_grad for output in outputs)


@pytest.mark.parametrize("tail", [[], [nn.Tanh()]], ids=["plain", "other"])
@pytest.mark.parametrize("head_type", HEADS)
def test_bf16_autocast_is_as_accurate_as_autograd(device, head_type, tail):
    trunk, head = nn.Sequential(small_trunk(), *tail).to(device), head_type(6).to(device)
    real, fake, mix = critic_batch((4, 1, 12, 10), torch.float32, device)

    def flat_gradient(method, trunk, head, batch):
        with torch.autocast(device, torch.bfloat16):
            _, terms = loss_terms(method, trunk, head, batch)
        return torch.cat([grad.flatten() for grad in gradients(sum(terms), trunk, head)])

    batch = (real, fake.bfloat16(), mix)
    wide = [copy.deepcopy(module).double() for module in (trunk, head)]
    truth = flat_gradient(AUTOGRAD, *wide, [t.double() for t in batch])
    ours, stock = (flat_gradient(method, trunk, head, batch) for method in (OURS, AUTOGRAD))
    assert ours.dtype == torch.float32
    assert (ours - truth).norm() < 4 * (stock - truth).norm() + 0.02 * truth.norm()


def test_the_penalty_is_finite_at_zero_norm(device):
    gradient = torch.randn(3, 2, 37, 31, dtype=torch.float64, device=device)
    gradient[1] = 0
    gradient.requires_grad_()
    results = [
        (value, *torch.autograd.grad(3 * value, gradient))
        for value in (gradient_penalty(gradient), penalty_by_formula(gradient))
    ]
    assert_exact(*results)
    assert results[0][1].isfinite().all()


def test_each_layer_takes_one_weight_gradient_call(monkeypatch):
    batches, weight_grad = [], Layer.weight_grad

    def counted(layer, delta, x, weight):
        batches.append(len(x))
        return weight_grad(layer, delta, x, weight)

    monkeypatch.setattr(Layer, "weight_grad", counted)
    _, terms = loss_terms(OURS, small_trunk().double(), PatchHead(6).double(), critic_batch())
    sum(terms).backward()
    assert batches == [9, 9]


def test_the_schedule_can_be_traced_and_compiled_whole():
    trunk, head = small_trunk().double(), PatchHead(6).double()

    def step(*batch):
        return gradients(sum(loss_terms(OURS, trunk, head, batch)[1]), trunk, head)

    with use_reference():
        graph = make_fx(step)(*critic_batch())
    batch = critic_batch()
    with torch.no_grad():
        compiled = torch.compile(graph, backend="aot_eager", fullgraph=True)(*batch)
    assert_exact(compiled, step(*batch))


def hooked(module):
    module.register_forward_hook(lambda *_: None)
    return module


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


@pytest.mark.parametrize(
    "trunk",
    [
        nn.Sequential(),
        nn.Sequential(nn.Conv2d(1, 1, 3)),
        nn.Sequential(nn.Conv2d(1, 1, 3), nn.GELU()),
        nn.Sequential(nn.Conv2d(1, 1, 3), nn.LeakyReLU(-0.1)),
        nn.Sequential(nn.Conv2d(1, 1, 3, padding=1, padding_mode="reflect"), nn.LeakyReLU()),
        nn.Sequential(nn.Conv2d(1, 1, 4, padding="same"), nn.LeakyReLU()),
        nn.Sequential(hooked(nn.Conv2d(1, 1, 3)), nn.LeakyReLU()),
        nn.Sequential(nn.utils.parametrizations.spectral_norm(nn.Conv2d(1, 1, 3)), nn.LeakyReLU()),
        hooked(small_trunk()),
        Residual(nn.Conv2d(1, 1, 1), nn.LeakyReLU()),
    ],
)
def test_other_trunks_take_autograd(trunk):
    assert penalty_path(trunk, PatchHead(1)) == "autograd"


def test_misuse_raises():
    trunk, head, (real, fake, mix) = small_trunk().double(), PatchHead(6).double(), critic_batch()
    with pytest.raises(GlyphforgeError, match="one shape"):
        critic_with_gradient(trunk, head, real, fake[:2], mix)
    loss = critic_with_gradient(trunk, head, real, fake, mix).gradient.square().sum()
    with pytest.raises(GlyphforgeError, match="differentiated once"):
        gradients(loss, trunk, create_graph=True)
    nn.init.zeros_(trunk[0].weight)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
