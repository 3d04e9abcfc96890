"""Cut a folder of transcribed scans into a labelled folder of ligatures."""

import csv
import json
from pathlib import Path

import numpy as np
from attrs import frozen
from PIL import Image

from glyphforge.console import tracked
from glyphforge.errors import GlyphforgeError
from glyphforge.files import require_empty
from glyphforge.reading.images import read_ink
from glyphforge.reading.labels import scan_folder
from glyphforge.segmentation.line import cut_line
from glyphforge.segmentation.pieces import Disagreement
from glyphforge.text.items import check_language, normalize

SET_ASIDE_FILE = "set-aside.tsv"
_MARGIN = 4  # pixels of paper around a cut


@frozen
class Segmented:
    lines_cut: int
    ligatures: int
    set_aside: list[tuple[str, str]]  # name and reason

    @property
    def lines(self) -> int:
        return self.lines_cut + len(self.set_aside)


def segment(
    folder: str | Path,
    out: str | Path,
    *,
    language: str = "",
    encoding: str | None = None,
) -> Segmented:
    """Write each ligature of each line to `out`, with `metadata.jsonl` and `set-aside.tsv`.

    A line gives all its ligatures or none.
    """
    folder, out = Path(folder), Path(out)
    check_language(language)
    require_empty(out)
    scanned = scan_folder(folder, encoding)
    if scanned.entries[0].text is None:
        raise GlyphforgeError(
            f"The images in {folder} have no transcripts. "
            "Add a labels.tsv with file_name and text columns, or an x.gt.txt beside each x.png."
        )

    set_aside, lines_cut, written = list(scanned.skipped), 0, 0
    out.mkdir(parents=True, exist_ok=True)
    with (out / "metadata.jsonl").open("w", encoding="utf-8", newline="\n") as metadata:
        for entry in tracked("Cutting", scanned.entries):
            source = entry.path.relative_to(folder).as_posix()
            try:
                cuts = cut_line(read_ink(entry.path), normalize(entry.text or "", language))
            except (Disagreement, GlyphforgeError) as reason:
                set_aside.append((source, str(reason)))
                continue
            lines_cut += 1
            for cut in cuts:
                written += 1
                name = f"ligature-{written:06d}.png"
                Image.fromarray(255 - np.pad(cut.ink, _MARGIN)).save(out / name)
                row = {"file_name": name, "text": cut.text, "writer": entry.style, "source": source}
                metadata.write(json.dumps(row, ensure_ascii=False) + "\n")
    with (out / SET_ASIDE_FILE).open("w", encoding="utf-8", newline="") as table:
        csv.writer(table, delimiter="\t").writerows([("file_name", "reason"), *set_aside])
    return Segmented(lines_cut, written, set_aside)
