"""The cases that `glyphforge bench` and `pytest benchmarks` both time."""

from collections.abc import Callable, Iterator
from functools import partial

import torch

from glyphforge.apps.bench import ops
from glyphforge.apps.bench.case import BenchCase, Case
from glyphforge.apps.bench.penalties import penalty_case
from glyphforge.apps.bench.steps import strokegan_case, warp_case, wgan_gp_case

# The paper's recipes at sizes that train on a laptop.
SMALL_STROKEGAN = {
    "data.size": 64,
    "data.channels": 1,
    "generator.channels": 16,
    "generator.blocks": 4,
    "generator.norm": "instance",
    "discriminators.main.channels": 16,
    "discriminators.main.layers": 3,
    "discriminators.main.norm": "instance",
    "training.batch_size": 8,
}
SMALL_WGAN_GP = {
    "encoders.letters.width": 512,
    "generator.channels": 4,
    "discriminators.critic.channels": 8,
    "training.batch_size": 8,
}
SMALL_WARP = {"data.size": 32, "training.batch_size": 4}


def _sized(
    name: str, make: Callable[..., BenchCase], small: object, paper: object
) -> Iterator[Case]:
    yield Case(name, "small", partial(make, small))
    yield Case(name, "paper", partial(make, paper))


def cases(device: torch.device) -> list[Case]:
    """StrokeGAN's paper size is its authors' batch of 2 on a CPU, and 16 and 64 on a GPU."""
    gpu = device.type == "cuda"
    batch = 16 if gpu else 2
    large = Case(
        "strokegan-step-batch-64", "paper", partial(strokegan_case, {"training.batch_size": 64})
    )
    blocks = (8, 64, 16, 16), (batch, 256, 32, 32)
    # The critic's images, and its first layer's output for interpolates, reals and fakes together.
    images, maps = ((8, 1, 64, 64), (16, 1, 64, 64)), ((24, 8, 64, 64), (48, 32, 64, 64))
    critics = (8, 8), (16, 32)
    return [
        *_sized("warp-step", warp_case, SMALL_WARP, {}),
        *_sized("strokegan-step", strokegan_case, SMALL_STROKEGAN, {"training.batch_size": batch}),
        *([large] if gpu else []),
        *_sized("wgan-gp-iteration", wgan_gp_case, SMALL_WGAN_GP, {}),
        *_sized("gradient-penalty", penalty_case, *critics),
        *_sized("residual-instance-norm", partial(ops.residual_case, "instance"), *blocks),
        *_sized("residual-batch-norm", partial(ops.residual_case, "batch"), *blocks),
        *_sized("residual-layer", ops.residual_layer_case, (8, 32, 8, 8), (8, 32, 32, 32)),
        *_sized("warp", ops.warp_case, (8, 1, 32, 32), (8, 1, 64, 64)),
        *_sized("stack-inputs", ops.stack_case, *images),
        *_sized("bias-leaky-relu", ops.bias_case, *maps),
        *_sized("mask", partial(ops.mask_case, False), *maps),
        *_sized("mask-with-bias-grad", partial(ops.mask_case, True), *maps),
        *_sized("norms-and-tangent", ops.tangent_case, *images),
    ]
