"""Handwritten characters from CASIA-HWDB's `.gnt` files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from attrs import evolve, frozen

from glyphforge import Dataset, FilePath, Ink, Unit
from glyphforge.reading.cache import digest
from glyphforge.reading.contents import Contents, contents_of
from glyphforge.reading.datasets.gnt import Record, scan_gnt
from glyphforge.reading.datasets.stored_images import Scans


def _one_a_character(records: Iterable[Record]) -> list[Record]:
    """Each from a writer chosen as if at random, but alike in every run. They form one style."""
    ranked = sorted(records, key=lambda record: digest([record.text, record.style]))
    chosen = {record.text: record for record in ranked}
    return [evolve(chosen[text], style=None) for text in sorted(chosen, key=str)]


class GntImages(Scans[Record]):
    named_by_str = True

    def __init__(self, path: Path, one_a_character: bool) -> None:
        records, damaged = scan_gnt(path)
        super().__init__(path, _one_a_character(records) if one_a_character else records, damaged)
        self.one_a_character = one_a_character

    def __str__(self) -> str:
        samples = "one sample a character" if self.one_a_character else "the samples"
        return f"{samples} in {self.short_path}"

    def name(self, entry: Record) -> str:
        return f"{super().name(entry)}@{entry.start}"

    def read(self, entry: Record) -> Ink:
        return entry.read()


@frozen(kw_only=True)
class GntDataset(Dataset):
    path: FilePath
    """A `.gnt` file, or a folder of them. Each file is a writer."""
    samples: Literal["all", "one"] = "all"
    """`one` takes one sample of each character, across writers, as the StrokeGAN paper does."""

    @classmethod
    def accepts(cls, path: Path, unit: Unit) -> bool:
        return contents_of(path, unit) is Contents.GNT_RECORDS

    def build(self) -> GntImages:
        return GntImages(Path(self.path), self.samples == "one")
