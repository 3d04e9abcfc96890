"""Letters from the template, at the size and pen of a hand, for forms that it seldom wrote."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from attrs import evolve
from PIL import Image
from scipy import ndimage

from glyphforge.core.frames import Frame, Ink, Placement
from glyphforge.core.interfaces import ImageSource
from glyphforge.model.hand.pieces import Piece, edge_join
from glyphforge.reading.scans.cleaning import pen_width
from glyphforge.support.errors import UnsupportedText
from glyphforge.text.letters import Form

VARIANTS = 6
_ENLARGED = 3
_MOST_THICKENED = 0.012  # on each side, in image heights. More would fuse a letter's dots


class StandIns:
    """`usual` has the top, height and width of the commonest forms, as the hand writes them."""

    def __init__(
        self,
        source: ImageSource | None,
        frame: Frame,
        usual: Mapping[Form, tuple[float, float, float]],
        darkness: float,
    ) -> None:
        self.source, self.usual, self.darkness = source, usual, darkness
        self.frame = evolve(frame, size=_ENLARGED * frame.size, placement=Placement())
        self.piece = lru_cache(maxsize=4096)(self._fitted)
        self._drawn = lru_cache(maxsize=1024)(self._draw)
        self._placement = lru_cache(maxsize=VARIANTS)(self._fit)

    def _draw(self, form: Form, variant: int) -> tuple[Ink, float] | None:
        if self.source is None:
            return None
        try:
            return self.source.letter(self.frame, form.spelled_alone(), variant)
        except UnsupportedText:
            return None

    def has(self, form: Form) -> bool:
        return self._drawn(form, 0) is not None

    def _fit(self, variant: int) -> tuple[float, float, float]:
        """The scales down and across, and the baseline's row, that make it most like the hand."""
        rows = [
            (*usual, drawn[1], *drawn[0].shape)
            for form, usual in self.usual.items()
            if (drawn := self._drawn(form, variant))
        ]
        if not rows:
            return 0.7 / _ENLARGED, 0.7 / _ENLARGED, 0.0
        top, height, width, baseline, own_height, own_width = np.array(rows).T
        down = np.clip(np.median(height / own_height), 0.1 / _ENLARGED, 2 / _ENLARGED)
        across = np.clip(np.median(width / own_width), down / 1.5, down * 1.5)
        return down, across, np.median(top + height / 2 - down * (own_height / 2 - baseline))

    def _fitted(self, form: Form, variant: int, pen: float) -> Piece:
        if not self._drawn(form, variant):
            variant = 0
        drawn = self._drawn(form, variant)
        assert drawn
        (ink, baseline), (down, across, row) = drawn, self._placement(variant)
        most = _MOST_THICKENED * self.frame.size
        own_pen, room = pen_width(ink), round(most) + 1
        growth = np.clip((pen / down - own_pen) / 2, -own_pen / 6, most)
        # A joining stroke runs on past the edge, so that its end stays square.
        sides = (0, 0), (room * form.joins_left, room * form.joins_right)
        solid = np.pad(np.pad(ink > 127, sides, "edge"), room)
        distance = ndimage.distance_transform_edt
        inside = np.where(solid, distance(solid) - 0.5, 0.5 - distance(~solid))
        grown = (self.darkness * (inside + growth + 0.5).clip(0, 1)).astype(np.uint8)
        grown = grown[:, 2 * sides[1][0] : grown.shape[1] - 2 * sides[1][1]]
        size = max(1, round(grown.shape[1] * across)), max(1, round(len(grown) * down))
        small = np.asarray(Image.fromarray(grown).resize(size, Image.Resampling.BILINEAR))

        def join(side: int) -> tuple[float, float]:
            """On the baseline, unless the stroke leaves elsewhere, as in Nastaliq."""
            level = int((baseline + room) * down)
            top = max(0, level - small.shape[0] // 3)
            found = edge_join(small[top : level + 2], side) if small[top : level + 2].size else None
            return (found[0] + top, found[1]) if found else edge_join(small, side)

        return Piece(small, row - (baseline + room) * down, join(0), join(-1))
