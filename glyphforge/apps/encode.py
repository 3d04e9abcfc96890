"""`glyphforge encode`: what an encoder makes of some text."""

import torch
from attrs import frozen

from glyphforge.core.interfaces import Context, Encoder
from glyphforge.core.recipe.loading import checked_component
from glyphforge.model.networks import pad_tokens
from glyphforge.support.errors import GlyphforgeError, UnsupportedText
from glyphforge.text.units import Unit


@frozen
class Encoded:
    """An item's code, or the reason why it has none."""

    text: str
    """The character, ligature or word."""
    code: list[float] | None
    """Its code. A learned encoder has no code before it trains, so it gives its tokens here."""
    learned: bool = False
    """Whether the encoder has weights."""
    reason: str | None = None
    """Why there is no code."""


def encode(encoder: str, text: str) -> list[Encoded]:
    """Encode each character (or ligature, or word, as the encoder takes them) of the text."""
    options: Encoder = checked_component("encoder", encoder)
    items = Unit(options.unit).items_of(text)
    if not items:
        raise GlyphforgeError("The text is empty, or only white space.")
    context = Context(size=64, width=64, alphabet="".join(sorted(set("".join(items)))))
    with torch.random.fork_rng([]):
        module = options.build(context)
    learned = any(parameter.requires_grad for parameter in module.parameters())
    results = []
    for item in items:
        try:
            tokens = options.tokenize(item, context)
        except UnsupportedText as reason:
            results.append(Encoded(item, None, learned, str(reason)))
            continue
        code: list[float] = list(tokens)
        if not learned:
            values = module(pad_tokens([tokens]), torch.zeros(1, context.noise_size)).flatten()
            code = [int(value) if value % 1 == 0 else value for value in values.tolist()]
        results.append(Encoded(item, code, learned))
    return results
