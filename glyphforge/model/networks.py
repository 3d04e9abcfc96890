"""Building a recipe's modules."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import torch
from attrs import evolve, frozen
from torch import Tensor, nn

from glyphforge.core.interfaces import PADDING, Context, Encoder, Inputs, Output
from glyphforge.core.recipe.schema import Recipe
from glyphforge.model.critics import Critic
from glyphforge.model.modules import Named, probing, row_shape
from glyphforge.support.errors import UnsupportedText

Direction = Literal["forward", "reverse"]
"""`"forward"` is from the source to the target, and `"reverse"` is the way back."""


def pad_tokens(rows: Sequence[Sequence[int]], least: int = 1) -> Tensor:
    length = max(least, *map(len, rows))
    return torch.tensor([[*row, *[PADDING] * (length - len(row))] for row in rows])


def tokenize_all(
    encoder: Encoder, texts: Sequence[str | None], context: Context, least: int = 1
) -> tuple[Tensor, dict[str, str]]:
    """A padded row of tokens for each text, and the reason for each text that has none."""
    tokens: dict[str | None, list[int]] = {None: []}
    unsupported = {}
    for text in dict.fromkeys(texts):
        if text is not None:
            try:
                tokens[text] = list(encoder.tokenize(text, context))
            except UnsupportedText as reason:
                tokens[text], unsupported[text] = [], str(reason)
    return pad_tokens([tokens[text] for text in texts], least), unsupported


def token_counts(recipe: Recipe, texts: Sequence[str], context: Context) -> dict[str, int]:
    """By encoder, the token count of the first text that it supports. Some take no other count."""

    def counts(encoder: Encoder) -> Iterator[int]:
        for text in texts:
            tokens, unsupported = tokenize_all(encoder, [text], context)
            if not unsupported:
                yield tokens.shape[1]

    return {name: next(counts(chosen.options), 1) for name, chosen in recipe.encoders.items()}


def build_encoders(
    recipe: Recipe, context: Context, counts: Mapping[str, int]
) -> tuple[Named[nn.Module], Context]:
    """The encoders, and the context with their codes' shapes. `counts` is from `token_counts`."""
    modules, noise = Named.built(recipe.encoders, context), torch.zeros(1, context.noise_size)
    shapes = {
        name: row_shape(modules[name], torch.full((1, counts.get(name, 1)), PADDING), noise)
        for name in modules
    }
    return modules, evolve(context, code_shapes=shapes)


@frozen(kw_only=True)
class Request:
    """A batch to generate. It differs from `Inputs` only in that its text is not yet encoded."""

    image: Tensor | None
    tokens: Tensor | None
    style: Tensor
    noise: Tensor


class ConditionedGenerator(nn.Module):
    """A generator with the encoder that conditions it: all that generating needs."""

    def __init__(self, generator: nn.Module, encoder: nn.Module | None) -> None:
        super().__init__()
        self.generator = generator
        self.encoder = encoder

    def forward(self, request: Request, features_only: bool = False) -> Output | Sequence[Tensor]:
        code = None if self.encoder is None else self.encoder(request.tokens, request.noise)
        inputs = Inputs(image=request.image, code=code, style=request.style, noise=request.noise)
        if features_only:
            return list(self.generator.features(inputs))  # type: ignore[operator]
        output = self.generator(inputs)
        output = output if isinstance(output, Output) else Output(output)
        return evolve(output, image=output.image.float())


def build_generator(
    recipe: Recipe, context: Context, encoders: Named[nn.Module]
) -> ConditionedGenerator:
    options = recipe.generator.options
    encoder = encoders[options.encoder] if options.encoder else None
    return ConditionedGenerator(options.build(context), encoder)


class Networks(nn.Module):
    """Every module but the losses' own. Each direction has its own discriminators."""

    def __init__(self, recipe: Recipe, context: Context, counts: Mapping[str, int]) -> None:
        super().__init__()
        self.recipe, self.token_counts = recipe, counts
        self.encoders, context = build_encoders(recipe, context, counts)
        reverse = recipe.generator.options.reverse
        self.generator = build_generator(recipe, context, self.encoders)
        self.reverse_generator = (
            build_generator(recipe, context, self.encoders) if reverse == "separate" else None
        )
        self.directions: tuple[Direction, ...] = (
            ("forward",) if reverse == "none" else ("forward", "reverse")
        )
        self.critics = Named(
            {
                direction: Named({name: Critic(recipe, name, context) for name in recipe.heads})
                for direction in self.directions
            }
        )
        self.discriminator_of = {head: n for n, heads in recipe.heads.items() for head in heads}
        self.context = evolve(
            context,
            generator_feature_shapes=self._generator_feature_shapes(context),
            discriminator_feature_shapes={
                head: self.critic(head).feature_shape for head in self.discriminator_of
            },
        )

    def _generator_feature_shapes(self, context: Context) -> tuple[tuple[int, ...], ...]:
        options = self.recipe.generator.options
        if not options.has_features:
            return ()
        blank = Request(
            image=torch.zeros(1, context.channels, context.size, context.width),
            tokens=torch.full((1, self.token_counts.get(options.encoder or "", 1)), PADDING),
            style=torch.zeros(1, dtype=torch.long),
            noise=torch.zeros(1, context.noise_size),
        )
        with probing(self.generator):
            return tuple(tuple(each.shape[1:]) for each in self.generator(blank, True))

    def generator_for(self, direction: Direction) -> ConditionedGenerator:
        return (direction == "reverse" and self.reverse_generator) or self.generator

    def critic(self, head: str, direction: Direction = "forward") -> Critic:
        return self.critics[direction][self.discriminator_of[head]]

    def generator_parameters(self) -> dict[str, nn.Parameter]:
        return {n: p for n, p in self._trainable() if not n.startswith("critics.")}

    def discriminator_parameters(self) -> dict[str, nn.Parameter]:
        return {n: p for n, p in self._trainable() if n.startswith("critics.")}

    def _trainable(self) -> Iterator[tuple[str, nn.Parameter]]:
        return ((name, p) for name, p in self.named_parameters() if p.requires_grad)
