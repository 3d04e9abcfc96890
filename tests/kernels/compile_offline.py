"""Compile the kernels for a GPU that need not be present, and print their resources as JSON.

Usage: python tests/kernels/compile_offline.py CAPABILITY [--all]

The real launchers run on meta tensors, so exactly what training would launch is compiled. The
default is a sample of each plan at each image size; --all takes every norm of the generators.
"""

import itertools
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import JITFunction

from glyphforge.kernels.norm import launch as norm_triton
from glyphforge.kernels.norm.reference import NormSpec
from glyphforge.kernels.penalty import launch as critic_triton
from glyphforge.kernels.residual import launch as residual_triton
from glyphforge.kernels.warp import launch as warp_triton

# channels, reduction of the image's side, relu, pad, the skip's halo
STEM, DOWN, INNER = (64, 1, True, 0, None), (128, 2, True, 0, None), (256, 4, True, 1, None)
OUTER, LAST = (256, 4, False, 1, 1), (64, 1, True, 3, None)
# image size, batch, per sample, layer, dtype
SAMPLE = [
    (64, 16, True, INNER, torch.bfloat16),
    (128, 16, True, OUTER, torch.bfloat16),
    (128, 16, False, OUTER, torch.bfloat16),
    (256, 16, True, INNER, torch.float32),
    (64, 16, True, LAST, torch.float32),
    (256, 64, False, LAST, torch.bfloat16),
]
ALL = itertools.product(
    (64, 128, 256),
    (16,),
    (True, False),
    (STEM, DOWN, INNER, OUTER, LAST),
    (torch.bfloat16, torch.float32),
)


def empty(*shape, dtype=torch.float32):
    return torch.empty(shape, dtype=dtype, device="meta")


def launch_norm(size, batch, per_sample, layer, dtype):
    channels, reduction, relu, pad, halo = layer
    side, spec = size // reduction, NormSpec(per_sample, relu, pad)
    x, vector = empty(batch, channels, side, side, dtype=dtype), empty(channels)
    skip = None if halo is None else torch.nn.functional.pad(x, [halo] * 4)
    running = None if per_sample else vector
    out, stats = norm_triton.norm_forward(x, vector, vector, skip, running, running, spec)
    norm_triton.norm_backward(x, out, vector, vector, stats, None, halo, spec)


def launch_critic(dtype):
    images, maps = empty(16, 1, 64, 64), empty(48, 64, 32, 32, dtype=dtype)
    critic_triton.stack_inputs(images, images, empty(16), empty(48, 1, 64, 64, dtype=dtype))
    critic_triton.bias_leaky_relu(maps, empty(64, dtype=dtype), 0.2, maps)
    critic_triton.mask(maps, maps, 0.2, maps)
    critic_triton.mask_with_bias_grad(maps, maps, 0.2, maps)
    critic_triton.norms_and_tangent(empty(16, 4096))


def launch_warp_generator(dtype, height, width, reach):
    maps, bias = empty(8, 32, height // 2, width // 2, dtype=dtype), empty(32)
    residual_triton.residual_forward(maps, bias, maps, 0.2)
    for features_grad in (maps, None):
        residual_triton.residual_backward(maps, maps, features_grad, 0.2)
    ink, flow = empty(8, 1, height, width), empty(8, 2, height // 8, width // 8)
    _, shift = warp_triton.warp_forward(ink, flow, reach)
    warp_triton.flow_gradient(ink, ink, shift, 8, reach)
    warp_triton.ink_gradient(ink, shift, reach)


def resources(compiled):
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder, "kernel.cubin")
        cubin.write_bytes(compiled.asm["cubin"])
        command = [triton.knobs.nvidia.cuobjdump.path, "-res-usage", cubin]
        usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    figures = {name: int(value) for name, value in re.findall(r"\b([A-Z]+):(\d+)", usage)}
    return {
        "kernel": compiled.name,
        "registers": figures["REG"],
        "spilled_bytes": figures["STACK"] + figures["LOCAL"],
        "atomics": len(re.findall(r"\b(?:atom|red)\.", compiled.asm["ptx"])),
        "wide_loads": len(re.findall(r"ld\.global[.\w:]*\.v4", compiled.asm["ptx"])),
    }


def main():
    target = GPUTarget("cuda", int(sys.argv[1]), 32)
    driver = SimpleNamespace(
        get_current_target=lambda: target,
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 0,
    )
    triton.runtime.driver.set_active(driver)
    run, compiled = JITFunction.run, {}

    def compile_only(kernel, *args, **options):
        binary = run(kernel, *args, **{**options, "warmup": True})
        compiled[binary.hash] = binary

    JITFunction.run = compile_only
    everything = "--all" in sys.argv
    for case in ALL if everything else SAMPLE:
        launch_norm(*case)
    for dtype in (torch.bfloat16, torch.float32) if everything else (torch.bfloat16,):
        launch_critic(dtype)
        launch_warp_generator(dtype, 64, 64, (0.125, 0.125))
        if everything:
            launch_warp_generator(dtype, 48, 128, (0.25, 0.125))
    print(json.dumps([resources(binary) for binary in compiled.values()]))


if __name__ == "__main__":
    main()
