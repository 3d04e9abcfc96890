"""ScrabbleGAN's reader loss: a head learns to read real images, and must read generated ones."""

from attrs import frozen
from torch import Tensor

from glyphforge import EncoderName, HeadName, Loss, Pass, Rows, ctc_loss


@frozen(kw_only=True)
class Ctc(Loss):
    """It leaves out images that are wider than `data.width`, since they show part of their text."""

    needs = ("text",)
    reads = "characters"
    capturable = False

    head: HeadName
    """The `ctc` head."""
    encoder: EncoderName
    """The `characters` encoder."""

    def _error(self, scores: Tensor, rows: Rows, width: int) -> Tensor:
        whole = rows.known(self.encoder) & (rows.widths <= width)
        if not whole.any():
            return 0 * scores.sum()
        tokens = rows.tokens[self.encoder][whole].tolist()
        labels = [[1 + token for token in row if token >= 0] for row in tokens]
        return ctc_loss(list(scores[whole]), labels)

    def generator_term(self, p: Pass) -> Tensor:
        return self._error(p.on_fake(self.head), p.wanted, p.fake.shape[3])

    def discriminator_term(self, p: Pass) -> Tensor:
        return self._error(p.on_real(self.head), p.target, p.real.shape[3])
