"""StrokeGAN's idea with cross-entropy: the head learns on real glyphs, and checks the fakes."""

from attrs import frozen
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from glyphforge import EncoderName, HeadName, Loss, Pass, Rows


@frozen(kw_only=True)
class CodeEntropy(Loss):
    needs = ("text",)
    reads = "bit vector"

    head: HeadName
    """The head that predicts the bits."""
    encoder: EncoderName
    """The encoder that gives the true bits."""

    def _error(self, logits: Tensor, rows: Rows) -> Tensor:
        by_bit = binary_cross_entropy_with_logits(logits, rows.code(self.encoder), reduction="none")
        return (by_bit.mean(dim=1) * rows.known(self.encoder)).mean()

    def generator_term(self, p: Pass) -> Tensor:
        return self._error(p.on_fake(self.head), p.wanted)

    def discriminator_term(self, p: Pass) -> Tensor:
        return self._error(p.on_real(self.head), p.target)
