"""Character error on words and lines with an open vocabulary."""

from attrs import field, frozen

from glyphforge import Evidence, Images, Metric, NotJudged, Score, between, train_reader
from glyphforge.text.letters import FEWEST_LETTERS, has_enough_text


@frozen(kw_only=True)
class LineError(Metric):
    """Edits over true characters, by a CTC reader of the real training images. It is not the
    reader that checked the samples."""

    steps: int = field(default=1500, validator=between(1, 10**6))
    """The reader's training steps."""

    def score(self, images: Images, evidence: Evidence) -> float:
        real = evidence.other_real
        if not has_enough_text(real.texts):
            raise NotJudged(
                f"its reader needs different labels with {FEWEST_LETTERS} letters in all"
            )
        if not any(images.texts):
            raise NotJudged("the images have no labels")
        reader = evidence.shared.cached(
            self,
            lambda: train_reader(real, self.steps, seed=1 + evidence.seed, device=evidence.device),
        )
        weights = f"trained here for {self.steps} steps on {len(real)} real images"
        return Score(
            reader.error_rate(images), samples=sum(map(bool, images.texts)), weights=weights
        )
