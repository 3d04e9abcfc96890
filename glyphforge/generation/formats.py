"""Writing generated images in the layouts that OCR trainers read."""

import io
import json
from collections.abc import Callable, Iterator
from typing import Any, Literal

from PIL import Image

from glyphforge.frames import Ink
from glyphforge.output_folder import TextFile
from glyphforge.text.bidi import visual_order

Rows = Callable[[], Iterator[dict[str, Any]]]
"""Gives each image's `file_name`, `text` and other columns, anew at every call."""
Format = Literal["imagefolder", "gt-txt", "paddleocr"]


def as_picture(ink: Ink) -> Image.Image:
    """8-bit grey, dark ink on white."""
    return Image.fromarray(255 - ink)


def as_png(ink: Ink, compress_level: int = 6) -> bytes:
    file = io.BytesIO()
    as_picture(ink).save(file, "PNG", compress_level=compress_level)
    return file.getvalue()


def label_files(rows: Rows, format: Format = "imagefolder") -> Iterator[TextFile]:
    """`metadata.jsonl`, which every format has, and any transcripts."""
    yield "metadata.jsonl", (json.dumps(row, ensure_ascii=False) + "\n" for row in rows())
    if format == "gt-txt":
        for row in rows():
            yield row["file_name"].replace(".png", ".gt.txt"), [f"{row['text']}\n"]


def paddleocr_files(rows: Rows) -> Iterator[TextFile]:
    # PaddleOCR adds the space itself, with use_space_char.
    characters = {character for row in rows() for character in row["text"]} - {" "}
    yield "dict.txt", (f"{character}\n" for character in sorted(characters))
    for name, order in (("labels-visual.txt", visual_order), ("labels.txt", str)):
        yield name, (f"{row['file_name']}\t{order(row['text'])}\n" for row in rows())
