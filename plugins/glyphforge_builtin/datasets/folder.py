"""Images read from a folder."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from attrs import frozen

from glyphforge import Dataset, FilePath, Frame, GlyphforgeError, Images, ImageSource, Ink
from glyphforge.reading.framing import frame_glyphs, frame_word, scale_to_height
from glyphforge.reading.images import read_ink
from glyphforge.reading.labels import Entry, Folder, scan_folder
from glyphforge.text.arabic import ligatures
from glyphforge.text.items import normalize


def _framed(ink: Ink, frame: Frame) -> Ink:
    inner = frame.size - 2 * frame.margin
    if frame.unit == "ligature":
        return np.pad(frame_word(ink, inner, inner), frame.margin)
    return np.pad(scale_to_height(ink, inner), frame.margin)


def _wrong_unit(text: str | None, frame: Frame) -> str | None:
    if text is None or frame.unit == "word":
        return None
    if frame.unit == "character":
        return "its label is not one character" if len(text) != 1 else None
    several = len(ligatures(text)) != 1
    return "its label is not one ligature; `glyphforge segment` cuts words up" if several else None


class FolderImages(ImageSource):
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        single = path.is_file()
        self.folder = Folder([Entry(path, None)], []) if single else scan_folder(path, encoding)
        self._decoded = cache(self._decode)

    def __str__(self) -> str:
        return f"the folder {self.path}"

    def _readable(
        self, frame: Frame, skipped: dict[str, str]
    ) -> Iterator[tuple[Ink, str | None, Entry]]:
        for entry in self.folder.entries:
            name = entry.path.relative_to(self.path).as_posix()
            text = entry.text and " ".join(normalize(entry.text, frame.language).split())
            try:
                if reason := _wrong_unit(text, frame):
                    raise GlyphforgeError(reason)
                ink = read_ink(entry.path)
                if not ink.any():
                    raise GlyphforgeError("it is blank")
            except GlyphforgeError as error:
                skipped[name] = str(error).rstrip(".")
            else:
                yield ink, text, entry

    def _decode(self, frame: Frame) -> Images:
        images = Images(skipped=dict(self.folder.skipped))
        glyphs = frame.unit == "character"
        for ink, text, entry in self._readable(frame, images.skipped):
            images.add(ink if glyphs else _framed(ink, frame), text, entry.style)
        # Glyphs are framed together, to keep their sizes relative to each other.
        return images.with_inks(frame_glyphs(images.inks, frame.size)) if glyphs else images

    def load(self, frame: Frame, texts: Sequence[str] = ()) -> Images:
        images = self._decoded(Frame(frame.unit, frame.size, frame.language))
        return images.with_inks(map(frame.placement.resample, images.inks))


@frozen(kw_only=True)
class FolderDataset(Dataset):
    path: FilePath
    """A folder of images, labelled by a table, by `.gt.txt` files or by their names."""
    encoding: str | None = None
    """The encoding of its label files, where that is not Unicode."""

    def build(self) -> FolderImages:
        return FolderImages(Path(self.path), self.encoding)
