"""One glyph, from the network's image to its outlines. Other processes do this, without PyTorch."""

from collections.abc import Callable
from itertools import islice

from attrs import frozen

from glyphforge.apps.fonts.parts.composer import Candidate, Composer, Origin
from glyphforge.apps.fonts.parts.registration import Layout
from glyphforge.apps.fonts.parts.shape import Shape
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.core.frames import Ink


@frozen(eq=False)
class Order:
    character: str
    source: Shape
    layout: Layout
    painted: Ink


def make(trace: Callable[[Ink], Outline], composer: Composer, order: Order) -> list[Candidate]:
    """The best way to make the glyph, the runner-up if any, and lastly the network's outline."""
    own = trace(order.painted)
    found = composer.candidates(order.character, order.source, order.layout, own)
    return [*islice(found, 2), Candidate(own, Origin())]
