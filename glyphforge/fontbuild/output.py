"""Writing the output so that nothing of the designer's is lost, even in a crash."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fontTools.ttLib import TTFont
from fontTools.ufoLib import UFOReader

from glyphforge.errors import GlyphforgeError
from glyphforge.fontbuild.provenance import is_built_here
from glyphforge.fontbuild.ufo_merge import INPUT_KEY
from glyphforge.reading.fonts import font_file

FORMATS = (".ttf", ".otf", ".woff2", ".ufo")


def check_output(base: str | Path | None, out: Path) -> None:
    """Refuse an output that `build_font` would refuse. Quick, so call it before training."""
    if out.suffix.lower() not in FORMATS:
        raise GlyphforgeError(f"Cannot write {out}: end its name in one of {', '.join(FORMATS)}.")
    if base is not None and (source := font_file(base)).exists():
        places = (out.resolve(), *out.resolve().parents)
        if any(place.exists() and place.samefile(source) for place in places):
            raise GlyphforgeError(
                f"Writing {out} would change the input, {base}. Choose a name apart from it."
            )
        if out.resolve() in source.resolve().parents:
            raise GlyphforgeError(f"The input lies inside {out}. Choose another output name.")
    if holds_something(out) and not _is_earlier_output(out):
        raise GlyphforgeError(
            f"{out} exists and glyphforge did not build it. Move it or choose another name."
        )


def holds_something(path: Path) -> bool:
    """Whether `path` is a file or folder that is not empty."""
    return any(path.iterdir()) if path.is_dir() else path.exists() and path.stat().st_size > 0


def _is_earlier_output(out: Path) -> bool:
    try:
        if out.suffix.lower() == ".ufo":
            with UFOReader(out) as reader:
                return out.is_dir() and INPUT_KEY in reader.readLib()
        with out.open("rb") as file:
            return is_built_here(TTFont(file, lazy=True))
    except Exception:  # Whatever cannot be read is not ours to replace.
        return False


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `out` if the block succeeds."""
    out = out.resolve()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".glyphforge-", dir=out.parent) as folder:
            draft = Path(folder, out.name)
            yield draft
            if draft.is_file():
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
            if out.is_dir():
                _swap_folder(draft, out)
            else:
                draft.replace(out)
    except OSError as error:
        raise GlyphforgeError(
            f"Cannot write {out}: {error.strerror or error}. Check that there is room, that you "
            "may write there and that no program has it open."
        ) from error


def _swap_folder(draft: Path, out: Path) -> None:
    """No system replaces a folder in one step. A crash in between leaves the old one in sight."""
    aside = Path(tempfile.mkdtemp(prefix=f"{out.name}.previous-", dir=out.parent))
    try:
        out.rename(aside / out.name)
        draft.rename(out)
    finally:
        if not out.exists():
            (aside / out.name).rename(out)
        shutil.rmtree(aside, ignore_errors=True)
