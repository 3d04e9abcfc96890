"""Writing files so that a crash or a full disk loses nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from glyphforge.errors import GlyphforgeError

PARTIAL = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, which takes the place of `path` once it is whole and on disk."""
    temporary = path.with_name(f".{path.name}{PARTIAL}")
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


def require_empty(folder: Path) -> None:
    """Refuse to mix new output with what is there. A file manager's hidden files do not count."""
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise GlyphforgeError(f"{folder} is not an empty folder. Choose a new or empty --out.")
