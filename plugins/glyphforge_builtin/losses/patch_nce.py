"""CUT's patchwise contrastive loss (Park et al. 2020)."""

import torch
from attrs import evolve, field, frozen, validators
from einops import einsum, rearrange
from torch import Tensor, nn
from torch.nn import functional

from glyphforge import Context, Images, Loss, Pass, Rows, between


def info_nce(queries: Tensor, keys: Tensor, temperature: float) -> Tensor:
    """Equation 2. A query's positive is the key at its place; its image's others are negatives."""
    similarity = einsum(queries, keys, "n query c, n key c -> n query key").float() / temperature
    return -similarity.log_softmax(dim=2).diagonal(dim1=1, dim2=2).mean()


@frozen(kw_only=True)
class PatchNce(Loss):
    """Each output patch must be more like the source's patch at its place than like any other."""

    needs = ("source", "features")

    patches: int = field(default=256, validator=between(2, 4096))
    """How many places are sampled from each feature map."""
    width: int = field(default=256, validator=between(1, 4096))
    """The width of the projection that the loss learns for each feature map."""
    temperature: float = field(default=0.07, validator=validators.gt(0))
    """Similarities are divided by this before the softmax."""
    identity: bool = True
    """Also apply it to real target images, and take the mean. FastCUT leaves this out."""

    _projections: nn.ModuleList | None = field(default=None, eq=False)

    def build(self, context: Context, training: Images, device: torch.device) -> Loss:
        width = self.width
        projections = nn.ModuleList(
            nn.Sequential(nn.Linear(channels, width), nn.ReLU(), nn.Linear(width, width))
            for channels, *_ in context.generator_feature_shapes
        )
        return evolve(self, projections=projections)

    def _contrast(self, p: Pass, given: Tensor, made: Tensor, rows: Rows) -> Tensor:
        """Equation 3, as a mean over the feature maps."""
        assert self._projections is not None
        with torch.no_grad():
            given_maps = p.generator_features(given, rows)
        terms = []
        for project, *maps in zip(
            self._projections, p.generator_features(made, rows), given_maps, strict=True
        ):
            flat = [rearrange(each, "n c h w -> n (h w) c") for each in maps]
            places = torch.rand(flat[0].shape[1], device=made.device).argsort()[: self.patches]
            queries, keys = (
                functional.normalize(project(each.index_select(1, places)), dim=2) for each in flat
            )
            terms.append(info_nce(queries, keys.detach(), self.temperature))
        return torch.stack(terms).mean()

    def generator_term(self, p: Pass) -> Tensor:
        term = self._contrast(p, p.given, p.fake, p.wanted)
        if not self.identity:
            return term
        return (term + self._contrast(p, p.real, p.identity, p.target)) / 2
