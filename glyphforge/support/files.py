"""Writing files so that a crash or a full disk loses nothing."""

import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from glyphforge.support.errors import GlyphforgeError

TextFile = tuple[str, Iterable[str]]
"""A file's name within an output folder, and its text in pieces."""
_RENAME_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)  # in seconds


def rename(path: Path, to: Path) -> None:
    """Replace `to`. On Windows, a virus scanner or an indexer may hold either file for a moment."""
    for pause in _RENAME_PAUSES:
        with suppress(PermissionError):
            path.replace(to)
            return
        time.sleep(pause)
    path.replace(to)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, which takes the place of `path` once it is whole and on disk.

    It may become a file or a folder.
    """
    path = path.resolve() if path.is_symlink() else path
    drafts = path.with_name(f".{path.name}.partial")
    temporary = drafts / path.name
    try:
        _remove(drafts)  # a killed command's
        drafts.mkdir(parents=True)
        yield temporary
        if temporary.is_file():
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
        if path.is_dir() and temporary.is_dir():
            _swap_folder(temporary, path)
        else:
            rename(temporary, path)
    except OSError as error:
        raise GlyphforgeError(
            f"Cannot write {path}: {error.strerror or error}. What was saved before is intact. "
            "Check that there is room, that you may write there and that no program has it open."
        ) from error
    finally:
        _remove(drafts)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _swap_folder(draft: Path, out: Path) -> None:
    """No system replaces a folder in one step. A crash in between leaves the old one in sight."""
    aside = Path(tempfile.mkdtemp(prefix=f"{out.name}.previous-", dir=out.parent))
    try:
        rename(out, aside / out.name)
        rename(draft, out)
    finally:
        if not out.exists():
            rename(aside / out.name, out)
        shutil.rmtree(aside, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def locked(lock_file: Path, refusal: str) -> Iterator[None]:
    """Hold a lock, or raise `refusal`. The operating system frees it when its holder dies."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise GlyphforgeError(refusal) from None
    try:
        yield
    finally:
        lock.release()


def is_vacant(folder: Path, but_for: Collection[str] = ()) -> bool:
    """Whether it is new or empty. Hidden files, such as a file manager's, do not count."""
    others = (file for file in folder.glob("[!.]*") if file.name not in but_for)
    return not folder.exists() or (folder.is_dir() and not any(others))


def require_empty(folder: Path) -> None:
    """Refuse to mix new output with what is there."""
    if not is_vacant(folder):
        raise GlyphforgeError(f"{folder} is not an empty folder. Choose a new or empty --out.")
