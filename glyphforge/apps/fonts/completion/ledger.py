"""What a run remembers of the fonts that were built with it."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

import cattrs
from attrs import Factory, define

from glyphforge.apps.fonts.files.memory import Decisions, Memory
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.model.local_files import digest_of
from glyphforge.support.files import is_vacant, locked, replacing, write_text

FOLDER = "font"
_FILE = "fonts.json"
T = TypeVar("T")


@contextmanager
def claimed(run: Path, out: Path) -> Iterator[None]:
    """Keep out other builds that share this run. One that saves nothing leaves no folder."""
    folder = run / FOLDER
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    refusal = f"Another `complete` is building {out.stem}. Wait for it, or choose another --out."
    with locked(folder / ".lock", refusal):
        try:
            yield
        finally:
            if run in made and is_vacant(folder) and is_vacant(run, but_for=[FOLDER]):
                shutil.rmtree(run, ignore_errors=True)


def read_record(file: Path, kind: type[T]) -> T | None:
    """None if the file is absent or damaged. The fonts themselves can stand in for it."""
    with suppress(OSError, ValueError, TypeError, cattrs.BaseValidationError):
        return cattrs.structure(json.loads(file.read_bytes()), kind)
    return None


def write_record(file: Path, record: object) -> None:
    write_text(file, json.dumps(cattrs.unstructure(record), ensure_ascii=False))


@define
class Ledger:
    """Outputs that differ only in their suffix share a run, and so its decisions."""

    decisions: Decisions | None = None
    derived: Decisions | None = None
    """Those for builds whose input is a completed font, which brings decisions of its own."""
    fonts: dict[str, Memory] = Factory(dict)
    """By suffix, a copy of each output's memory."""
    untouched: dict[str, str] = Factory(dict)
    """By suffix, the digest of an output that holds nothing but what builds put there."""

    @classmethod
    def of(cls, run: Path) -> Self:
        return read_record(run / FOLDER / _FILE, cls) or cls()

    def save(self, run: Path) -> None:
        write_record(run / FOLDER / _FILE, self)

    def recall_output(self, font: Survey) -> None:
        """Most editors, and subsetting, drop a binary font's memory."""
        memory = self.fonts.get(Path(font.path).suffix.lower())
        if font.memory is None and memory and _mostly_in(font, memory):
            font.remember(memory)

    def recall_input(self, font: Survey) -> None:
        """The same for an input, which may be any of the outputs under a new name."""

        def unedited(memory: Memory) -> int:
            return sum(font.shapes.get(c) == shape for c, shape in memory.generated.items())

        if font.memory is None:
            likely = [memory for memory in self.fonts.values() if _mostly_in(font, memory)]
            if likely and unedited(memory := max(likely, key=unedited)):
                font.remember(memory)

    def is_untouched(self, out: Path) -> bool:
        return self.untouched.get(out.suffix.lower()) == digest_of(out)


def _mostly_in(font: Survey, memory: Memory) -> bool:
    return 2 * len(font.characters.intersection(memory.generated)) >= max(len(memory.generated), 1)


def keep_copy(out: Path, run: Path) -> Path:
    """Copy an output into the run, before a build replaces it."""
    copy = run / FOLDER / f"{out.stem}-{digest_of(out)[:8]}{out.suffix}"
    with replacing(copy) as temporary:
        shutil.copyfile(out, temporary)
    return copy
