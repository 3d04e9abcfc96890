# Triton gives annotations a meaning of its own, so kernels annotate only their constants.
# mypy: disable-error-code="no-untyped-def, no-untyped-call, untyped-decorator"
"""The smallest launch that needs all that Triton does: a driver, a C compiler and a known card."""

import torch
import triton
import triton.language as tl


@triton.jit
def _write_one(out):
    tl.store(out, 1.0)


def launch_on(device: torch.device) -> None:
    out = torch.zeros(1, device=device)
    with torch.cuda.device_of(out):
        _write_one[(1,)](out)
    if out.item() != 1:
        raise RuntimeError("a trial kernel wrote nothing")
