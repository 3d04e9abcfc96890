"""Writing the output so that nothing of the designer's is lost, even in a crash."""

from collections.abc import Callable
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
