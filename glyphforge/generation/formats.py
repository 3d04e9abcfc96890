"""Writing generated images in the layouts that OCR trainers read."""

import json
from collections.abc import Mapping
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
    """Streams images and labels to disk. Every format also gets `metadata.jsonl`.

    Nothing is made before the first image, so a command that fails can be mended and repeated.
    """

    def __init__(self, folder: Path, format: Format) -> None:
        self.folder, self.format = folder, format
        self.written = 0
        self._characters: set[str] = set()
        self._tables: dict[str, TextIO] = {}

    def _append(self, table: str, line: str) -> None:
        if table not in self._tables:
            self._tables[table] = (self.folder / table).open("w", encoding="utf-8", newline="\n")
        self._tables[table].write(line + "\n")

    def add(self, ink: Ink, text: str | None, columns: Mapping[str, object]) -> None:
        if not self.written:
            self.folder.mkdir(parents=True, exist_ok=True)
        name = f"{self.written:07d}.png"
        self.written += 1
        as_picture(ink).save(self.folder / name, compress_level=1)
        row = {"file_name": name, "text": text, **columns}
        self._append("metadata.jsonl", json.dumps(row, ensure_ascii=False))
        if self.format == "gt-txt":
            label = (self.folder / name).with_suffix(".gt.txt")
            label.write_text(f"{text}\n", encoding="utf-8", newline="\n")
        elif self.format == "paddleocr" and text:
            self._characters.update(text)
            self._append("labels.txt", f"{name}\t{text}")
            self._append("labels-visual.txt", f"{name}\t{get_display(text)!s}")

    def close(self) -> None:
        # PaddleOCR adds the space itself, with use_space_char.
        for character in sorted(self._characters - {" "}):
            self._append("dict.txt", character)
        for table in self._tables.values():
            table.close()
