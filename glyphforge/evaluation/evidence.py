"""What metrics are given besides the images that they score."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import torch

from glyphforge.core.frames import Ink
from glyphforge.core.images import Images
from glyphforge.evaluation.control import at_every_weight, shape_distance
from glyphforge.model.training_data import TrainingData
from glyphforge.support.errors import NotJudged, some
from glyphforge.support.memo import Memo


def _ink_share(images: Images) -> float:
    return float(np.mean([ink.mean() for ink in images.inks]))


class Evidence(Memo):
    """What a metric may compare its images with.

    A metric that trains a judge may train it on `other_real`, and never on `real`.
    """

    corpus: TrainingData
    """The run's recipe and training data."""
    generated: Images
    """The model's images."""
    real: Images
    """The target's own images of the same texts."""
    other_real: Images
    """Real images that are not scored."""
    source: Images | None
    """The source's images of the same texts, if there is a source."""
    seed: int
    """The seed for anything random in a metric."""
    device: torch.device
    """Where a judge should run."""
    shared: Memo
    """Keep a judge here, with `shared.cached(key, compute)`. Runs on the same data share it, so
    nothing in it may depend on `generated`."""

    def __init__(
        self,
        corpus: TrainingData,
        generated: Images,
        real: Images,
        other_real: Images,
        source: Images | None,
        seed: int = 0,
        device: torch.device | None = None,
    ) -> None:
        super().__init__()
        self.corpus, self.generated = corpus, generated
        self.real, self.other_real, self.source = real, other_real, source
        self.seed, self.device = seed, device or torch.device("cpu")
        self.by_image: dict[Hashable, Any] = {}
        """For what depends on one image alone, such as its reading. `of_texts` shares it."""
        self.shared = Memo()

    def of_texts(self, chosen: Callable[[str | None], bool]) -> "Evidence":
        """The same comparison, with the same control, on only some of the texts."""

        def some(images: Images) -> Images:
            return images.select(row for row, text in enumerate(images.texts) if chosen(text))

        sides = (
            some(self.generated),
            some(self.real),
            self.other_real,
            self.source and some(self.source),
        )
        subset = Evidence(self.corpus, *sides, self.seed, self.device)
        subset.by_image = self.by_image
        if control := self.control:
            subset.shared.cached("control", lambda: some(control))
        return subset

    def with_truth(self, images: Images) -> tuple[list[Ink], list[Ink]]:
        """The images that have a real one of the same text, and those real ones.

        Where the target is several typefaces, the style must be the same too.
        """
        if self.corpus.recipe.data.unit.has_natural_width:
            raise NotJudged("words of different widths cannot be compared pixel by pixel")
        styled = self.shared.cached("typefaces", self.corpus.has_typefaces)

        def keyed(side: Images) -> list[tuple[Hashable, Ink]]:
            labels = zip(side.texts, side.styles, side.inks, strict=True)
            return [((text, styled and style), ink) for text, style, ink in labels if text]

        truths = dict(reversed(keyed(self.real)))
        pairs = [(ink, truths[key]) for key, ink in keyed(images) if key in truths]
        if not pairs:
            styles = f" in their styles. The real styles are {some(self.corpus.context().styles)}"
            raise NotJudged(f"there are no real images of the same texts{styles * styled}")
        return [ink for ink, _ in pairs], [truth for _, truth in pairs]

    def _at_best_weight(self, source: Images) -> Images:
        weights = zip(*map(at_every_weight, source.inks), strict=True)
        candidates = [source.with_inks(inks) for inks in weights]
        try:
            return min(candidates, key=lambda each: shape_distance(*self.with_truth(each)))
        except NotJudged:
            wanted = _ink_share(self.real)
            return min(candidates, key=lambda each: abs(_ink_share(each) - wanted))

    @property
    def control(self) -> Images | None:
        """The source at the stroke weight that comes closest to the real images, style by style."""
        if not (source := self.source):
            return None
        styles = source.by_style().values()
        return self.shared.cached(
            "control", lambda: sum(map(self._at_best_weight, styles), Images())
        )

    def rows(self) -> dict[str, Images]:
        """The sets of images that each metric scores: `generated`, `real` and `control`."""
        rows = {"generated": self.generated, "real": self.real, "control": self.control}
        return {name: images for name, images in rows.items() if images}
