"""Discriminators with their heads, and the calls to them that losses share."""

from collections.abc import Collection

import torch
from attrs import evolve
from torch import Tensor, nn

from glyphforge import kernels
from glyphforge.core.interfaces import Context
from glyphforge.core.recipe.schema import Recipe
from glyphforge.model.modules import Named, row_shape
from glyphforge.model.rows import Rows
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.memo import Memo


class Critic(nn.Module):
    """A discriminator with its augmentations and heads."""

    def __init__(self, recipe: Recipe, name: str, context: Context) -> None:
        super().__init__()
        options = recipe.discriminators[name].options
        self.sees_source = options.sees_source
        context = evolve(context, channels=context.channels * (1 + options.sees_source))
        self.trunk = options.build(context)
        scores = any(head.options.gives == "score" for head in recipe.heads[name].values())
        self.joins_sides = scores and getattr(self.trunk, "per_sample", False) is True
        self.augmentations = Named.built(recipe.augmentations.get(name, {}), context)
        blank = torch.zeros(1, context.channels, context.size, context.width)
        self.feature_shape = row_shape(self.trunk, blank)
        self.heads = Named.built(
            recipe.heads[name], evolve(context, feature_shape=self.feature_shape)
        )

    def view(self, image: Tensor, source: Tensor | None) -> Tensor:
        """What the trunk is shown. A source that it sees is augmented together with the image."""
        if self.sees_source:
            assert source is not None
            image = torch.cat([image, source], dim=1)
        for name in self.augmentations:
            image = self.augmentations[name](image)
        return image

    def features(self, image: Tensor, source: Tensor | None) -> Tensor:
        features: Tensor = self.trunk(self.view(image, source))
        return features

    def output(self, head: str, features: Tensor, rows: Rows) -> Tensor:
        output: Tensor = self.heads[head](features, rows)
        return output.float()


@torch.no_grad()
def require_honest_linearity(name: str, head: nn.Module, features: Tensor, rows: Rows) -> None:
    """The explicit penalty schedule would give wrong gradients for a head that only claims it."""
    if getattr(head, "linear", False) is True:
        was_training = head.training
        high, low, middle = (head.eval()(features * k, rows).float() for k in (3, -1, 1))
        head.train(was_training)
        if (high + low - 2 * middle).norm() > 1e-3 * (high - low).norm() + 1e-5:
            raise GlyphforgeError(f"The head {name} claims to be linear, and it is not.")


class CriticCalls(Memo):
    """One critic on one batch of real and fake images. Its trunk runs once on each.

    A gradient penalty also runs the trunk on both, so where one is due, its pass serves all heads.
    """

    def __init__(
        self, critic: Critic, source: Tensor | None, mix: Tensor, penalised: Collection[str]
    ) -> None:
        super().__init__()
        self.critic, self.source, self.mix = critic, source, mix
        self.penalised_head = next((head for head in penalised if head in critic.heads), None)

    def features(self, side: str, image: Tensor) -> Tensor:
        return self.cached(side, lambda: self.critic.features(image, self.source))

    def features_of_both(self, real: Tensor, fake: Tensor) -> tuple[Tensor, ...]:
        """From one call, since a small trunk spends much of its time on each call's set-up."""

        def compute() -> tuple[Tensor, ...]:
            views = [self.critic.view(image, self.source) for image in (real, fake)]
            features: Tensor = self.critic.trunk(torch.cat(views))
            return features.chunk(2)

        return self.cached("both", compute)

    def penalty(self, head: str, real: Tensor, fake: Tensor, rows: Rows) -> kernels.CriticOutputs:
        def compute() -> kernels.CriticOutputs:
            critic = self.critic
            views = (critic.view(image, self.source) for image in (real, fake))
            return kernels.critic_with_gradient(
                critic.trunk, critic.heads[head], next(views), next(views), self.mix, rows
            )

        return self.cached(("penalty", head), compute)
