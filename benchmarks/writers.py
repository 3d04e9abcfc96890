"""Splitting labelled handwriting by writer."""

import json
import shutil
from pathlib import Path

from glyphforge import GlyphforgeError
from glyphforge.reading.labels.folder import scan_folder
from glyphforge.support.errors import counted

TRAINING_WRITERS = 6


def split_by_writer(
    words: Path, out: Path, training: int = TRAINING_WRITERS, others: int | None = None
) -> tuple[Path, Path]:
    """Copies of the last writers' images by name, and of those before them, by default all."""
    entries = [entry for entry in scan_folder(words).entries if entry.style and entry.text]
    writers = sorted({entry.style for entry in entries if entry.style}, reverse=True)
    if not writers:
        raise GlyphforgeError(f"The labels of {words} need a text and a writer column.")
    tested = 1 if others is None else others
    if min(training, tested) < 1 or len(writers) < training + tested:
        raise GlyphforgeError(
            f"{words} has {counted(len(writers), 'writer')}. --training-writers ({training}) and "
            f"--test-writers ({tested}) must be 1 or more, and add up to no more than that."
        )
    folders = out / "training-writers", out / "other-writers"
    groups = writers[:training], writers[training:][:others]
    for folder, group in zip(folders, groups, strict=True):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        rows = []
        for index, entry in enumerate(each for each in entries if each.style in group):
            name = f"{index:07d}{entry.path.suffix}"
            shutil.copyfile(entry.path, folder / name)
            rows.append(json.dumps({"file_name": name, "text": entry.text, "writer": entry.style}))
        (folder / "metadata.jsonl").write_text("\n".join(rows), encoding="utf-8")
    return folders
