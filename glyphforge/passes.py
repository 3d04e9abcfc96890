"""One direction applied to one batch: what losses read."""

from collections.abc import Mapping
from typing import Any

import torch
from attrs import evolve, frozen
from torch import Tensor, nn
from torch.func import functional_call

from glyphforge import kernels
from glyphforge.interfaces import PADDING, Head, Output
from glyphforge.memo import Memo
from glyphforge.networks import Critic, Named, Networks


def call_aside(module: nn.Module, *inputs: Tensor | None) -> Any:
    """Call a module on inputs that the saved model will not get. Its running statistics stay."""
    buffers = {name: buffer.clone() for name, buffer in module.named_buffers()}
    return functional_call(module, buffers, inputs) if buffers else module(*inputs)


@frozen(kw_only=True)
class Rows:
    """One side of a batch: its images and what each shows."""

    images: Tensor | None
    """None on the source side of a recipe that has no source."""
    text: Tensor
    """Each row's index among the training target's distinct texts, or -1."""
    tokens: Mapping[str, Tensor]
    style: Tensor
    widths: Tensor
    """Each image's natural width. It is centred in the window, or cropped to it."""
    noise: Tensor
    encoders: Named[nn.Module]

    def code(self, encoder: str) -> Tensor:
        code: Tensor = self.encoders[encoder](self.tokens[encoder], self.noise)
        return code

    def lengths(self, encoder: str) -> Tensor:
        return (self.tokens[encoder] != PADDING).sum(dim=1)

    def known(self, encoder: str) -> Tensor:
        """Which rows have a code. A loss must leave the others out."""
        return self.lengths(encoder) > 0


@frozen(kw_only=True)
class Batch:
    source: Rows
    target: Rows
    paired: int
    mix: Tensor
    """One uniform draw a row, for interpolating between real and fake."""


class Pass(Memo):
    """Values are computed on first use and cached, so that losses share forward passes.

    `source` is what the generator is given and `target` holds real images of what it should
    make. The first `paired` rows of both show the same text.
    """

    def __init__(self, networks: Networks, batch: Batch, direction: str = "onward") -> None:
        super().__init__()
        self.networks, self.batch, self.direction = networks, batch, direction
        onward = direction == "onward"
        self.source = batch.source if onward else batch.target
        self.target = batch.target if onward else batch.source
        self.paired = batch.paired
        self.wanted = evolve(self.source, style=self.target.style)
        """What the fakes should show: the source's text in the target's style."""
        self._updates_discriminators = False

    def _write(
        self, direction: str, image: Tensor | None, rows: Rows, main: bool = False
    ) -> Output:
        writer = self.networks.writer_for(direction)
        encoder = self.networks.recipe.generator.options.encoder
        inputs = image, rows.tokens[encoder] if encoder else None, rows.style, rows.noise
        output: Output = writer(*inputs) if main else call_aside(writer, *inputs)
        return output

    @property
    def output(self) -> Output:
        main = self.direction == "onward"
        return self.cached(
            "output", lambda: self._write(self.direction, self.source.images, self.wanted, main)
        )

    @property
    def fake(self) -> Tensor:
        return self.output.image

    @property
    def real(self) -> Tensor:
        assert self.target.images is not None
        return self.target.images

    @property
    def given(self) -> Tensor:
        """The source images, for a loss that declares the need `source`."""
        assert self.source.images is not None
        return self.source.images

    @property
    def cycled(self) -> Tensor:
        """The fakes translated back."""
        back = "back" if self.direction == "onward" else "onward"
        return self.cached("cycled", lambda: self._write(back, self.fake, self.source).image)

    @property
    def identity(self) -> Tensor:
        """What the generator makes of real target images."""
        return self.cached(
            "identity", lambda: self._write(self.direction, self.real, self.target).image
        )

    def critic(self, head: str) -> Critic:
        """The discriminator that carries this head, in this direction."""
        return self.networks.critics[self.direction][self.networks.discriminator_of[head]]

    def head_options(self, head: str) -> Head:
        return self.networks.recipe.heads[self.networks.discriminator_of[head]][head].options

    def _shown(self, critic: Critic, image: Tensor) -> Tensor:
        return torch.cat([image, self.given], dim=1) if critic.sees_source else image

    def _penalty_pass(self, head: str) -> kernels.CriticOutputs:
        critic = self.critic(head)
        real, fake = self._shown(critic, self.real), self._shown(critic, self.fake)
        return self.cached(
            ("penalty", head),
            lambda: kernels.critic_with_gradient(
                critic.trunk, critic.heads[head], real, fake, self.batch.mix, self.target
            ),
        )

    def critic_gradient(self, head: str) -> Tensor:
        """The gradient of a head's score at a random point between each real and fake image."""
        return self._penalty_pass(head).gradient

    def _features(self, critic: Critic, real: bool) -> Tensor:
        for head in self.networks.penalised_heads if self._updates_discriminators else ():
            if self.critic(head) is critic:
                shared = self._penalty_pass(head)
                return shared.real_features if real else shared.fake_features
        image = self.real if real else self.fake
        return self.cached((critic, real), lambda: critic.features(self._shown(critic, image)))

    def _judged(self, head: str, real: bool) -> Tensor:
        critic, rows = self.critic(head), self.target if real else self.wanted
        return self.cached(
            (head, real), lambda: critic.output(head, self._features(critic, real), rows)
        )

    def on_real(self, head: str) -> Tensor:
        return self._judged(head, real=True)

    def on_fake(self, head: str) -> Tensor:
        return self._judged(head, real=False)

    def detached(self) -> "Pass":
        """The same pass for the discriminators' update, with its fakes cut from the generator."""
        with torch.no_grad():
            output = self.output
        extras = {name: extra.detach() for name, extra in output.extras.items()}
        detached = Pass(self.networks, self.batch, self.direction)
        detached._cache["output"] = Output(output.image.detach(), extras)
        detached._updates_discriminators = True
        return detached
