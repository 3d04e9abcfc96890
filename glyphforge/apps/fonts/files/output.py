"""Writing the output so that nothing of the designer's is lost, even in a crash."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.reading.fonts.font import font_file
from glyphforge.support.errors import GlyphforgeError

FORMATS = (".ttf", ".otf", ".woff2", ".ufo")


def check_output(base: str | Path | None, out: Path) -> None:
    """Refuse a name that is no format, or that would write over the input."""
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


def holds_something(path: Path) -> bool:
    """Whether `path` is a file or folder that is not empty."""
    return any(path.iterdir()) if path.is_dir() else path.exists() and path.stat().st_size > 0


def earlier_output(out: Path, recall: Callable[[Survey], None] | None = None) -> Survey | None:
    """The font that an earlier build left at `out`. Anything else there is refused.

    `recall` may give the font a memory, where an editor has dropped its own.
    """
    if not holds_something(out):
        return None
    try:
        survey = Survey(out)
    except GlyphforgeError as error:
        raise GlyphforgeError(
            f"{out} exists, and is damaged or glyphforge did not build it. "
            "Move it or choose another name."
        ) from error
    if recall:
        recall(survey)
    if survey.memory is None or out.is_dir() != (out.suffix.lower() == ".ufo"):
        raise GlyphforgeError(
            f"{out} exists and glyphforge did not build it. Move it or choose another name."
        )
    return survey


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
