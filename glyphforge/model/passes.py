"""One direction applied to one batch: what losses read."""

from collections.abc import Collection, Sequence

import torch
from attrs import define, evolve
from torch import Tensor, nn

from glyphforge.core.interfaces import Head, Output
from glyphforge.model.critics import CriticCalls
from glyphforge.model.modules import call_aside
from glyphforge.model.networks import Direction, Networks, Request
from glyphforge.model.rows import Batch, Rows
from glyphforge.support.memo import Memo


@define
class Step:
    """A step's number. A replayed CUDA graph cannot follow it, so reading it is noted."""

    number: int = 1
    was_read: bool = False


class Pass(Memo):
    """What a loss reads: one batch, going from the source to the target or the other way.

    Each value is computed when a loss first reads it, so losses share their forward passes. With a
    reverse generator, a loss gets one `Pass` for each direction, and its two terms are added.
    """

    source: Rows
    """The rows that the generator is given."""
    target: Rows
    """Real rows of the kind that the generator should make."""
    wanted: Rows
    """What the fakes should show: the source's text in the target's style."""
    paired: int
    """How many rows at the start of `source` and `target` show the same text."""
    direction: Direction
    """`"forward"` from the recipe's source to its target, or `"reverse"`."""

    def __init__(
        self,
        networks: Networks,
        batch: Batch,
        direction: Direction = "forward",
        step: Step | None = None,
        output: Output | None = None,
        penalised_heads: Collection[str] = (),
    ) -> None:
        super().__init__()
        self._networks, self._batch, self._step = networks, batch, step or Step()
        self._output, self._penalised_heads = output, penalised_heads
        self._is_detached = output is not None
        self.direction, self.paired = direction, batch.paired
        sides = batch.source, batch.target
        self.source, self.target = sides if direction == "forward" else sides[::-1]
        self.wanted = evolve(self.source, style=self.target.style)

    @property
    def step(self) -> int:
        """The number of this training step, from 1. It is the same after a run is continued."""
        self._step.was_read = True
        return self._step.number

    def _request(self, image: Tensor | None, rows: Rows) -> Request:
        encoder = self._networks.recipe.generator.options.encoder
        tokens = rows.tokens[encoder] if encoder else None
        return Request(image=image, tokens=tokens, style=rows.style, noise=rows.noise)

    def _aside(self, direction: Direction, image: Tensor | None, rows: Rows) -> Output:
        generator = self._networks.generator_for(direction)
        output: Output = call_aside(generator, self._request(image, rows))
        return output

    @property
    def output(self) -> Output:
        """The generator's whole answer to `source`, with its `extras`."""
        if self._output is None:
            # Running statistics follow a generator's own task. A shared one's task is forward.
            generator = self._networks.generator_for(self.direction)
            request = self._request(self.source.images, self.wanted)
            borrowed = self.direction == "reverse" and generator is self._networks.generator
            self._output = call_aside(generator, request) if borrowed else generator(request)
        return self._output

    @property
    def fake(self) -> Tensor:
        """The generated images."""
        return self.output.image

    @property
    def real(self) -> Tensor:
        """Real images of the target."""
        assert self.target.images is not None
        return self.target.images

    @property
    def given(self) -> Tensor:
        """The source images. A loss that reads them declares the need `"source"`."""
        assert self.source.images is not None
        return self.source.images

    @property
    def cycled(self) -> Tensor:
        """The fakes translated back. A loss that reads them declares the need `"reverse"`."""
        back: Direction = "reverse" if self.direction == "forward" else "forward"
        return self.cached("cycled", lambda: self._aside(back, self.fake, self.source).image)

    @property
    def identity(self) -> Tensor:
        """What the generator makes of the real target images."""
        return self.cached("identity", lambda: self.generate(self.real, self.target).image)

    @property
    def generator(self) -> nn.Module:
        """This direction's generator module. Run its parts with `call_aside`."""
        return self._networks.generator_for(self.direction).generator

    def generate(self, image: Tensor | None, rows: Rows | None = None) -> Output:
        """Put any images through the generator. `rows` is `wanted` by default."""
        return self._aside(self.direction, image, rows or self.wanted)

    def generator_features(self, image: Tensor, rows: Rows | None = None) -> Sequence[Tensor]:
        """The generator's feature maps of any images. Declare the need `"features"`."""
        generator = self._networks.generator_for(self.direction)
        features: Sequence[Tensor] = call_aside(
            generator, self._request(image, rows or self.wanted), True
        )
        return features

    def critic(self, head: str) -> nn.Module:
        """The discriminator that carries this head, together with all its heads."""
        return self._networks.critic(head, self.direction)

    def head_options(self, head: str) -> Head:
        """The head's options, as the recipe gives them."""
        return self._networks.recipe.head(head).options

    def _calls(self, head: str) -> CriticCalls:
        critic = self._networks.critic(head, self.direction)
        return self.cached(
            critic,
            lambda: CriticCalls(critic, self.source.images, self._batch.mix, self._penalised_heads),
        )

    def _judged(self, head: str, side: str, rows: Rows) -> Tensor:
        calls = self._calls(head)
        if calls.penalised_head:
            shared = calls.penalty(calls.penalised_head, self.real, self.fake, self.target)
            features = shared.real_features if side == "real" else shared.fake_features
        elif self._is_detached and calls.critic.joins_sides:
            features = calls.features_of_both(self.real, self.fake)[side == "fake"]
        else:
            features = calls.features(side, self.real if side == "real" else self.fake)
        return calls.cached((head, side), lambda: calls.critic.output(head, features, rows))

    def on_real(self, head: str) -> Tensor:
        """A head's output for the real images."""
        return self._judged(head, "real", self.target)

    def on_fake(self, head: str) -> Tensor:
        """A head's output for the generated images."""
        return self._judged(head, "fake", self.wanted)

    def discriminator_features(self, head: str, image: Tensor) -> Tensor:
        """What the head's discriminator makes of any images, after its augmentations."""
        return self._calls(head).critic.features(image, self.source.images)

    def judge(self, head: str, image: Tensor, rows: Rows | None = None) -> Tensor:
        """A head's output for any images. `rows` says what they show; by default, `target`."""
        features = self.discriminator_features(head, image)
        return self._calls(head).critic.output(head, features, rows or self.target)

    def critic_gradient(self, head: str) -> Tensor:
        """The gradient of a head's score at a random point between each real and fake image.

        A loss that reads it should also define `penalised_head`, which saves two forward passes.
        """
        return self._calls(head).penalty(head, self.real, self.fake, self.target).gradient

    def detached(self, penalised_heads: Collection[str] = ()) -> "Pass":
        """The pass that `discriminator_term` gets. No gradient reaches the generator from it."""
        with torch.no_grad():
            output = self.output
        extras = {name: extra.detach() for name, extra in output.extras.items()}
        output = Output(output.image.detach(), extras)
        return Pass(
            self._networks, self._batch, self.direction, self._step, output, penalised_heads
        )
