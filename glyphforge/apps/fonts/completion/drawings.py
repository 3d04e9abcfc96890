"""What the designer has drawn: a font, a UFO or a folder of scans, all read as a font."""

import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from attrs import frozen
from fontTools.ttLib import TTFont

from glyphforge.apps.fonts.completion.choosing import is_full_width
from glyphforge.apps.fonts.files.build import build_font
from glyphforge.apps.fonts.files.drawn import drawn_font
from glyphforge.apps.fonts.files.masters import check_master, check_no_face, is_editable
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.apps.fonts.scanned.outlines import FAMILY, outlines_from_paper
from glyphforge.apps.fonts.scanned.reading import read_paper
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.reading.fonts.font import Font
from glyphforge.reading.scans.image_files import is_image
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError, some

TRACED_SIZE = 256


@frozen(kw_only=True)
class Drawings:
    """The input. `font` maps only its drawn characters, whatever form they came in."""

    font: Font
    characters: frozenset[str]
    base: Survey | None
    """What the output is built on. Scans have no base, and `traced` takes its place."""
    generated: frozenset[str] = frozenset()
    """The characters of `base` that were left out of `font` as generated."""
    traced: Mapping[str, Outline] | None = None

    def read_again(self) -> "Drawings":
        """After `base` was given another memory."""
        assert self.base
        return _drawings_of(self.base, Path(self.font.path))

    @property
    def square(self) -> list[str]:
        """The drawn hanzi or syllables, which are what a model can learn from."""
        return [c for c in self.font.letters if is_full_width(c)]


def is_scans(path: str | Path) -> bool:
    """Whether it is a folder of pictures, or one file of them."""
    if Path(path).is_file():
        return is_image(Path(path).name)
    return Path(path).is_dir() and not is_editable(path)


def _characters(data: bytes) -> frozenset[str]:
    return frozenset(map(chr, TTFont(io.BytesIO(data), lazy=True).getBestCmap() or ()))


def _survey(
    path: str | Path,
    face: int | None,
    instance: str | None,
    master: str | None,
    texts: Sequence[str],
) -> Survey:
    """Check the choice of face, instance and master, and say which they are and what is blank."""
    if is_editable(path):
        survey = Survey(path, face, instance, master)
        if survey.master and len(names := survey.master.names) > 1:
            log.info("Input: the master %s, out of %s.", survey.master.name, ", ".join(names))
        return survey
    font = Font(path, face, instance, texts)
    log.info("Input: %s.", font)
    if blank := [c for c in font.letters if font.lacks(c) and c in texts]:
        log.info(
            "These glyphs are empty or placeholders, so they count as missing: %s", some(blank)
        )
    return Survey(path, font.face, instance)


def drawn_characters(
    path: str | Path,
    *,
    face: int | None,
    master: str | None,
    encoding: str | None,
    texts: Sequence[str],
) -> frozenset[str]:
    """The characters of `open_drawings`, without the wait for tracing."""
    check_master(path, master)
    if is_scans(path):
        return read_paper(Path(path), encoding).characters
    survey = _survey(path, face, None, master, texts)
    return survey.characters.difference(survey.generated)


def open_drawings(
    path: str | Path,
    scratch: Path,
    *,
    face: int | None = None,
    instance: str | None = None,
    master: str | None = None,
    encoding: str | None = None,
    texts: Sequence[str] = (),
    recall: Callable[[Survey], None] | None = None,
    learned: Font | None = None,
) -> Drawings:
    """Read the input, keeping its font in the folder `scratch`. `texts` choose a regional face.

    `recall` may give the font a memory, where an editor has dropped its own.
    Scans keep the size that they have in `learned`.
    """
    check_master(path, master)
    file = scratch / "drawn.otf"
    if not is_scans(path):
        survey = _survey(path, face, instance, master, texts)
        if recall:
            recall(survey)
        return _drawings_of(survey, file)
    check_no_face(path, face, instance)
    traced = outlines_from_paper(Path(path), encoding, learned)
    build_font(None, {}, file, family=FAMILY, drawn=traced)
    characters = _characters(file.read_bytes())
    return Drawings(font=Font(file), characters=characters, base=None, traced=traced)


def _drawings_of(survey: Survey, file: Path) -> Drawings:
    file.write_bytes(data := drawn_font(survey))
    if not (characters := _characters(data)):
        raise GlyphforgeError(f"{survey.path} has no drawn glyphs: all are empty or generated.")
    return Drawings(
        font=Font(file, instance=survey.font.instance if isinstance(survey.font, Font) else None),
        characters=characters,
        base=survey,
        generated=frozenset(survey.generated),
    )
