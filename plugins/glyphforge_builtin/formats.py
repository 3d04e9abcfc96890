"""The layouts of labels that OCR trainers read."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from attrs import frozen

from glyphforge import Format, LabelRows, TextFile
from glyphforge.text.bidi import visual_order


@frozen(kw_only=True)
class ImageFolder(Format):
    """Hugging Face's `datasets` reads `metadata.jsonl`, which every format has."""

    needs_labels = False


@frozen(kw_only=True)
class GtTxt(Format):
    def label_files(self, rows: LabelRows) -> Iterator[TextFile]:
        for row in rows:
            yield f"{PurePosixPath(row['file_name']).stem}.gt.txt", [f"{row['text']}\n"]


@frozen(kw_only=True)
class PaddleOcr(Format):
    def list_files(self, rows: LabelRows) -> Iterator[TextFile]:
        # PaddleOCR adds the space itself, with use_space_char.
        characters = {character for row in rows for character in row["text"]} - {" "}
        yield "dict.txt", (f"{character}\n" for character in sorted(characters))
        for name, order in (("labels-visual.txt", visual_order), ("labels.txt", str)):
            yield name, (f"{row['file_name']}\t{order(row['text'])}\n" for row in rows)
