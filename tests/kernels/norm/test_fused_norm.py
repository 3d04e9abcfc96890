import copy
import subprocess
import sys

import pytest
import torch
from kernel_helpers import (
    assert_as_accurate,
    assert_exact,
    norm_by_formula,
    norm_results,
    random_map,
    random_norm,
)
from torch import nn

from glyphforge.kernels import FusedNorm, use_reference
from glyphforge.support.errors import GlyphforgeError

KINDS = ["batch", "instance"]
# shape, relu, pad, the skip's halo
CASES = [
    ((2, 19, 5, 7), True, 1, None),
    ((3, 5, 9, 6), False, 1, 1),
    ((2, 3, 8, 11), False, 3, 1),
    ((2, 4, 6, 5), False, 0, 2),
    ((1, 3, 4, 5), False, 0, None),  # stock instance norm gets this gradient wrong
    ((2, 1, 4, 7), True, 3, 0),  # rows mirrored into both halos
    ((3, 2, 1, 3), True, 0, None),
    ((1, 3, 35, 31), True, 1, None),  # two stages
    ((2, 2, 37, 29), False, 2, 1),
]


def make_case(kind, case, dtype, device):
    shape, relu, pad, halo = case
    norm = random_norm(shape[1], kind, device, relu=relu, pad=pad)
    skip = None if halo is None else random_map(shape, dtype, device, halo)
    return norm, random_map(shape, dtype, device) + 1, skip, random_map(shape, dtype, device, pad)


@pytest.mark.parametrize("case", CASES, ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_float64_matches_the_formula(device, kind, case):
    norm, *maps = make_case(kind, case, torch.float64, device)
    expected = norm_results(norm_by_formula, norm.double(), *maps)
    ours = norm_results(FusedNorm.forward, norm, *maps)
    assert_exact(ours, expected)
    assert ours[0].is_contiguous(memory_format=torch.channels_last)
    with use_reference():
        assert_exact(norm_results(FusedNorm.forward, norm, *maps), expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("case", [CASES[0], CASES[1], CASES[7]], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_low_precision_is_as_accurate_as_stock(device, kind, case, dtype):
    norm, *maps = make_case(kind, case, dtype, device)
    with torch.autocast(device, torch.bfloat16):
        ours = norm_results(FusedNorm.forward, norm, *maps)
    with use_reference():
        stock = norm_results(FusedNorm.forward, norm, *maps)
    wide = [None if t is None else t.double() for t in maps]
    assert ours[0].dtype == dtype
    assert_as_accurate(ours, stock, norm_results(norm_by_formula, norm.double(), *wide))


def test_a_large_mean_does_not_cancel_the_variance(device):
    norm = FusedNorm(3, "instance").to(device)
    x = random_map((1, 3, 20, 20), torch.float32, device) + 1000
    assert (norm(x) - norm_by_formula(norm, x.double())).abs().max() < 1e-3


@pytest.mark.parametrize("shape", [(3, 5, 4, 6), (2, 3, 25, 23)])
def test_running_statistics_follow_stock_batch_norm(device, shape):
    ours = FusedNorm(shape[1], "batch").to(device, torch.float64)
    stock = nn.BatchNorm2d(shape[1]).to(device, torch.float64)
    for training in (True, True, False):
        x, skip = random_map(shape, device=device) * 2 + 1, random_map(shape, device=device)
        assert_exact(ours.train(training)(x, skip), stock.train(training)(x) + skip)
        assert_exact([*ours.buffers()], [stock.running_mean, stock.running_var])


def test_parameters_may_have_another_dtype_than_the_input(device):
    norm, x = FusedNorm(2, "batch").to(device), random_map((2, 2, 3, 3), device=device)
    assert_exact(norm(x), norm_by_formula(norm, x))
    torch.testing.assert_close(norm.running_mean, 0.1 * x.mean((0, 2, 3)).float())


def test_any_layout_is_accepted(device):
    norm, *maps = make_case("instance", CASES[1], torch.float64, device)
    expected = norm_results(norm_by_formula, norm.double(), *maps)
    strided = [t.mT.contiguous().mT for t in maps]
    assert_exact(norm_results(FusedNorm.forward, norm, *strided), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_double_backward_through_a_block_that_reuses_its_norm(device, kind):
    norm = random_norm(3, kind, device, relu=True, pad=1).double()
    x = random_map((2, 3, 4, 5), device=device).requires_grad_()

    def second_order(run):
        padded = run(norm, x)
        out = run(norm, padded[:, :, 1:-1, 1:-1].sin(), padded)
        wrt = [x, norm.weight, norm.bias]
        grads = torch.autograd.grad(out.square().sum(), wrt, create_graph=True)
        return torch.autograd.grad(sum(grad.square().mean() for grad in grads), wrt)

    assert_exact(second_order(FusedNorm.forward), second_order(norm_by_formula))


@pytest.mark.filterwarnings("ignore:invalid value")
def test_relu_does_not_hide_nan(device):
    x = random_map((1, 2, 3, 3), torch.float32, device)
    x[0, 0, 0, 0] = torch.nan
    out = FusedNorm(2, "instance", relu=True).to(device)(x)
    assert out[0, 0].isnan().all()
    assert out[0, 1].isfinite().all()


def test_it_can_be_exported():
    norm, x = random_norm(3, "instance", relu=True, pad=1), random_map((2, 3, 4, 5), torch.float32)
    exported = torch.export.export(copy.deepcopy(norm), (x,)).module()
    torch.testing.assert_close(exported(x), norm(x))


@pytest.mark.parametrize(
    ("pad", "shape", "skip_shape", "message"),
    [
        (0, (2, 4, 5, 5), None, r"takes \(N, 3, H, W\)"),
        (3, (2, 3, 3, 8), None, "too small to reflect"),
        (0, (2, 3, 1, 1), None, "one value per channel"),
        (0, (2, 3, 4, 4), (2, 3, 6, 4), "same halo"),
        (0, (2, 3, 4, 4), (2, 3, 2, 2), "same halo"),
        (0, (2, 3, 4, 4), (1, 3, 4, 4), "same halo"),
    ],
)
def test_bad_shapes_are_refused(pad, shape, skip_shape, message):
    with pytest.raises(GlyphforgeError, match=message):
        FusedNorm(3, "instance", pad=pad)(torch.ones(shape), skip_shape and torch.ones(skip_shape))


def test_the_cpu_path_needs_no_triton():
    script = """
import sys, torch
from glyphforge import kernels
kernels.FusedNorm(2, "instance")(torch.randn(2, 2, 3, 3)).sum().backward()
assert "triton" not in sys.modules
sys.modules["triton"] = None
print(kernels.backend("cpu"), kernels.backend("cuda"))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split() == ["pytorch", "pytorch"], result.stderr
