"""Built-in heads."""

import math
from typing import Literal

import torch
from attrs import frozen
from einops import rearrange
from torch import Tensor, nn

from glyphforge import Context, EncoderName, FrameClasses, Head, Rows


class PatchScores(nn.Module):
    linear = True  # lets the gradient penalty take its explicit schedule

    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, 1, kernel, padding=min(1, kernel // 2))

    def forward(self, features: Tensor, rows: Rows) -> Tensor:
        scores: Tensor = self.conv(features)
        return scores


@frozen(kw_only=True)
class PatchHead(Head):
    gives = "score"

    kernel: Literal[1, 3, 4] = 4
    """The kernel size of its one convolution."""

    def build(self, context: Context) -> nn.Module:
        return PatchScores(context.feature_shape[0], self.kernel)


class Projection(nn.Module):
    """A convolution as large as its input, which is a linear layer."""

    linear = True

    def __init__(self, context: Context, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.shape = shape
        self.layer = nn.Linear(math.prod(context.feature_shape), math.prod(shape))

    def forward(self, features: Tensor, rows: Rows) -> Tensor:
        output: Tensor = self.layer(rearrange(features, "n c h w -> n (h w c)"))
        return output.reshape(len(features), *self.shape)


@frozen(kw_only=True)
class LinearHead(Head):
    gives = "score"

    def build(self, context: Context) -> nn.Module:
        return Projection(context, (1,))


@frozen(kw_only=True)
class CategoryHead(Head):
    gives = "category"

    def build(self, context: Context) -> nn.Module:
        return Projection(context, (max(1, len(context.styles)),))


@frozen(kw_only=True)
class CodeHead(Head):
    gives = "code"

    encoder: EncoderName
    """The encoder whose code it reconstructs."""

    def build(self, context: Context) -> nn.Module:
        return Projection(context, context.code_shapes[self.encoder])


class TextScore(nn.Module):
    """A projection critic (Miyato and Koyama 2018): each text has weights of its own."""

    linear = True

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.shared = Projection(context, (1,))
        self.by_text = nn.Parameter(torch.zeros(context.texts, math.prod(context.feature_shape)))

    def forward(self, features: Tensor, rows: Rows) -> Tensor:
        text = rearrange(rows.text, "n -> n 1")
        weights = nn.functional.embedding(rows.text.clamp(min=0), self.by_text) * (text >= 0)
        flat = rearrange(features, "n c h w -> n (h w c)")
        score: Tensor = self.shared(features, rows) + (flat * weights).sum(dim=1, keepdim=True)
        return score


@frozen(kw_only=True)
class TextHead(Head):
    gives = "score"
    needs = ("text",)

    def build(self, context: Context) -> nn.Module:
        return TextScore(context)


class StyleScores(nn.Module):
    """Patch scores, with a projection on the writer added to each."""

    linear = True

    def __init__(self, context: Context) -> None:
        super().__init__()
        channels = context.feature_shape[0]
        self.shared = PatchScores(channels, 3)
        self.by_style = nn.Parameter(torch.zeros(max(1, len(context.styles)), channels))

    def forward(self, features: Tensor, rows: Rows) -> Tensor:
        weights = rearrange(nn.functional.embedding(rows.style, self.by_style), "n c -> n c 1 1")
        scores: Tensor = self.shared(features, rows) + (features * weights).sum(dim=1, keepdim=True)
        return scores


@frozen(kw_only=True)
class StyleHead(Head):
    gives = "score"

    def build(self, context: Context) -> nn.Module:
        return StyleScores(context)


class ColumnReader(nn.Module):
    def __init__(self, context: Context) -> None:
        super().__init__()
        channels, height, _ = context.feature_shape
        self.classes = FrameClasses(channels * height, len(context.alphabet))

    def forward(self, features: Tensor, rows: Rows) -> Tensor:
        scores: Tensor = self.classes(features)
        return scores


@frozen(kw_only=True)
class CtcHead(Head):
    """Its discriminator must keep a column for each character, and one between two alike."""

    gives = "characters"
    needs = ("text",)

    def build(self, context: Context) -> nn.Module:
        return ColumnReader(context)
