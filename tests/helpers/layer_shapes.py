"""A network's convolutions, as the papers' tables list them."""

import torch


def conv_shapes(module, call):
    shapes = []
    for layer in module.modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.ConvTranspose2d):
            layer.register_forward_hook(
                lambda m, _, out: shapes.append((m.kernel_size[0], m.stride[0], *out.shape[1:]))
            )
    call()
    return shapes
