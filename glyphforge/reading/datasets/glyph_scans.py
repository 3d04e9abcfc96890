"""A folder of scanned characters, opened to make a font of."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from glyphforge.core.frames import Frame, Ink
from glyphforge.core.images import Images
from glyphforge.reading.datasets.image_folder import FolderImages
from glyphforge.reading.scans.boxes import edges_of, shortest_box_line, without_box
from glyphforge.reading.scans.framing import frame_glyphs, frame_whole
from glyphforge.text.charsets import is_hanzi

_LOOKED_AT = 24
_LEAST_FILL = 0.3  # Smaller writing would lose its detail if the whole image were scaled down.


def _fill(inks: Iterable[Ink]) -> float:
    """The largest share of an image's side that its writing spans."""
    return max(float(np.mean(ink.any(axis=axis))) for ink in inks for axis in (0, 1))


class GlyphScans(FolderImages):
    """Squares without printed boxes. In scans of one size, each glyph keeps its place."""

    named_by_str = True

    def __str__(self) -> str:
        return f"the scans in {self.short_path}"

    def _decode(self, frame: Frame) -> Images:
        labels = Images()
        # Packed while they wait for the others: scans can be large, and many.
        scans = [
            (zlib.compress(ink.tobytes(), 1), ink.shape, edges_of(ink))
            for ink in self._usable(frame, labels)
        ]
        if not scans:
            return labels
        shortest = shortest_box_line([edges for _, _, edges in scans])

        def inks() -> Iterator[Ink]:
            for packed, shape, edges in scans:
                ink = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(shape)
                yield without_box(ink, edges, shortest)

        shapes = {shape for _, shape, _ in scans}
        if len(shapes) == 1 and _fill(islice(inks(), _LOOKED_AT)) > _LEAST_FILL:
            return labels.with_inks(frame_whole(ink, frame.size) for ink in inks())
        marks = {row for row, text in enumerate(labels.texts) if not is_hanzi(text or "")}
        return labels.with_inks(frame_glyphs(inks(), frame.size, marks))
