"""Building a recipe's modules."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, TypeVar

import torch
from attrs import evolve
from torch import Tensor, nn

from glyphforge.errors import UnsupportedText
from glyphforge.interfaces import PADDING, Context, Encoder, Inputs, Output
from glyphforge.recipe.schema import Recipe

M = TypeVar("M", bound=nn.Module)


class Named(nn.Module, Generic[M]):
    """Modules by a recipe's names. `nn.ModuleDict` refuses names such as `type` or `keys`."""

    def __init__(self, modules: Mapping[str, M]) -> None:
        super().__init__()
        self._modules.update(modules)

    def __getitem__(self, name: str) -> M:
        return self._modules[name]  # type: ignore[return-value]

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)


def pad_tokens(rows: Sequence[Sequence[int]]) -> Tensor:
    length = max(1, *map(len, rows))
    return torch.tensor([[*row, *[PADDING] * (length - len(row))] for row in rows])


def tokenize_all(
    encoder: Encoder, texts: Sequence[str | None], context: Context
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
    return pad_tokens([tokens[text] for text in texts]), unsupported


@torch.no_grad()
def _row_shape(module: nn.Module, *inputs: Tensor) -> tuple[int, ...]:
    """Try the module once, so that its author need not declare what it gives."""
    shape = tuple(module.eval()(*inputs).shape[1:])
    module.train()
    return shape


def build_encoders(recipe: Recipe, context: Context) -> tuple[Named[nn.Module], Context]:
    """The encoders, and the context with their codes' shapes."""
    modules = {name: chosen.options.build(context) for name, chosen in recipe.encoders.items()}
    blank = torch.full((1, 1), PADDING), torch.zeros(1, context.noise_size)
    shapes = {name: _row_shape(module, *blank) for name, module in modules.items()}
    return Named(modules), evolve(context, code_shapes=shapes)


class Writer(nn.Module):
    """A generator with the encoder that conditions it: all that generating needs."""

    def __init__(self, generator: nn.Module, encoder: nn.Module | None) -> None:
        super().__init__()
        self.generator = generator
        self.encoder = encoder

    def forward(
        self, image: Tensor | None, tokens: Tensor | None, style: Tensor, noise: Tensor
    ) -> Output:
        code = None if self.encoder is None else self.encoder(tokens, noise)
        output = self.generator(Inputs(image=image, code=code, style=style, noise=noise))
        output = output if isinstance(output, Output) else Output(output)
        return evolve(output, image=output.image.float())


def build_writer(recipe: Recipe, context: Context, encoders: Named[nn.Module]) -> Writer:
    options = recipe.generator.options
    return Writer(options.build(context), encoders[options.encoder] if options.encoder else None)


class Critic(nn.Module):
    """A discriminator and its heads."""

    def __init__(self, recipe: Recipe, name: str, context: Context) -> None:
        super().__init__()
        options = recipe.discriminators[name].options
        self.sees_source = options.sees_source
        context = evolve(context, channels=context.channels * (1 + options.sees_source))
        self.trunk = options.build(context)
        blank = torch.zeros(1, context.channels, context.size, context.width)
        context = evolve(context, feature_shape=_row_shape(self.trunk, blank))
        heads = recipe.heads[name]
        self.heads = Named({head: chosen.options.build(context) for head, chosen in heads.items()})

    def features(self, image: Tensor) -> Tensor:
        features: Tensor = self.trunk(image)
        return features

    def output(self, head: str, features: Tensor, rows: object) -> Tensor:
        output: Tensor = self.heads[head](features, rows)
        return output.float()


class Networks(nn.Module):
    """Everything that trains. Each direction has its own discriminators."""

    def __init__(self, recipe: Recipe, context: Context) -> None:
        super().__init__()
        self.recipe = recipe
        self.encoders, self.context = build_encoders(recipe, context)
        reverse = recipe.generator.options.reverse
        self.writer = build_writer(recipe, self.context, self.encoders)
        self.reverse_writer = (
            build_writer(recipe, self.context, self.encoders) if reverse == "separate" else None
        )
        self.directions = ("onward",) if reverse == "none" else ("onward", "back")
        self.critics = Named(
            {
                direction: Named({n: Critic(recipe, n, self.context) for n in recipe.heads})
                for direction in self.directions
            }
        )
        self.discriminator_of = {head: n for n, heads in recipe.heads.items() for head in heads}
        losses = [chosen.options for chosen in recipe.losses.values() if chosen.options.weight]
        self.penalised_heads = [head for loss in losses if (head := loss.penalised_head())]

    def writer_for(self, direction: str) -> Writer:
        return (direction == "back" and self.reverse_writer) or self.writer

    def generator_parameters(self) -> dict[str, nn.Parameter]:
        return {n: p for n, p in self._trainable() if not n.startswith("critics.")}

    def discriminator_parameters(self) -> dict[str, nn.Parameter]:
        return {n: p for n, p in self._trainable() if n.startswith("critics.")}

    def _trainable(self) -> Iterator[tuple[str, nn.Parameter]]:
        return ((name, p) for name, p in self.named_parameters() if p.requires_grad)
