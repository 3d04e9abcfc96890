"""Cut a folder of transcribed scans into a labelled folder of ligatures."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from attrs import frozen

from glyphforge.apps.handwriting.segmentation.line import cut_line
from glyphforge.apps.handwriting.segmentation.pieces import Disagreement
from glyphforge.core.pictures import as_png
from glyphforge.reading.datasets.ink_reader import InkReader
from glyphforge.reading.labels.folder import Entry, scan_folder
from glyphforge.reading.scans.image_files import UnreadableImage
from glyphforge.support.console import progress, warn_skipped
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.output_folder import (
    Note,
    OutputFolder,
    checksums,
    metadata_file,
    output_folder,
)
from glyphforge.support.spreadsheets import spreadsheet_tsv
from glyphforge.text.items import check_language, normalize

SET_ASIDE_FILE = "set-aside.tsv"
_MARGIN = 4  # pixels of paper around a cut


@frozen
class Segmented:
    """What `segment` did."""

    lines_cut: int
    """How many lines were cut into ligatures."""
    ligatures: int
    """How many ligatures were written."""
    set_aside: list[tuple[str, str]]  # name and reason
    """The name of each image that gave nothing, with the reason."""

    @property
    def lines(self) -> int:
        """How many lines there were in all."""
        return self.lines_cut + len(self.set_aside)


def _rows(output: OutputFolder) -> Iterator[Note]:
    return (row for note in output.notes() for row in note["rows"])


def _cut_the_rest(output: OutputFolder, root: Path, entries: list[Entry], language: str) -> None:
    """One step for each scan."""
    reader = InkReader(entries)
    done, written = sum(1 for _ in output.notes()), sum(1 for _ in _rows(output))
    with progress("Cutting", len(entries), done) as advance:
        for entry in entries[done:]:
            source, cuts, reason = entry.name_in(root), [], None
            try:
                cuts = cut_line(reader.read(entry), normalize(entry.text or "", language))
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
) -> Segmented:
    """Write each ligature of each line to `out`, with `metadata.jsonl` and `set-aside.tsv`.

    A line gives all its ligatures or none. The same call continues an unfinished `out`.
    """
    folder, out = Path(folder).expanduser(), Path(out).expanduser()
    check_language(language)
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
                "labels": [(each.name_in(folder), each.text, each.style) for each in entries],
                "--language": language,
            }
        )
        _cut_the_rest(output, folder, entries, language)
        failed = [(note["source"], note["reason"]) for note in output.notes() if note["reason"]]
        set_aside = scanned.skipped + failed
        table = spreadsheet_tsv([("file_name", "reason"), *set_aside])
        result = Segmented(len(entries) - len(failed), sum(1 for _ in _rows(output)), set_aside)
        output.finish([metadata_file(_rows(output)), (SET_ASIDE_FILE, [table])])
    return result
