"""What the datasets of stored images share: checking labels, framing and the cache."""

import inspect
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

import numpy as np

from glyphforge.core.frames import Frame, Ink
from glyphforge.core.images import Images
from glyphforge.core.interfaces import ImageSource
from glyphforge.reading.cache import cached, code_version, digest, file_version
from glyphforge.reading.labels.checking import checked_label
from glyphforge.reading.labels.folder import Entry
from glyphforge.reading.limits import require_room
from glyphforge.reading.scans.cleaning import ink_mask
from glyphforge.reading.scans.framing import frame_glyphs, frame_word, scale_to_height
from glyphforge.reading.scans.image_files import UnreadableImage
from glyphforge.support.console import tracked
from glyphforge.support.errors import UnsupportedText

FEWEST_CACHED = 500
BLANK = "it is blank"
EntryT = TypeVar("EntryT", bound=Entry)


def frame_scan(ink: Ink, frame: Frame) -> Ink:
    """A word or a ligature, cropped to its ink and scaled into the frame."""
    inner = frame.size - 2 * frame.margin
    if not frame.unit.has_natural_width:
        return np.pad(frame_word(ink, inner, inner), frame.margin)
    return np.pad(scale_to_height(ink, inner), frame.margin)


class Scans(ImageSource, Generic[EntryT]):
    """A base for datasets of stored images. It checks labels, frames the images and caches them.

    List the images as `entries`, and define `read`. `skipped` has the reason for each image that
    was left off that list.
    """

    code: ClassVar[str]
    """A hash of the subclass's code, which is set for you. A change to it renews the cache."""
    named_by_str: ClassVar[bool]
    """Set it to true to have large datasets cached on disk. The class's `str()` must then name
    every option that changes its pixels. A subclass does not inherit this."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # Taken on import, so that it describes the code that runs even if the files change later.
        cls.code = code_version(Path(inspect.getfile(cls)).parent)

    def __init__(self, path: Path, entries: Sequence[EntryT], skipped: Mapping[str, str]) -> None:
        self.path, self.entries, self.skipped = path, entries, skipped
        self._loaded: dict[Frame, Images] = {}

    @property
    def short_path(self) -> str:
        """The last part of the path. Use it in `__str__`, since people share reports."""
        return self.path.resolve().name

    @abstractmethod
    def read(self, entry: EntryT) -> Ink:
        """One image, or raise UnreadableImage."""

    def name(self, entry: EntryT) -> str:
        """What messages call the image."""
        return entry.name_in(self.path)

    def _usable(self, frame: Frame, labels: Images) -> Iterator[Ink]:
        """The images one by one, noting in `labels` what each shows or why it is left out."""
        pixels = 0
        for entry in tracked("Reading images", self.entries):
            try:
                text = None if entry.text is None else checked_label(entry.text, frame)
                ink = self.read(entry)
                if not ink.size or not ink_mask(ink).any():
                    raise UnsupportedText(BLANK)
                ink = ink if frame.unit.is_glyph else frame_scan(ink, frame)
            except UnreadableImage as error:
                labels.skipped[self.name(entry)] = f"it {error.fault}"
            except UnsupportedText as reason:
                labels.skipped[self.name(entry)] = str(reason)
            else:
                labels.texts.append(text)
                labels.styles.append(entry.style)
                if frame.unit.has_natural_width:  # whose widths are known only now
                    require_room(self, len(labels.texts), pixels := pixels + ink.size)
                yield ink

    def _decode(self, frame: Frame) -> Images:
        labels = Images()
        inks = self._usable(frame, labels)
        # Glyphs are framed together, to keep their sizes relative to each other.
        return labels.with_inks(frame_glyphs(inks, frame.size) if frame.unit.is_glyph else inks)

    def _decode_once(self, frame: Frame) -> Images:
        require_room(self, len(self.entries), len(self.entries) * frame.size**2)
        if len(self.entries) < FEWEST_CACHED or not vars(type(self)).get("named_by_str"):
            return self._decode(frame)
        files = map(file_version, dict.fromkeys(entry.path for entry in self.entries))
        version = digest(chain([self.code], self.entries, files))
        return cached(f"{self} {self.path.resolve()} {frame}", version, lambda: self._decode(frame))

    def labels(self, frame: Frame) -> Sequence[str | None]:
        return [entry.text for entry in self.entries]

    def load(self, frame: Frame, texts: Sequence[str] = ()) -> Images:
        unplaced = Frame(frame.unit, frame.size, frame.language)
        if unplaced not in self._loaded:
            self._loaded[unplaced] = images = self._decode_once(unplaced)
            images.skipped = {**self.skipped, **images.skipped}
        images = self._loaded[unplaced]
        return images.with_inks(map(frame.place, images.inks))

    def draw(self, frame: Frame, texts: Sequence[str]) -> Images:
        images = super().draw(frame, texts)
        reason = "no source image is labelled with it; give --source a font"
        images.skipped = dict.fromkeys(images.skipped, reason)
        return images
