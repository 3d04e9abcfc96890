"""A pixel loss for pairs that do not line up.

Where a stroke lies a little off its true place, a plain pixel loss fades or erases it. Here the
real glyph is first bent onto the warped source, so what is left to learn is the strokes' shape.
"""

import torch
from attrs import field, frozen
from torch import Tensor
from torch.nn import functional

from glyphforge import Loss, Pass, between, coverage
from glyphforge_builtin.imageops import blurred, displaced, with_ink_of

_SIZE = 32  # Images are registered at this size, and the lengths below are in its pixels.
_BLURS = (1.6, 1.2, 0.9, 0.7, 0.5, 0.5)
_DAMPING = 1e-3


def _lucas_kanade(moving: Tensor, fixed: Tensor, window: float) -> Tensor:
    """At each pixel, the shift that best lays the window around it of `moving` on `fixed`."""
    down, across = torch.gradient((moving + fixed) / 2, dim=(2, 3))
    error = fixed - moving
    products = [across * across, across * down, down * down, across * error, down * error]
    xx, xy, yy, xe, ye = blurred(torch.cat(products, dim=1), window).unbind(1)
    xx, yy = xx + _DAMPING, yy + _DAMPING
    return torch.stack([yy * xe - xy * ye, xx * ye - xy * xe], dim=1) / (xx * yy - xy**2)[:, None]


@torch.no_grad()
def registered(moving: Tensor, fixed: Tensor, stiffness: float) -> Tensor:
    """`moving`, bent smoothly to lie on `fixed`. No gradient passes."""
    small_moving, small_fixed = (
        functional.interpolate(ink, (_SIZE, _SIZE), mode="area")
        for ink in (moving, with_ink_of(fixed, moving))
    )
    window = stiffness * _SIZE
    flow = torch.zeros(len(moving), 2, _SIZE, _SIZE, device=moving.device)
    for blur in _BLURS:
        moved = displaced(blurred(small_moving, blur), *flow.unbind(1))
        shift = _lucas_kanade(moved, blurred(small_fixed, blur), window)
        flow = flow + blurred(shift, window / 2) / _SIZE
    flow = functional.interpolate(flow, moving.shape[2:], mode="bilinear")
    # Bilinear sampling would soften the edges that the output learns from.
    return displaced(moving, *flow.unbind(1), mode="bicubic").clamp(0, 1)


@frozen(kw_only=True)
class RegisteredPixel(Loss):
    needs = ("pairs",)
    reads_extras = ("warped",)

    stiffness: float = field(default=0.06, validator=between(0.01, 0.5))
    """The distance over which the bending is smooth, in image heights."""
    tolerance: float = field(default=0.15, validator=between(0.01, 100))
    """The local error at which a place counts half. Strokes that found no partner teach little."""

    def generator_term(self, p: Pass) -> Tensor:
        fake = coverage(p.fake[: p.paired])
        warped = coverage(p.output.extras["warped"][: p.paired])
        real = registered(coverage(p.real[: p.paired]), warped, self.stiffness)
        error = (fake - real).abs()
        mismatch = blurred(error.detach(), self.stiffness * fake.shape[2] / 2) / self.tolerance
        return (error / (1 + mismatch**2)).mean()
