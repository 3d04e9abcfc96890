"""Losses on the warp generator's two stages."""

from functools import partial

from attrs import field, frozen
from torch import Tensor
from torch.nn import functional

from glyphforge import Loss, Pass, between, coverage
from glyphforge_builtin.imageops import blurred, dilated, with_ink_of


def _warped(p: Pass) -> Tensor:
    return coverage(p.output.extras["warped"])


def _thickened(ink: Tensor, wanted: Tensor) -> Tensor:
    """Soft edges, darkened until they hold the wanted ink. Solid ink can get no darker."""
    ink = blurred(ink, ink.shape[2] / 64)
    for _ in range(4):
        ink = with_ink_of(ink, wanted).clamp(max=1)
    return ink


def blurred_error(ink: Tensor, wanted: Tensor, blur: float) -> Tensor:
    """Squared error of layout alone: fine detail is blurred away and stroke weight divided out."""
    sigma = blur * ink.shape[2]
    return functional.mse_loss(blurred(with_ink_of(ink, wanted), sigma), blurred(wanted, sigma))


@frozen(kw_only=True)
class WarpMatch(Loss):
    needs = ("pairs",)
    reads_extras = ("warped",)

    blur: float = field(default=0.025, validator=between(0.001, 1))
    """The blur's standard deviation, in image heights."""
    thicken: bool = False
    """Widen the source's strokes to the real weight first. Darkening them instead makes the flow
    shrink glyphs towards a bold target's middle."""

    def generator_term(self, p: Pass) -> Tensor:
        warped, real = _warped(p)[: p.paired], coverage(p.real[: p.paired])
        if self.thicken:
            warped = p.cached("thickened", partial(_thickened, warped, real))
        return blurred_error(warped, real, self.blur)


@frozen(kw_only=True)
class FollowWarp(Loss):
    reads_extras = ("warped",)

    blur: float = field(default=0.03, validator=between(0.001, 1))
    """The blur's standard deviation, in image heights."""

    def generator_term(self, p: Pass) -> Tensor:
        return blurred_error(coverage(p.fake), _warped(p).detach(), self.blur)


@frozen(kw_only=True)
class LostInk(Loss):
    reads_extras = ("warped",)

    radius: float = field(default=0.02, validator=between(0, 0.25))
    """How near the output's ink must be, in image heights."""
    darkness: float = field(default=1.0, validator=between(0.01, 1))
    """How dark that ink must be. Pencil needs less than print."""

    def generator_term(self, p: Pass) -> Tensor:
        near = dilated(coverage(p.fake), round(self.radius * p.fake.shape[2]))
        return functional.relu(_warped(p).detach() - near / self.darkness).mean()


def _bending(flow: Tensor) -> Tensor:
    sideways, upwards = flow.unbind(1)
    bends = upwards.diff(n=2, dim=2), sideways.diff(n=2, dim=1)
    # A flow of two cells has no bends to take a mean of.
    across, down = (each.abs().sum() / max(each.numel(), 1) for each in bends)
    return across + down


@frozen(kw_only=True)
class FlowSmoothness(Loss):
    reads_extras = ("flow",)

    bending: float = field(default=0.0, validator=between(0, 100))
    """How much of the `flow-bending` term to add, which keeps straight strokes straight."""

    def generator_term(self, p: Pass) -> Tensor:
        flow = p.output.extras["flow"]
        roughness = flow.diff(dim=2).square().mean() + flow.diff(dim=3).square().mean()
        return roughness + self.bending * _bending(flow) if self.bending else roughness


@frozen(kw_only=True)
class FlowBending(Loss):
    """Level and upright strokes may move apart, stretch and tilt freely, but should not bend."""

    reads_extras = ("flow",)

    def generator_term(self, p: Pass) -> Tensor:
        return _bending(p.output.extras["flow"])
