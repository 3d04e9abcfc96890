"""One bit for each of the 19 initial, 21 medial and 27 final jamo."""

import unicodedata

import torch
from attrs import frozen
from torch import Tensor, nn

from glyphforge import Context, Encoder, UnsupportedText

CODE_POINTS = [*range(0x1100, 0x1113), *range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]


class JamoBits(nn.Module):
    def forward(self, tokens: Tensor, noise: Tensor) -> Tensor:
        # Rows are padded with -1, which matches no bit.
        bits = torch.arange(len(CODE_POINTS), device=tokens.device)
        return (tokens[:, :, None] == bits).any(dim=1).float()


@frozen(kw_only=True)
class Jamo(Encoder):
    def tokenize(self, text: str, context: Context) -> list[int]:
        if len(text) != 1 or not "가" <= text <= "힣":
            raise UnsupportedText("it is not a Hangul syllable")
        return [CODE_POINTS.index(ord(jamo)) for jamo in unicodedata.normalize("NFD", text)]

    def build(self, context: Context) -> nn.Module:
        return JamoBits()
