"""Content accuracy and character error for scripts that have no usable pretrained OCR model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import field, frozen
from PIL import Image

from glyphforge import Evidence, FilePath, Images, Ink, Metric, NotJudged, Score, between
from glyphforge.reading.datasets.image_folder import FolderImages
from glyphforge_builtin.metrics.augmentation import augmented
from glyphforge_builtin.metrics.classifier import Classifier
from glyphforge_builtin.metrics.recogniser import Recogniser, Shape

_FEWEST_EXAMPLES = 4
_LEAST_ON_REAL = 0.8
_MOST_ERROR_ON_REAL = 0.5


def _trained_here(real: Images, steps: int) -> str:
    return f"trained here for {steps} steps on {len(real)} real images"


def _real_images(evidence: Evidence, reference: FilePath | None) -> Images:
    if not reference:
        return evidence.other_real
    return FolderImages(Path(reference), None).load(evidence.corpus.recipe.data.frame())


class Reader:
    """Chooses among the texts that it has enough real images of."""

    def __init__(self, real: Images, width: int, steps: int) -> None:
        self.width = width
        rows = {t: r for t, r in real.rows_by_text().items() if len(r) >= _FEWEST_EXAMPLES}
        if len(rows) < 2:
            raise NotJudged(f"its reader needs {_FEWEST_EXAMPLES} real images of two or more texts")
        self.texts, self.weights = list(rows), _trained_here(real, steps)
        inks = self._fitted([real.inks[row] for each in rows.values() for row in each])
        labels = [label for label, each in enumerate(rows.values()) for _ in each]
        self.classifier = Classifier(inks, labels, width, steps=steps, jitter=0.1, keep_layout=True)

    def _fitted(self, inks: Sequence[Ink]) -> list[Ink]:
        """All at one width, so that the reader must go by the letters and not by the length."""
        size = self.width, len(inks[0])
        return [
            np.asarray(Image.fromarray(ink).resize(size, Image.Resampling.BILINEAR)) for ink in inks
        ]

    def accuracy(self, images: Images) -> float:
        known = images.select(row for row, text in enumerate(images.texts) if text in self.texts)
        if not known:
            raise NotJudged(f"no scored text has {_FEWEST_EXAMPLES} real images to learn it from")
        readings = self.read(known.inks)
        right = [a == b for a, b in zip(readings, known.texts, strict=True)]
        return Score(float(np.mean(right)), samples=len(right), weights=self.weights)

    def read(self, inks: Sequence[Ink]) -> list[str]:
        return [self.texts[label] for label in self.classifier.classify(self._fitted(inks))]


@frozen(kw_only=True)
class ReaderAccuracy(Metric):
    reference: FilePath | None = None
    """A folder of real images to train the reader on. By default, the target's unscored ones."""
    min_letters: int = field(default=1, validator=between(1, 1000))
    """Score only texts of at least this length."""
    steps: int = field(default=1500, validator=between(10, 10**6))
    """The reader's training steps."""

    def _train(self, evidence: Evidence) -> Reader:
        width = evidence.corpus.recipe.context().width
        return Reader(_real_images(evidence, self.reference), width, self.steps)

    def score(self, images: Images, evidence: Evidence) -> float:
        long = images.select(
            r for r, t in enumerate(images.texts) if t and len(t) >= self.min_letters
        )
        if not long:
            raise NotJudged(f"no scored text has {self.min_letters} or more letters")
        reader = evidence.shared.cached(
            ("reader", self.reference, self.steps), lambda: self._train(evidence)
        )
        on_real = evidence.shared.cached((reader, "real"), lambda: reader.accuracy(evidence.real))
        if on_real < _LEAST_ON_REAL:
            raise NotJudged(f"its reader gets only {on_real:.0%} of real images right")
        return reader.accuracy(long)


@frozen(kw_only=True)
class CharacterError(Metric):
    """Edits over true characters, by the ligature paper's recogniser. It has no lexicon."""

    reference: FilePath | None = None
    """A folder of real images to train it on. By default, the target's unscored ones."""
    steps: int = field(default=1500, validator=between(10, 10**6))
    """The recogniser's training steps."""
    height: int = field(default=32, validator=between(16, 256))
    """The height at which it sees images. The paper's is 64."""
    channels: int = field(default=16, validator=between(1, 128))
    """Channels of its first layer. The last, and each GRU, have four times as many."""

    def _train(self, evidence: Evidence) -> tuple[Recogniser, str]:
        real = _real_images(evidence, self.reference)
        if not (any(real.texts) and any(evidence.real.texts)):
            raise NotJudged("its recogniser needs labelled real images, to learn and to check on")
        shape = Shape.to_hold(real, self.height, self.channels)
        recogniser = Recogniser(real, shape, self.steps, augmented, evidence.device)
        return recogniser, _trained_here(real, self.steps)

    def score(self, images: Images, evidence: Evidence) -> float:
        if not any(images.texts):
            raise NotJudged("the images have no labels")
        recogniser, weights = evidence.shared.cached(self, lambda: self._train(evidence))
        on_real = evidence.shared.cached(recogniser, lambda: recogniser.error_rate(evidence.real))
        if on_real > _MOST_ERROR_ON_REAL:
            raise NotJudged(f"its recogniser has a character error of {on_real:.0%} on real images")
        samples = sum(map(bool, images.texts))
        return Score(recogniser.error_rate(images), samples=samples, weights=weights)
