"""Cut a folder of transcribed scans into a labelled folder of ligatures."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from attrs import frozen

from glyphforge.apps.handwriting.segmentation.aligned import AlignedCutter
from glyphforge.apps.handwriting.segmentation.line import Cut, cut_line
from glyphforge.apps.handwriting.segmentation.pieces import Disagreement
from glyphforge.core.frames import Ink
from glyphforge.core.pictures import as_png
from glyphforge.reading.datasets.ink_reader import InkReader
from glyphforge.reading.labels.folder import Entry, scan_folder
from glyphforge.reading.scans.image_files import UnreadableImage
from glyphforge.support.console import log, progress, warn_skipped
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.output_folder import (
    Note,
    OutputFolder,
    checksums,
    metadata_file,
    output_folder,
)
from glyphforge.support.spreadsheets import spreadsheet_tsv
from glyphforge.text.arabic import ligatures
from glyphforge.text.items import MAX_TEXT_LENGTH, check_language, normalize
from glyphforge.text.letters import has_enough_text

SET_ASIDE_FILE = "set-aside.tsv"
_MARGIN = 4  # pixels of paper around a cut


@frozen
class Segmented:
    """What `segment` did."""

    lines_cut: int
    """How many lines gave at least one ligature."""
    ligatures: int
    """How many ligatures were written."""
    set_aside: list[tuple[str, str]]  # name and reason
    """The name of each image that gave nothing, with the reason."""
    transcribed_ligatures: int
    """How many ligatures the transcripts have."""

    @property
    def lines(self) -> int:
        """How many lines there were in all."""
        return self.lines_cut + len(self.set_aside)


def _rows(output: OutputFolder) -> Iterator[Note]:
    return (row for note in output.notes() for row in note["rows"])


class _Cutter:
    """Cuts a line whole by its shapes where it can, and otherwise by alignment."""

    def __init__(self, entries: list[Entry], language: str, reader_steps: int) -> None:
        self.entries, self.language, self.reader_steps = entries, language, reader_steps
        self.inks = InkReader(entries)
        self.can_align = has_enough_text(map(self.text, entries))

    def text(self, entry: Entry) -> str:
        return normalize(entry.text or "", self.language)

    def _lines(self) -> Iterator[tuple[Ink, str]]:
        for entry in self.entries:
            with suppress(UnreadableImage):
                if 0 < len(text := self.text(entry)) <= MAX_TEXT_LENGTH:
                    yield self.inks.read(entry), text

    @cached_property
    def _aligned(self) -> AlignedCutter:
        log.info("Training a reader, to find the letters of the lines.")
        return AlignedCutter(self._lines(), self.reader_steps)

    def cut(self, entry: Entry) -> list[Cut]:
        ink, text = self.inks.read(entry), self.text(entry)
        try:
            return cut_line(ink, text)
        except Disagreement:
            if not self.can_align or len(text) > MAX_TEXT_LENGTH:
                raise
        return self._aligned.cut(ink, text)


def _cut_the_rest(output: OutputFolder, root: Path, cutter: _Cutter) -> None:
    """One step for each scan."""
    entries = cutter.entries
    done, written = sum(1 for _ in output.notes()), sum(1 for _ in _rows(output))
    with progress("Cutting", len(entries), done) as advance:
        for entry in entries[done:]:
            source, cuts, reason = entry.name_in(root), [], None
            try:
                cuts = cutter.cut(entry)
            except UnreadableImage as error:
                reason = f"it {error.fault}"
            except (Disagreement, GlyphforgeError) as error:
                reason = str(error)
            named = {f"ligature-{n:06d}.png": cut for n, cut in enumerate(cuts, written + 1)}
            rows = [
                {"file_name": name, "text": cut.text, "writer": entry.style, "source": source}
                for name, cut in named.items()
            ]
            images = {name: as_png(np.pad(cut.ink, _MARGIN)) for name, cut in named.items()}
            output.add({"source": source, "reason": reason, "rows": rows}, images)
            written += len(cuts)
            advance()


def segment(
    folder: str | Path,
    out: str | Path,
    *,
    language: str = "",
    encoding: str | None = None,
    reader_steps: int = 1500,
) -> Segmented:
    """Write each ligature of each line to `out`, with `metadata.jsonl` and `set-aside.tsv`.

    Lines that their shapes do not settle are aligned by a reader, which first trains on the folder
    for `reader_steps`. The same call continues an unfinished `out`.
    """
    folder, out = Path(folder).expanduser(), Path(out).expanduser()
    check_language(language)
    if reader_steps < 1:
        raise GlyphforgeError("--reader-steps must be at least 1.")
    with output_folder(out, "segment") as output:
        scanned = scan_folder(folder, encoding)
        if scanned.entries[0].text is None:
            raise GlyphforgeError(
                f"The images in {folder} have no transcripts. Add a labels.tsv with file_name "
                "and text columns, or an x.gt.txt beside each x.png."
            )
        others = scanned.passed_over.items()
        warn_skipped("Passed over", {k: v for k, v in others if folder / k != out})
        entries = scanned.entries
        output.begin(
            {
                "scans": checksums(dict.fromkeys(entry.path for entry in entries)),
                "labels": [
                    (each.name_in(folder), each.text, each.style, each.line and each.line.version)
                    for each in entries
                ],
                "--language": language,
                "--reader-steps": reader_steps,
            }
        )
        cutter = _Cutter(entries, language, reader_steps)
        _cut_the_rest(output, folder, cutter)
        written = (each for entry in entries for each in ligatures(cutter.text(entry)))
        transcribed = sum(each[0].isalpha() for each in written)
        failed = [(note["source"], note["reason"]) for note in output.notes() if note["reason"]]
        set_aside = scanned.skipped + failed
        table = spreadsheet_tsv([("file_name", "reason"), *set_aside])
        cut = sum(1 for _ in _rows(output))
        result = Segmented(len(entries) - len(failed), cut, set_aside, transcribed)
        output.finish([metadata_file(_rows(output)), (SET_ASIDE_FILE, [table])])
    return result
