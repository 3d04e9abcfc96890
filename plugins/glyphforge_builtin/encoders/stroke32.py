"""StrokeGAN's code: one bit for each of the 32 stroke types that a character contains."""

from collections.abc import Sequence

import torch
from attrs import frozen
from einops import rearrange, reduce
from torch import Tensor, nn

from glyphforge import Context, Encoder, UnsupportedText
from glyphforge.text.strokes import STROKES, stroke_sequences


class StrokeBits(nn.Module):
    def forward(self, tokens: Tensor, noise: Tensor) -> Tensor:
        types = torch.arange(len(STROKES), device=tokens.device)
        matches = rearrange(tokens, "n stroke -> n stroke 1") == types
        return reduce(matches.float(), "n stroke type -> n type", "max")


@frozen(kw_only=True)
class Stroke32(Encoder):
    def tokenize(self, text: str, context: Context) -> Sequence[int]:
        if text not in stroke_sequences():
            raise UnsupportedText("it has no stroke data")
        return sorted(set(stroke_sequences()[text]))

    def build(self, context: Context) -> nn.Module:
        return StrokeBits()
