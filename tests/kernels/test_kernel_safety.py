"""`checked()`, the switches, and the kernels' memory accesses."""

import copy
import importlib
import math

import pytest
import torch
from kernel_helpers import PatchHead, critic_batch, random_map, random_norm, small_trunk

from glyphforge.kernels import (
    FusedNorm,
    backend,
    checked,
    critic_with_gradient,
    dispatch,
    gradient_penalty,
    residual_layer,
    use_reference,
    warp_by_flow,
)
from glyphforge.support.errors import GlyphforgeError

OPS = {
    "norm": ["norm_forward", "norm_backward"],
    "penalty": [
        "stack_inputs",
        "bias_leaky_relu",
        "mask",
        "mask_with_bias_grad",
        "norms_and_tangent",
    ],
    "residual": ["residual_forward", "residual_backward"],
    "warp": ["warp_forward", "flow_gradient", "ink_gradient"],
}
GUARD = 8192  # more than a tile


def step(device, dtype=torch.float32):
    """Run every op. Returns all gradients and running statistics."""
    torch.manual_seed(1)
    norm = random_norm(5, "batch", device, relu=True, pad=1)
    trunk, head = small_trunk().to(device), PatchHead(6).to(device)
    x = random_map((2, 5, 6, 7), dtype, device).requires_grad_()
    conv = torch.nn.Conv2d(5, 5, 3, padding=1).to(device)
    ink = torch.rand(2, 1, 4, 6, device=device, requires_grad=True)
    flow = (torch.randn(2, 2, 2, 3, device=device) / 4).requires_grad_()
    with torch.autocast(device, torch.bfloat16, enabled=dtype == torch.bfloat16):
        outputs = critic_with_gradient(trunk, head, *critic_batch(dtype=dtype, device=device))
        loss = gradient_penalty(outputs.gradient) + head(outputs.real_features).mean()
        loss += sum(each.sin().sum() for each in residual_layer(conv, x, x, 0.2))
        loss += warp_by_flow(ink, flow, (0.3, 0.2)).sin().sum()
        (loss + norm(x).sin().sum() + norm(x, x).sin().sum()).backward()
    weights = (*norm.parameters(), *trunk.parameters(), *conv.parameters())
    return [*(each.grad for each in (x, ink, flow, *weights)), *norm.buffers()]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_checking_changes_no_result_and_no_random_state(triton_device, dtype):
    plain = [*step(triton_device, dtype), torch.rand(3, device=triton_device)]
    with checked():
        compared = [*step(triton_device, dtype), torch.rand(3, device=triton_device)]
    torch.testing.assert_close(compared, plain, rtol=0, atol=0)


@pytest.mark.parametrize(("family", "name"), [(f, name) for f in OPS for name in OPS[f]])
def test_a_wrong_op_is_caught_by_name(triton_device, monkeypatch, family, name):
    module = importlib.import_module(f"glyphforge.kernels.{family}.launch")
    right = getattr(module, name)

    def wrong(*args):
        result = right(*args)
        written = args[-1] if result is None else result[0] if isinstance(result, tuple) else result
        written *= 1.001
        return result

    monkeypatch.setattr(module, name, wrong)
    with checked(), pytest.raises(GlyphforgeError, match=rf"op {name} disagrees .* shape \(\d"):
        step(triton_device)


def test_a_kernel_that_forgets_the_halo_is_caught_in_bf16(triton_device, monkeypatch):
    from glyphforge.kernels.norm import kernels as norm_kernels

    class Cropping:
        def __getitem__(self, grid, kernel=norm_kernels.backward_write):
            def launch(x, grad, *args, **constants):
                inner = grad[:, :, 1:-1, 1:-1].contiguous(memory_format=torch.channels_last)
                kernel[grid](x, inner, *args, **{**constants, "PAD": 0})

            return launch

    monkeypatch.setattr(norm_kernels, "backward_write", Cropping())
    with checked(), pytest.raises(GlyphforgeError, match=r"norm_backward .* \(2, 5, 6, 7\)"):
        step(triton_device, torch.bfloat16)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("value", [0.0, 0.3, math.nan])
def test_blank_or_diverged_input_is_not_blamed_on_the_kernel(triton_device, value):
    x = torch.full((2, 3, 5, 6), value, device=triton_device, requires_grad=True)
    with checked():
        out = FusedNorm(3, "instance", relu=True, pad=1).to(triton_device)(x)
        out.backward(torch.randn_like(out))
    expected = torch.full_like(out, value * 0)
    torch.testing.assert_close(out, expected, atol=1e-4, rtol=0, equal_nan=True)


def test_each_shape_is_compared_once_and_only_on_triton(device, monkeypatch):
    shapes, compare = [], dispatch.run_and_compare

    def counted(twin, reference, args):
        shapes.append(args[0].shape[-1])
        return compare(twin, reference, args)

    monkeypatch.setattr(dispatch, "run_and_compare", counted)
    norm = FusedNorm(2, "instance").to(device)
    with checked():
        for width in (3, 4, 3):
            norm(random_map((1, 2, 3, width), torch.float32, device))
    norm(random_map((1, 2, 3, 5), torch.float32, device))
    assert shapes == ([3, 4] if backend(device) == "triton" else [])


def test_use_reference_launches_no_kernel(triton_device, monkeypatch):
    from triton.runtime.jit import JITFunction

    expected = step(triton_device)
    with monkeypatch.context() as patch, use_reference():
        patch.setattr(JITFunction, "run", None)
        assert backend(triton_device) == "pytorch"
        torch.testing.assert_close(step(triton_device), expected, rtol=1e-4, atol=1e-4)
    assert backend(triton_device) == "triton"


@pytest.fixture
def guarded(triton_device, monkeypatch):
    """Give every kernel copies of its tensors between bands of NaN, and outputs full of NaN.

    A stray write changes a band. A stray read or a missed write leaves NaN in a result.
    """
    from triton.runtime.jit import JITFunction

    run, launched = JITFunction.run, set()

    def fence(tensor):
        flat = tensor.detach().as_strided((tensor.numel(),), (1,))
        return flat, torch.nn.functional.pad(flat, (GUARD, GUARD), value=math.nan)

    def fenced_run(kernel, *args, **options):
        launched.add(kernel.__name__)
        fences = {i: fence(arg) for i, arg in enumerate(args) if isinstance(arg, torch.Tensor)}
        inner = [fences[i][1][GUARD:-GUARD] if i in fences else a for i, a in enumerate(args)]
        run(kernel, *inner, **options)
        for flat, fenced in fences.values():
            assert fenced[:GUARD].isnan().all() and fenced[-GUARD:].isnan().all(), kernel.__name__
            flat.data.copy_(fenced[GUARD:-GUARD])

    def poisoned(allocate):
        return lambda *args, **options: allocate(*args, **options).fill_(math.nan)

    with monkeypatch.context() as patch:
        patch.setattr(JITFunction, "run", fenced_run)
        patch.setattr(torch, "empty", poisoned(torch.empty))
        patch.setattr(torch.Tensor, "new_empty", poisoned(torch.Tensor.new_empty))
        yield launched


def test_small_ops_stay_in_bounds_and_fill_their_outputs(triton_device, guarded):
    with checked():
        assert all(result.isfinite().all() for result in step(triton_device))
    assert {"forward_write", "backward_write", "mask", "norms_and_tangent"} <= guarded
    assert {*OPS["residual"], *OPS["warp"]} <= guarded


@pytest.mark.parametrize(
    ("kind", "shape"), [("batch", (3, 33, 19, 19)), ("instance", (2, 3, 33, 35))]
)
def test_two_stages_stay_in_bounds_and_fill_their_outputs(triton_device, guarded, kind, shape):
    norm = random_norm(shape[1], kind, triton_device, pad=3)
    x, skip = (random_map(shape, torch.bfloat16, triton_device, p).requires_grad_() for p in (0, 1))
    with checked():
        out = norm(x, skip)
        out.backward(torch.randn_like(out))
    assert all(t.isfinite().all() for t in (out, x.grad, skip.grad, norm.weight.grad))
    assert guarded == {"forward_sums", "forward_write", "backward_sums", "backward_write"}


def test_several_tiles_per_pointwise_kernel(triton_device, guarded):
    trunk = torch.nn.Sequential(torch.nn.Conv2d(2, 35, 4, 4), torch.nn.LeakyReLU())
    batch = critic_batch((2, 2, 37, 35), torch.float32, triton_device)
    with checked():
        outputs = critic_with_gradient(
            trunk.to(triton_device), PatchHead(35).to(triton_device), *batch
        )
        (gradient_penalty(outputs.gradient) + outputs.fake_features.mean()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in trunk.parameters())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_ops_replay_in_a_cuda_graph(triton_device):
    norm = random_norm(5, "instance", "cuda", relu=True, pad=1)
    model = torch.nn.ModuleList([norm, small_trunk(), PatchHead(6)]).cuda()
    x = random_map((2, 5, 40, 40), torch.float32, "cuda")
    batch = critic_batch(dtype=torch.float32, device="cuda")

    def gradients(norm, trunk, head):
        outputs = critic_with_gradient(trunk, head, *batch)
        loss = gradient_penalty(outputs.gradient) + head(outputs.real_features).mean()
        wrt = [*norm.parameters(), *trunk.parameters()]
        return torch.autograd.grad(loss + norm(x).sin().sum(), wrt)

    eager = copy.deepcopy(model)
    gradients(*eager)  # compiles the kernels
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        replayed = gradients(*model)
    for tensor in (x, *batch):
        tensor.uniform_()
    graph.replay()
    torch.testing.assert_close(replayed, gradients(*eager), rtol=1e-4, atol=1e-4)


def test_generating_at_many_widths_compiles_no_kernel(triton_device, monkeypatch):
    from triton.runtime.jit import JITFunction

    norm = random_norm(3, "instance", triton_device, relu=True, pad=1)
    maps = [random_map((2, 3, 4, width), torch.float32, triton_device) for width in (4, 5, 6)]
    expected = [norm(x) for x in maps]
    with monkeypatch.context() as patch:
        patch.setattr(JITFunction, "run", None)
        torch.testing.assert_close([norm.eval()(x) for x in maps], expected, rtol=1e-4, atol=1e-4)
