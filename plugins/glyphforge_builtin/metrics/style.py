"""Style accuracy: does a classifier take the images for the target's?"""

import numpy as np
from attrs import frozen

from glyphforge import Evidence, Images, Metric, NotJudged, at_every_weight
from glyphforge_builtin.metrics.classifier import Classifier

_SOURCE_TEXTS = 300
_MOST_REAL = 4000


def _spread(images: Images, most: int) -> Images:
    return images.select(range(0, len(images), -(-len(images) // most)))


def _train_judge(evidence: Evidence) -> Classifier:
    """The target against the source at every stroke weight, so weight alone never passes."""
    source = evidence.corpus.source
    if not source or not evidence.other_real:
        raise NotJudged("it needs source and target images to train its classifier on")
    real = _spread(evidence.other_real, _MOST_REAL).inks
    others = [ink for each in _spread(source, _SOURCE_TEXTS).inks for ink in at_every_weight(each)]
    labels = [1] * len(real) + [0] * len(others)
    width = evidence.corpus.recipe.context().width
    return Classifier(real + others, labels, width, steps=400, jitter=0.06)


@frozen(kw_only=True)
class Style(Metric):
    def score(self, images: Images, evidence: Evidence) -> float:
        judge = evidence.cached("style-judge", lambda: _train_judge(evidence))
        return float(np.mean(judge.classify(images.inks)))
