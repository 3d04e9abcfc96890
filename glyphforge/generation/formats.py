"""Writing generated images in the layouts that OCR trainers read."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal, TextIO

from bidi import get_display
from PIL import Image

from glyphforge.frames import Ink

Format = Literal["imagefolder", "gt-txt", "paddleocr"]


def as_picture(ink: Ink) -> Image.Image:
    """8-bit grey, dark ink on white."""
    return Image.fromarray(255 - ink)


class OutputFolder:
    """Streams images and labels to disk. Every format also gets `metadata.jsonl`."""

    def __init__(self, folder: Path, format: Format, files: ExitStack) -> None:
        self.folder, self.format, self.files = folder, format, files
        self.written = 0
        self.characters: set[str] = set()
        self.metadata = self._open("metadata.jsonl")
        if format == "paddleocr":
            self.logical, self.visual = self._open("labels.txt"), self._open("labels-visual.txt")

    def _open(self, name: str) -> TextIO:
        file = (self.folder / name).open("w", encoding="utf-8", newline="\n")
        return self.files.enter_context(file)

    def add(self, ink: Ink, text: str | None, columns: Mapping[str, object]) -> None:
        name = f"{self.written:07d}.png"
        self.written += 1
        as_picture(ink).save(self.folder / name, compress_level=1)
        row = {"file_name": name, "text": text, **columns}
        self.metadata.write(json.dumps(row, ensure_ascii=False) + "\n")
        if self.format == "gt-txt":
            label = (self.folder / name).with_suffix(".gt.txt")
            label.write_text(f"{text}\n", encoding="utf-8", newline="\n")
        elif self.format == "paddleocr" and text:
            self.characters.update(text)
            self.logical.write(f"{name}\t{text}\n")
            self.visual.write(f"{name}\t{get_display(text)!s}\n")

    def finish(self) -> None:
        if self.format == "paddleocr":
            # PaddleOCR adds the space itself, with use_space_char.
            self._open("dict.txt").writelines(f"{c}\n" for c in sorted(self.characters - {" "}))


@contextmanager
def output_folder(folder: Path, format: Format) -> Iterator[OutputFolder]:
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as files:
        output = OutputFolder(folder, format, files)
        files.callback(output.finish)  # what an interrupted command wrote is usable too
        yield output
