"""A folder of images that is whole or plainly unfinished, and that its command can continue.

Until the last image is made, the folder shows only a notice. The images wait in a hidden folder,
beside a journal whose first line describes the command and whose other lines are its steps.
"""

import hashlib
import json
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.files import TextFile, is_vacant, locked, rename, require_empty

NOTICE = "UNFINISHED.glyphforge.txt"
_WORK = ".unfinished"

Note = dict[str, Any]


def checksums(files: Iterable[Path]) -> list[int | None]:
    """For a request: they change with what the files hold, and not with where they lie."""
    return list(map(_checksum, files))


def _checksum(file: Path) -> int | None:
    with suppress(OSError):
        return zlib.crc32(file.read_bytes())
    return None


def metadata_file(rows: Iterable[Note]) -> TextFile:
    return "metadata.jsonl", (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


class OutputFolder:
    """Call `begin`, then `add` for each step that `notes` does not have yet, then `finish`."""

    def __init__(self, path: Path, command: str) -> None:
        self.path, self._command = path, command
        self._work = path / _WORK
        self._journal = self._work / "journal"
        self._request: dict[str, str] | None = None  # until it is in the journal

    def begin(self, request: Mapping[str, object]) -> None:
        """`request` names all that decides the files. Only the same one continues the folder."""
        asked = {"command": self._command, "version of glyphforge": version("glyphforge")}
        asked |= {
            name: hashlib.sha256(ascii(value).encode()).hexdigest()
            for name, value in request.items()
        }
        begun = self._first_line() if (self.path / NOTICE).exists() else None
        if begun is None:
            if not is_vacant(self.path, but_for=[NOTICE]):
                require_empty(self.path)
            self._journal.unlink(missing_ok=True)
            self._request = asked
        elif changed := [name for name in asked if begun.get(name) != asked[name]]:
            what = "command" if "command" in changed else ", ".join(changed)
            raise GlyphforgeError(
                f"{self.path} is unfinished, and was begun with something else ({what}). "
                "Repeat the first command to finish it, or delete it, or choose another --out."
            )
        else:
            log.info("Continuing %s, which has %s images.", self.path, f"{self._recover():,}")

    def _first_line(self) -> dict[str, str] | None:
        with suppress(FileNotFoundError, ValueError), self._journal.open("rb") as journal:
            line = journal.readline()
            return dict(json.loads(line)) if line.endswith(b"\n") else None
        return None

    def _recover(self) -> int:
        """Cut the journal where a step is not all on disk. Gives the count of images before it."""
        images = 0
        with self._journal.open("rb+") as journal:
            end = len(journal.readline())
            with suppress(ValueError):
                for line in journal:
                    saved = json.loads(line)["images"]
                    if not line.endswith(b"\n") or not all(map(self._is_saved, saved.items())):
                        break
                    end, images = end + len(line), images + len(saved)
            journal.truncate(end)
        return images

    def _is_saved(self, image: tuple[str, int]) -> bool:
        name, checksum = image
        file = self._work / name if (self._work / name).exists() else self.path / name
        return _checksum(file) == checksum

    def _steps(self) -> Iterator[dict[str, Any]]:
        if self._request is None:
            with self._journal.open("rb") as journal:
                yield from map(json.loads, islice(journal, 1, None))

    def notes(self) -> Iterator[Note]:
        """The note of each step so far, in order."""
        return (step["note"] for step in self._steps())

    def add(self, note: Note, images: Mapping[str, bytes]) -> None:
        if self._request is not None:
            self._append(self._request)
            self._request = None
            (self.path / NOTICE).write_text(
                "This folder is unfinished, so it shows no images yet.\n"
                f"If `glyphforge {self._command}` has stopped, the same command continues it.\n",
                encoding="utf-8",
            )
        for name, content in images.items():
            (self._work / name).write_bytes(content)
        saved = {name: zlib.crc32(content) for name, content in images.items()}
        self._append({"note": note, "images": saved})

    def _append(self, line: Mapping[str, object]) -> None:
        with self._journal.open("ab") as journal:
            journal.write(json.dumps(line).encode() + b"\n")

    def finish(self, labels: Iterable[TextFile], last: Iterable[TextFile] = ()) -> None:
        """Show `labels`, then the images, then the files of `last`.

        A reader that comes too early then fails on a label without its image. The list of one
        that would pass over missing images belongs in `last`.
        """
        waiting = [self._write(*file) for file in labels]
        at_the_end = [self._write(*file) for file in last]
        for name in waiting:
            rename(self._waiting(name), self.path / name)
        for name in (name for step in self._steps() for name in step["images"]):
            if (self._work / name).exists():
                rename(self._work / name, self.path / name)
        for name in at_the_end:
            rename(self._waiting(name), self.path / name)
        (self.path / NOTICE).unlink(missing_ok=True)

    def _waiting(self, name: str) -> Path:
        return self._work / f"{name}.part"  # tesstrain finds *.gt.txt in hidden folders too

    def _write(self, name: str, lines: Iterable[str]) -> str:
        # An ASCII locale escapes the bytes of a file's name, which a line may hold.
        with self._waiting(name).open("wb") as file:
            file.writelines(line.encode(errors="surrogateescape") for line in lines)
        return name


@contextmanager
def output_folder(path: Path, command: str) -> Iterator[OutputFolder]:
    """Lock a new, empty or unfinished folder. Work that fails before its first step leaves none."""
    work, notice = path / _WORK, path / NOTICE
    if not work.exists() and not notice.exists():
        require_empty(path)
    new = [folder for folder in (work, path, *path.parents) if not folder.exists()]
    refusal = f"Another command is writing to {path}. Wait for it, or choose another --out."
    try:
        with locked(work / "lock", refusal):
            try:
                yield OutputFolder(path, command)
            finally:
                if not notice.exists():
                    shutil.rmtree(work, ignore_errors=True)
    except OSError as error:
        if error.filename and not Path(error.filename).is_relative_to(path):
            raise
        raise GlyphforgeError(
            f"Cannot write {path}: {error.strerror}. "
            "Once that is mended, the same command continues from what was saved."
        ) from error
    finally:
        # Windows keeps the lock's file, and so its folder, for as long as the lock is held.
        for folder in (work, *new):
            with suppress(OSError):
                folder.rmdir()
