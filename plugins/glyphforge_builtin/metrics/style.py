"""Style accuracy: does a classifier take the images for the target's?"""

import numpy as np
from attrs import frozen

from glyphforge import Evidence, Images, Metric, NotJudged, Score, at_every_weight
from glyphforge_builtin.metrics.classifier import Classifier
from glyphforge_builtin.metrics.pixels import is_blank

_SOURCE_TEXTS = 300
_MOST_REAL = 4000
_STEPS = 400


def _every_nth(images: Images, most: int) -> Images:
    return images.select(range(0, len(images), -(-len(images) // most)))


def _train_judge(evidence: Evidence, styles: list[str | None]) -> Classifier:
    """The target against the source at every stroke weight, so weight alone never passes.

    Class 0 is the source. The target is one class for each of `styles`, or with none, class 1.
    """
    source = evidence.corpus.source
    if not source or not evidence.other_real:
        raise NotJudged("it needs source and target images to train its classifier on")
    real = _every_nth(evidence.other_real, _MOST_REAL)
    others = [
        ink for each in _every_nth(source, _SOURCE_TEXTS).inks for ink in at_every_weight(each)
    ]
    labels = [1 + styles.index(s) if styles else 1 for s in real.styles] + [0] * len(others)
    width = evidence.corpus.recipe.context().width
    return Classifier(real.inks + others, labels, width, steps=_STEPS, jitter=0.06)


@frozen(kw_only=True)
class Style(Metric):
    by_style: bool = False
    """Where the target has several styles, an image must be taken for the one that it claims."""

    def score(self, images: Images, evidence: Evidence) -> float:
        styles = list(dict.fromkeys(evidence.other_real.styles)) if self.by_style else []
        if len(styles) > 1 and not set(images.styles) <= set(styles):
            named = ", ".join(filter(None, styles))
            raise NotJudged(f"each image must be labelled with one of the styles {named}")
        judge = evidence.shared.cached(("style", *styles), lambda: _train_judge(evidence, styles))
        right = [
            found == 1 + styles.index(style) if style in styles else found > 0
            for found, style in zip(judge.classify(images.inks), images.styles, strict=True)
        ]
        right = [ok and not is_blank(ink) for ok, ink in zip(right, images.inks, strict=True)]
        return Score(float(np.mean(right)), weights=f"trained here for {_STEPS} steps")
