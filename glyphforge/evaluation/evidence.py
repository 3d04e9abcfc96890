"""What metrics are given besides the images that they score."""

from functools import cached_property

import numpy as np

from glyphforge.corpus import Corpus
from glyphforge.errors import NotJudged
from glyphforge.evaluation.control import at_every_weight, shape_distance
from glyphforge.frames import Ink
from glyphforge.images import Images
from glyphforge.memo import Memo


def _ink_share(images: Images) -> float:
    return float(np.mean([ink.mean() for ink in images.inks]))


class Evidence(Memo):
    """The rows of a comparison. A judge may train on `other_real`, and never on `real`."""

    def __init__(
        self,
        corpus: Corpus,
        generated: Images,
        real: Images,
        other_real: Images,
        source: Images | None,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.corpus, self.generated, self.seed = corpus, generated, seed
        self.real, self.other_real, self.source = real, other_real, source

    def with_truth(self, images: Images) -> tuple[list[Ink], list[Ink]]:
        """The images that have a real one of the same text, and those real ones."""
        if self.corpus.recipe.data.unit == "word":
            raise NotJudged("words of different widths cannot be compared pixel by pixel")
        truths = self.real.rows_by_text()
        pairs = [
            (ink, self.real.inks[truths[text][0]])
            for ink, text in zip(images.inks, images.texts, strict=True)
            if text in truths
        ]
        if not pairs:
            raise NotJudged("there are no real images of the same texts")
        return [ink for ink, _ in pairs], [truth for _, truth in pairs]

    @cached_property
    def control(self) -> Images | None:
        """The source at the stroke weight that comes closest to the real images."""
        if not (source := self.source):
            return None
        weights = zip(*map(at_every_weight, source.inks), strict=True)
        candidates = [source.with_inks(inks) for inks in weights]
        try:
            return min(candidates, key=lambda each: shape_distance(*self.with_truth(each)))
        except NotJudged:
            wanted = _ink_share(self.real)
            return min(candidates, key=lambda each: abs(_ink_share(each) - wanted))

    def rows(self) -> dict[str, Images]:
        rows = {"generated": self.generated, "real": self.real, "control": self.control}
        return {name: images for name, images in rows.items() if images}
