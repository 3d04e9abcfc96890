"""Korean for glyphforge. This module only points at the classes, so listing them needs no torch."""

from glyphforge import Component, hookimpl


@hookimpl
def glyphforge_components() -> list[Component]:
    return [
        Component(
            kind="encoder",
            name="jamo",
            target="glyphforge_jamo.encoder:Jamo",
            summary="Which of 67 positional jamo a Hangul syllable has",
        ),
        Component(
            kind="head",
            name="quadrants",
            target="glyphforge_jamo.head:Quadrants",
            summary="Predicts a code from the four quarters of a glyph",
        ),
        Component(
            kind="loss",
            name="code-entropy",
            target="glyphforge_jamo.loss:CodeEntropy",
            summary="Cross-entropy between a head and a code of bits",
        ),
    ]
