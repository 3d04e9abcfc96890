import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from glyphforge.kernels.tiles import norm_plan, pixel_count
from glyphforge.support.errors import GlyphforgeError

GATHERING = {"warp_forward", "flow_gradient", "ink_gradient"}  # each pixel has its own address


@pytest.mark.parametrize("capability", ["80", "90"])
def test_kernels_compile_without_spills_or_atomics(capability):
    pytest.importorskip("triton")
    # A process of its own: the interpreter patches Triton, and the script replaces its driver.
    script = Path(__file__).with_name("compile_offline.py")
    result = subprocess.run(
        [sys.executable, script, capability],
        capture_output=True,
        text=True,
        env={**os.environ, "TRITON_INTERPRET": "0"},
    )
    assert result.returncode == 0, result.stderr
    kernels = json.loads(result.stdout)
    assert len({kernel["kernel"] for kernel in kernels}) == 13
    for kernel in kernels:
        assert kernel["spilled_bytes"] == kernel["atomics"] == 0, kernel
        assert kernel["wide_loads"] or kernel["kernel"] in GATHERING, kernel


@pytest.mark.parametrize("size", [64, 128, 256])
def test_residual_instance_norms_take_one_stage_and_batch_norms_fill_the_card(size):
    pixels = (size // 4) ** 2
    assert norm_plan(16, pixels, 256)[1] == 1
    tile, splits = norm_plan(1, 16 * pixels, 256)
    assert splits <= tile.pixels
    assert splits * tile.columns(256) >= 132


def test_more_pixels_than_the_kernels_can_index_are_refused():
    assert pixel_count(torch.empty(1024, 64, 256, 256, device="meta")) == 2**26
    with pytest.raises(GlyphforgeError, match="smaller batch"):
        pixel_count(torch.empty(2**15, 1, 256, 256, device="meta"))
