"""The ligature paper's code: each letter's learned filter, multiplied by the noise."""

from collections.abc import Sequence

import torch
from attrs import field, frozen, validators
from einops import rearrange, repeat
from torch import Tensor, nn

from glyphforge import PADDING, Context, Encoder, UnsupportedText, between
from glyphforge.text.arabic import joining_forms

_FORMS = 4


class FilterBankModule(nn.Module):
    def __init__(self, options: "FilterBank", context: Context) -> None:
        super().__init__()
        self.max_letters, self.noise_gain = options.max_letters, options.noise_gain
        keys = max(1, len(context.alphabet)) * (_FORMS if options.joining_forms else 1)
        self.first_spare = keys if options.centred else None
        keys += options.max_letters * options.centred
        filters = torch.randn(keys, context.noise_size, options.width) / context.noise_size**0.5
        self.filters = nn.Parameter(filters)
        self.constant = nn.Parameter(torch.randn(keys, options.width)) if options.constant else None

    def _centred(self, slots: Tensor, first_spare: int) -> Tensor:
        places = torch.arange(self.max_letters, device=slots.device)
        shift = (slots == PADDING).sum(dim=1, keepdim=True) // 2
        moved = slots.gather(1, (places + shift) % self.max_letters)
        return torch.where(moved == PADDING, first_spare + places, moved)

    def forward(self, tokens: Tensor, noise: Tensor) -> Tensor:
        """`(n, max_letters, width)`, from left to right: the first letter is the rightmost."""
        missing = self.max_letters - tokens.shape[1]
        slots = nn.functional.pad(tokens, (0, missing), value=PADDING).flip(1)
        if self.first_spare is not None:
            slots = self._centred(slots, self.first_spare)
        # Multiplying first and gathering afterwards avoids a copy of the filters for every row.
        vectors = rearrange((self.noise_gain * noise) @ self.filters, "key n width -> n key width")
        if self.constant is not None:
            vectors = vectors + self.constant
        slots = repeat(slots, "n slot -> n slot width", width=vectors.shape[2])
        return vectors.gather(1, slots.clamp(min=0)) * (slots != PADDING)


@frozen(kw_only=True)
class FilterBank(Encoder):
    unit = "ligature"

    width: int = field(default=8192, validator=between(1, 65536))
    """The length of a letter's vector."""
    max_letters: int = field(default=8, validator=between(1, 64))
    """The most letters that a ligature may have."""
    joining_forms: bool = False
    """Give a letter's isolated, initial, medial and final forms a filter each."""
    constant: bool = False
    """Add a learned vector that the noise does not scale, which makes letters easier to tell
    apart."""
    centred: bool = False
    """Put the letters in the middle slots, and give each spare slot a filter of its own. Otherwise
    spare slots are zeros, from which a convolutional generator can draw nothing."""
    noise_gain: float = field(default=1.0, validator=validators.ge(0))
    """The factor on the noise before it meets the filters."""

    def tokenize(self, text: str, context: Context) -> Sequence[int]:
        if strangers := [letter for letter in text if letter not in context.alphabet]:
            letter = strangers[0]
            raise UnsupportedText(f"{letter} (U+{ord(letter):04X}) is not in the model's alphabet")
        if len(text) > self.max_letters:
            raise UnsupportedText(f"it has more than the model's {self.max_letters} letters")
        letters = [context.alphabet.index(letter) for letter in text]
        if not self.joining_forms:
            return letters
        return [
            _FORMS * each + form for each, form in zip(letters, joining_forms(text), strict=True)
        ]

    def build(self, context: Context) -> nn.Module:
        return FilterBankModule(self, context)
