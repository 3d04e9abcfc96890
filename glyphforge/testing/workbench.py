"""Trying a loss on values of the test's choosing."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import torch
from attrs import asdict, evolve
from torch import Tensor

from glyphforge.core.interfaces import Context, Loss, Output
from glyphforge.core.recipe.loading import load_recipe
from glyphforge.model.passes import Pass, Step
from glyphforge.model.rows import Batch, Rows
from glyphforge.model.training_data import load_training_data
from glyphforge.support.errors import GlyphforgeError
from glyphforge.training.trainer import Trainer

LossT = TypeVar("LossT", bound=Loss)


class _StagedPass(Pass):
    real_outputs: Mapping[str, Tensor]
    fake_outputs: Mapping[str, Tensor]

    def on_real(self, head: str) -> Tensor:
        return self.real_outputs[head] if head in self.real_outputs else super().on_real(head)

    def on_fake(self, head: str) -> Tensor:
        return self.fake_outputs[head] if head in self.fake_outputs else super().on_fake(head)

    def detached(self, penalised_heads: Collection[str] = ()) -> Pass:
        return _staged(super().detached(penalised_heads), self.real_outputs, self.fake_outputs)


def _staged(p: Pass, on_real: Mapping[str, Tensor], on_fake: Mapping[str, Tensor]) -> Pass:
    staged = _StagedPass.__new__(_StagedPass)
    vars(staged).update(vars(p), real_outputs=on_real, fake_outputs=on_fake)
    return staged


def _resized(batch: Batch, count: int) -> Batch:
    """Its first `count` rows, which repeat if there are too few."""
    kept = torch.arange(count) % len(batch.mix)

    def resized(rows: Rows) -> Rows:
        fields = asdict(rows, recurse=False).items()
        tensors: dict[str, Any] = {k: v[kept] for k, v in fields if isinstance(v, Tensor)}
        tokens = {name: each[kept] for name, each in rows.tokens.items()}
        return evolve(rows, tokens=tokens, **tensors)

    paired = count if batch.paired == len(batch.mix) else min(batch.paired, count)
    source, target = resized(batch.source), resized(batch.target)
    return Batch(source=source, target=target, paired=paired, mix=batch.mix[kept])


class Workbench:
    """A recipe's data and untrained networks on the CPU, on which to try a loss.

    The arguments mean the same as those of `run`.
    """

    context: Context
    """What a loss of this recipe is built with."""

    def __init__(
        self,
        recipe: str | Path = "strokegan",
        *,
        source: str | Path | None = None,
        target: str | Path | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        checked = load_recipe(recipe, source=source, target=target, settings=settings)
        self.training_data = load_training_data(checked)
        with torch.random.fork_rng([]):
            self.trainer = Trainer(self.training_data, torch.device("cpu"))
        self.trainer.sampler.draw(0)
        self.context = self.trainer.networks.context

    def build(self, loss: LossT) -> LossT:
        """The loss as training would build it, with its tables and modules."""
        return cast(LossT, loss.build(self.context, self.training_data.target, self.trainer.device))

    def make_pass(
        self,
        *,
        given: Tensor | None = None,
        real: Tensor | None = None,
        fake: Tensor | None = None,
        extras: Mapping[str, Tensor] | None = None,
        on_real: Mapping[str, Tensor] | None = None,
        on_fake: Mapping[str, Tensor] | None = None,
        step: int = 1,
    ) -> Pass:
        """A `Pass` over the recipe's first batch, in which the values given here are replaced.

        It has as many rows as the images that you give. `on_real` and `on_fake` map a head's name
        to its output. The networks compute all that is not given. Call `detached()` on the result
        to get what `discriminator_term` would.
        """
        networks, batch = self.trainer.networks, self.trainer.sampler.batch(0)
        counts = {len(images) for images in (given, real, fake) if images is not None}
        if len(counts) > 1:
            raise GlyphforgeError("given, real and fake must have the same number of images.")
        if counts:
            batch = _resized(batch, counts.pop())
        if given is not None:
            batch = evolve(batch, source=evolve(batch.source, images=given))
        if real is not None:
            batch = evolve(batch, target=evolve(batch.target, images=real))
        output = None
        if fake is not None or extras is not None:
            made = Pass(networks, batch).output
            output = Output(made.image if fake is None else fake, {**made.extras, **(extras or {})})
        p = Pass(networks, batch, step=Step(step), output=output)
        return _staged(p, on_real or {}, on_fake or {})
