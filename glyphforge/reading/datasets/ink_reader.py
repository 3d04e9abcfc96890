"""Read a folder's images as ink, each in the light of the others."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from glyphforge.core.frames import Ink
from glyphforge.reading.labels.folder import Entry
from glyphforge.reading.pages.cutting import LineCutter
from glyphforge.reading.scans.image_files import UnreadableImage, read_grey
from glyphforge.reading.scans.line_masks import has_black_fill
from glyphforge.reading.scans.paper import Grey, ink_of
from glyphforge.reading.scans.polarity import TightCrops, tight_crops

_LOOKED_AT = 48
_SIDE_LOOKED_AT = 512


class InkReader:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = [entry for entry in entries if not entry.line]
        self._cutter = LineCutter()

    def _sample(self) -> Iterator[Grey]:
        for entry in self._entries[:: -(-len(self._entries) // _LOOKED_AT)]:
            with suppress(UnreadableImage):
                yield read_grey(entry.path, entry.page)

    @cached_property
    def _tight_crops(self) -> TightCrops | None:
        return tight_crops(list(map(_thinned, self._sample())))

    @cached_property
    def _has_masks(self) -> bool:
        filled = list(map(has_black_fill, self._sample()))
        return 2 * sum(filled) > len(filled)

    def read(self, entry: Entry) -> Ink:
        """Raises UnreadableImage for a file that cannot be read."""
        if entry.line:
            return self._cutter.cut(entry.path, entry.page, entry.line)
        grey = read_grey(entry.path, entry.page)
        ink = ink_of(grey, tight_crops=lambda: self._tight_crops, has_masks=lambda: self._has_masks)
        # A stroke such as 一, cropped tightly, shows no paper at all.
        is_bar = len(entry.text or "") <= 1 and max(grey.shape) > 3 * min(grey.shape)
        if is_bar and (folder := self._tight_crops):
            dark_on_light = 255 - grey if folder.dark_paper else grey
            stroke = dark_on_light < folder.tone / 2
            if stroke.mean() > 0.75 and (ink[stroke] < 128).mean() > 0.1:
                return folder.ink(dark_on_light)
        return ink


def _thinned(grey: Grey) -> Grey:
    """Fewer rows and columns of a large image, among them those at its edges."""
    kept = (np.linspace(0, side - 1, min(side, _SIDE_LOOKED_AT), dtype=int) for side in grey.shape)
    return grey[np.ix_(*kept)]
