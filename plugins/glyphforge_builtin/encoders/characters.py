"""A text's characters in the order in which its image shows them."""

from collections.abc import Sequence

import torch
from attrs import frozen
from torch import Tensor, nn

from glyphforge import Context, Encoder, UnsupportedText
from glyphforge.text.letters import reading_order


class CharacterCounts(nn.Module):
    def __init__(self, characters: int) -> None:
        super().__init__()
        self.characters = characters

    def forward(self, tokens: Tensor, noise: Tensor) -> Tensor:
        known = torch.arange(self.characters, device=tokens.device)
        return (tokens[:, :, None] == known).sum(dim=1).float()


@frozen(kw_only=True)
class Characters(Encoder):
    """Its tokens run from left to right, as `ctc` needs them. Its code counts each character."""

    unit = "word"

    def tokenize(self, text: str, context: Context) -> Sequence[int]:
        if not (shown := reading_order(text)):
            raise UnsupportedText("it shows no character")
        if stranger := next((each for each in shown if each not in context.alphabet), None):
            raise UnsupportedText(
                f"{stranger} (U+{ord(stranger):04X}) is not in the model's alphabet"
            )
        return [context.alphabet.index(each) for each in shown]

    def build(self, context: Context) -> nn.Module:
        return CharacterCounts(len(context.alphabet))
