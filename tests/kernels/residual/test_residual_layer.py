import pytest
import torch
from kernel_helpers import assert_exact, random_map
from torch import nn
from torch.nn.functional import leaky_relu

from glyphforge import GlyphforgeError
from glyphforge.kernels import checked, residual_layer


def formula(conv, x, skip, slope):
    return conv(x) + skip, leaky_relu(conv(x) + skip, slope)


def two_layers(layer, conv, x, read, order):
    x = x.detach().requires_grad_()
    features, activated = layer(conv, x.sin(), x, 0.2)
    outputs = layer(conv, activated, features, 0.2)
    loss, inputs = sum(outputs[at].sin().sum() for at in read), [x, *conv.parameters()]
    grads = torch.autograd.grad(loss, inputs, create_graph=order == 2)
    return outputs, torch.autograd.grad(grads[0].square().sum(), inputs) if order == 2 else grads


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("read", [[0], [1], [0, 1]])
@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (3, 35, 7, 9)])
def test_values_and_gradients_are_the_formulas(device, shape, read, order):
    conv = nn.Conv2d(shape[1], shape[1], 3, padding=2, dilation=2).to(device, torch.float64)
    x = random_map(shape, torch.float64, device)
    assert_exact(*(two_layers(f, conv, x, read, order) for f in (residual_layer, formula)))


def test_bf16_passes_the_check_and_stays_bf16(triton_device):
    conv = nn.Conv2d(6, 6, 3, padding=1).to(triton_device)
    x = random_map((2, 6, 9, 9), torch.float32, triton_device)
    with checked(), torch.autocast(triton_device, torch.bfloat16):
        outputs, grads = two_layers(residual_layer, conv, x, [1], 1)
    assert {each.dtype for each in outputs} == {torch.bfloat16}
    assert {each.dtype for each in grads} == {torch.float32}


def test_a_skip_of_another_shape_is_refused(device):
    conv, x = nn.Conv2d(2, 2, 3).to(device), torch.ones(1, 2, 5, 5, device=device)
    with pytest.raises(GlyphforgeError, match=r"\(1, 2, 3, 3\), not \(1, 2, 5, 5\)"):
        residual_layer(conv, x, x, 0.2)
