"""Keep framed scans and other slow results on disk, so that each is made once."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import PIL
import scipy
from platformdirs import user_cache_path

from glyphforge.core.images import Images
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.files import replacing

MAX_CACHE_BYTES = 10 * 10**9


def digest(parts: Iterable[object]) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(ascii(part).encode())
    return hashed.hexdigest()


def code_version(*folders: Path) -> str:
    """Changes with the code that reads and frames images, here and in `folders`."""
    package = Path(__file__).parents[1]
    files = [package / "core" / "frames.py"]
    for folder in (package / "reading", package / "text", *folders):
        files += sorted(folder.rglob("*.py") if package in folder.parents else folder.glob("*.py"))
    return digest(
        [np.__version__, PIL.__version__, scipy.__version__, *map(Path.read_bytes, files)]
    )


def file_version(file: Path) -> tuple[int, ...]:
    """Changes with the file's content, also where a copy keeps the modification time."""
    try:
        status = file.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def cached(name: str, version: str, decode: Callable[[], Images]) -> Images:
    """What `decode` gave for this name and version, or gives now. A name keeps one version."""
    root = os.environ.get("GLYPHFORGE_CACHE") or user_cache_path("glyphforge", appauthor=False)
    file = Path(root, "framed", f"{digest([name])}.npz")
    if images := _read(file, version):
        return images
    images = decode()
    with suppress(OSError, GlyphforgeError):  # without a cache, the next run is only slower
        _write(file, version, images)
    return images


def cached_bytes(name: str, version: str, make: Callable[[], bytes]) -> bytes:
    """The same for any bytes, which go in as one wide image."""
    stored = cached(name, version, lambda: Images([np.frombuffer(make(), np.uint8)[None]]))
    return stored.inks[0].tobytes()


def _read(file: Path, version: str) -> Images | None:
    # A damaged archive fails its checksum, or with any of many other errors.
    with suppress(Exception), file.open("rb") as stream, np.load(stream) as archive:
        if archive["version"] == version:
            texts, styles, skipped = json.loads(archive["labels"].tobytes())
            pixels, shapes = archive["pixels"], archive["shapes"]
            flat = np.split(pixels, shapes.prod(axis=1).cumsum()[:-1])
            inks = [ink.reshape(shape) for ink, shape in zip(flat, shapes, strict=True)]
            with suppress(OSError):
                file.touch()  # the least recently used go first
            return Images(inks, texts, styles, skipped)
    return None


def _write(file: Path, version: str, images: Images) -> None:
    needed = sum(ink.size for ink in images.inks)
    if not 0 < needed <= MAX_CACHE_BYTES:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    for other in sorted(file.parent.glob("*.npz"), key=lambda each: -each.stat().st_mtime_ns):
        needed += other.stat().st_size
        if needed > MAX_CACHE_BYTES:
            other.unlink()
    labels = json.dumps([images.texts, images.styles, images.skipped]).encode()
    with replacing(file) as temporary, temporary.open("wb") as stream:
        np.savez(
            stream,
            version=version,
            labels=np.frombuffer(labels, np.uint8),
            shapes=np.array([ink.shape for ink in images.inks]),
            pixels=np.concatenate(images.inks, axis=None),
        )
