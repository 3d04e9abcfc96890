import pytest
import torch
from kernel_helpers import assert_exact
from torch.nn import functional

from glyphforge import GlyphforgeError
from glyphforge.kernels import checked, dispatch, warp_by_flow


def formula(ink, flow, reach):
    height, width = ink.shape[2:]
    limits = flow.new_tensor(reach)[:, None, None]
    moves = limits * torch.tanh(
        functional.interpolate(flow, (height, width), mode="bicubic") / limits
    )
    still = functional.affine_grid(torch.eye(2, 3)[None].to(flow), (1, 1, height, width), False)
    grid = still + moves.movedim(1, 3) * flow.new_tensor([2 * height / width, 2])
    return functional.grid_sample(ink, grid, align_corners=False)


def inputs(cells, cell, device, dtype=torch.float64, size=0.2):
    ink = torch.rand(2, 1, cells[0] * cell, cells[1] * cell, dtype=dtype, device=device)
    flow = size * torch.randn(2, 2, *cells, dtype=dtype, device=device)
    return ink.requires_grad_(), flow.requires_grad_()


def with_gradients(function, ink, flow, reach):
    warped = function(ink, flow, reach)
    return warped, torch.autograd.grad((3 * warped).sin().sum(), [ink, flow])


@pytest.mark.parametrize(
    ("cells", "cell", "reach", "size"),
    [
        ((2, 3), 8, (0.125, 0.0625), 0.1),
        ((5, 2), 3, (0.125, 0.125), 0.001),
        ((1, 1), 4, (0.5, 0.25), 5.0),
        ((3, 6), 1, (0.5, 0.5), 0.3),
        ((2, 2), 9, (0.1, 0.2), 0.1),
    ],
)
def test_values_and_gradients_are_the_formulas(device, cells, cell, reach, size):
    given = inputs(cells, cell, device, size=size)
    if size > 1:  # far into the bound, but not so far that a shift is a whole number of pixels
        given[1].data.clamp_(-1, 1)
    assert_exact(*(with_gradients(f, *given, reach) for f in (warp_by_flow, formula)))


@pytest.mark.parametrize("size", [0.0, 1e-20, 1e-7, 0.1, 100.0])
def test_whole_pixel_shifts_raise_no_false_alarm(triton_device, size):
    """Training starts from no flow, where a sample's slope jumps."""
    ink, flow = inputs((3, 1), 8, triton_device, torch.float32, size)
    with checked(), dispatch.noting_launches(launched := set()):
        warped, _ = with_gradients(warp_by_flow, ink, flow, (0.125, 0.125))
    assert launched == {"warp"}
    torch.testing.assert_close(warped, formula(ink, flow, (0.125, 0.125)), atol=1e-4, rtol=0)


def test_a_graph_of_the_gradient_can_be_made(device):
    ink, flow = inputs((2, 2), 4, device)
    graphs = [
        torch.autograd.grad(f(ink, flow + ink.mean(), (0.2, 0.2)).sum(), ink, create_graph=True)
        for f in (warp_by_flow, formula)
    ]
    assert graphs[0][0].requires_grad
    assert_exact(*graphs)


def test_generating_launches_no_kernel_at_any_width(triton_device):
    ink, flow = (each.detach() for each in inputs((2, 70), 8, triton_device))
    with dispatch.noting_launches(launched := set()):
        assert_exact(warp_by_flow(ink, flow, (0.2, 0.1)), formula(ink, flow, (0.2, 0.1)))
    assert not launched


def test_a_first_call_in_inference_mode_does_not_spoil_training():
    ink, flow = inputs((7, 7), 5, "cpu")
    with torch.inference_mode():
        warp_by_flow(ink, flow, (0.2, 0.2))
    assert with_gradients(warp_by_flow, ink, flow, (0.2, 0.2))[1][1].any()


def test_other_shapes_are_refused():
    with pytest.raises(GlyphforgeError, match=r"not \(2, 3, 8, 8\) and \(2, 2, 1, 1\)"):
        warp_by_flow(torch.ones(2, 3, 8, 8), torch.ones(2, 2, 1, 1), (0.1, 0.1))
