"""Writing files so that a crash or a full disk loses nothing."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from glyphforge.support.errors import GlyphforgeError

TextFile = tuple[str, Iterable[str]]
"""A file's name within an output folder, and its text in pieces."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, which takes the place of `path` once it is whole and on disk."""
    temporary = path.with_name(f".{path.name}.partial")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise GlyphforgeError(
            f"Cannot write {path}: {error.strerror}. What was saved before is intact."
        ) from error
    finally:
        temporary.unlink(missing_ok=True)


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
