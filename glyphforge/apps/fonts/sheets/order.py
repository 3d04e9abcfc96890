"""Which of two photos is the later one."""

import re
from collections.abc import Iterable
from functools import cmp_to_key
from pathlib import Path

from glyphforge.reading.scans.image_files import capture_time

_COPIED_TOGETHER = 2.0  # seconds
_NUMBER = re.compile(r"[0-9]+")


def _counted_name(path: Path) -> str:
    """Sorts IMG_9 before IMG_10, and a name before the same name with an ending."""
    return _NUMBER.sub(lambda number: number[0].zfill(20), str(path.with_suffix("")).casefold())


def earliest_first(files: Iterable[Path]) -> list[Path]:
    """By capture time. Where a file has none, by the file's time. Then by name."""
    saved = {file: file.stat().st_mtime for file in files}
    taken = {file: capture_time(file) or saved[file] for file in saved}

    def compare(one: Path, other: Path) -> int:
        keys = [[taken[file], saved[file], _counted_name(file), file] for file in (one, other)]
        # Copying gives files new times in any order, but a camera's numbering survives it.
        is_series = _NUMBER.sub("", one.stem) == _NUMBER.sub("", other.stem)
        if is_series and abs(saved[one] - saved[other]) < _COPIED_TOGETHER:
            undated = all(taken[file] == saved[file] for file in (one, other))
            keys = [key[2:] if undated or taken[one] == taken[other] else key for key in keys]
        return -1 if keys[0] < keys[1] else 1

    return sorted(saved, key=cmp_to_key(compare))
