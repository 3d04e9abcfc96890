"""A head that keeps only which quarter of the glyph a feature is in, as jamo have fixed places."""

from attrs import frozen
from einops import reduce
from torch import Tensor, nn

from glyphforge import Context, EncoderName, Head, Rows


class QuadrantLogits(nn.Module):
    def __init__(self, channels: int, hidden: int, bits: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(4 * channels, hidden), nn.GELU(), nn.Linear(hidden, bits)
        )

    def forward(self, features: Tensor, rows: Rows) -> Tensor:
        quarters = reduce(features, "n c (y h) (x w) -> n (y x c)", "max", y=2, x=2)
        logits: Tensor = self.layers(quarters)
        return logits


@frozen(kw_only=True)
class Quadrants(Head):
    gives = "bit vector"

    encoder: EncoderName
    """The encoder whose bits it predicts."""
    hidden: int = 128
    """The width of its hidden layer."""

    def build(self, context: Context) -> nn.Module:
        (bits,) = context.code_shapes[self.encoder]
        return QuadrantLogits(context.feature_shape[0], self.hidden, bits)
