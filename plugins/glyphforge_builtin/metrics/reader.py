"""Content accuracy for scripts that have no usable pretrained OCR model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import field, frozen
from PIL import Image

from glyphforge import Evidence, FilePath, Images, Ink, Metric, NotJudged, between
from glyphforge_builtin.datasets.folder import FolderImages
from glyphforge_builtin.metrics.classifier import Classifier

_FEWEST_EXAMPLES = 4
_LEAST_ON_REAL = 0.8


class Reader:
    """Chooses among the texts that it has enough real images of."""

    def __init__(self, real: Images, width: int, steps: int) -> None:
        self.width = width
        rows = {t: r for t, r in real.rows_by_text().items() if len(r) >= _FEWEST_EXAMPLES}
        if len(rows) < 2:
            raise NotJudged(f"its reader needs {_FEWEST_EXAMPLES} real images of two or more texts")
        self.texts = list(rows)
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
        return float(np.mean([a == b for a, b in zip(readings, known.texts, strict=True)]))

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
        recipe, real = evidence.corpus.recipe, evidence.other_real
        if self.reference:
            real = FolderImages(Path(self.reference), None).load(recipe.data.frame())
        return Reader(real, recipe.context().width, self.steps)

    def score(self, images: Images, evidence: Evidence) -> float:
        long = images.select(
            r for r, t in enumerate(images.texts) if t and len(t) >= self.min_letters
        )
        if not long:
            raise NotJudged(f"no scored text has {self.min_letters} or more letters")
        reader = evidence.cached(
            ("reader", self.reference, self.steps), lambda: self._train(evidence)
        )
        on_real = evidence.cached((reader, "real"), lambda: reader.accuracy(evidence.real))
        if on_real < _LEAST_ON_REAL:
            raise NotJudged(f"its reader gets only {on_real:.0%} of real images right")
        return reader.accuracy(long)
