"""What a model has learned from real lines besides its generator, and how its file holds that."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from attrs import frozen
from torch import Tensor

from glyphforge.model.hand.pieces import Pieces
from glyphforge.model.hand.reader import FEATURES, MOST_STRETCHED, LineReader
from glyphforge.text.letters import Form

HAND = "hand."
"""The prefix of its tensors, beside those of the generator."""
ALIGNING_CONTEXT = (1,)
"""A reader that sees little of the line must find each letter where it is."""


@frozen(eq=False)
class Hand:
    reader: LineReader
    pieces: Pieces
    forms: Sequence[Form]

    def tensors(self) -> dict[str, Tensor]:
        facts = {
            "alphabet": self.reader.alphabet,
            "stretch": self.reader.stretch,
            "forms": self.forms,
        }
        arrays = {f"pieces.{name}": array for name, array in self.pieces.arrays().items()}
        arrays["facts"] = np.frombuffer(json.dumps(facts).encode(), np.uint8)
        tensors = {name: torch.tensor(array) for name, array in arrays.items()}
        tensors |= self.reader.state_dict(prefix="reader.")
        return {HAND + name: tensor for name, tensor in tensors.items()}


def without_hand(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in tensors.items() if not name.startswith(HAND)}


def saved_hand(tensors: Mapping[str, Tensor], size: int) -> Hand | None:
    """The hand among a model's tensors, if it has one. Raises ValueError if it is not sound."""

    def part(prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

    if not part(HAND):
        return None
    try:
        facts = json.loads(tensors[f"{HAND}facts"].numpy().tobytes())
        weights, alphabet = part(f"{HAND}reader."), facts["alphabet"]
        forms = [Form(str(text), bool(left), bool(right)) for text, left, right in facts["forms"]]
        arrays = {name: tensor.numpy() for name, tensor in part(f"{HAND}pieces.").items()}
        pieces = Pieces.from_arrays(arrays, size)
        # Checked before the reader is built, so that it takes no more memory than the file does.
        fits = type(alphabet) is str and len(weights["head.layer.weight"]) == 1 + len(alphabet)
        fits &= weights["head.layer.weight"].numel() >= FEATURES * len(alphabet)
        fits &= 0 < facts["stretch"] <= MOST_STRETCHED
        if not (fits and np.array_equal(np.unique(pieces.form), np.arange(len(forms)))):
            raise ValueError("its parts do not fit each other")
        with torch.random.fork_rng([]):
            reader = LineReader(alphabet, facts["stretch"], ALIGNING_CONTEXT)
        reader.load_state_dict(weights)
    except (KeyError, TypeError, RuntimeError, RecursionError) as error:
        raise ValueError("a part is missing") from error
    return Hand(reader.requires_grad_(False).eval(), pieces, forms)
