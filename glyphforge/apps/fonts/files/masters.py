"""One master of a Glyphs file or a designspace, read as a UFO."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import ufoLib2
from attrs import frozen
from fontTools.designspaceLib import DesignSpaceDocument

from glyphforge.apps.fonts.files.ufo_features import with_includes
from glyphforge.apps.fonts.files.ufo_files import SKIPPED_KEY, is_ufo, open_ufo, prepared
from glyphforge.support.errors import GlyphforgeError

_DESIGNSPACE = ".designspace"
_SUFFIXES = (".glyphs", ".glyphspackage", _DESIGNSPACE)


@frozen(kw_only=True)
class Master:
    name: str
    names: list[str]
    """Of all the family's masters."""
    ufo: ufoLib2.Font
    file: Path
    """The file or folder that holds its glyphs."""


def has_masters(path: str | Path) -> bool:
    """Whether a path names a Glyphs file, a Glyphs package or a designspace."""
    return Path(path).suffix.lower() in _SUFFIXES


def is_editable(path: str | Path) -> bool:
    """Whether a path names a font as a font editor saves it."""
    return has_masters(path) or is_ufo(path)


def check_master(path: str | Path, master: str | None) -> None:
    if master is not None and not has_masters(path):
        raise GlyphforgeError(
            f"--master chooses within a Glyphs file or a designspace, and {path} is neither."
        )


def check_no_face(path: str | Path, face: int | None, instance: str | None) -> None:
    if (face, instance) != (None, None):
        hint = " Choose a master with --master." if has_masters(path) else ""
        raise GlyphforgeError(
            f"--face and --instance choose within a font file, and {path} is none.{hint}"
        )


def open_master(path: Path, name: str | None) -> Master:
    """The master of this name, or else the family's default."""
    read = _of_designspace if path.suffix.lower() == _DESIGNSPACE else _of_glyphs_file
    try:
        with _quiet_library():
            return read(path, name)
    except GlyphforgeError:
        raise
    except Exception as error:  # both libraries raise many types on damaged files
        cause = error.strerror if isinstance(error, OSError) else str(error)[:200]
        raise GlyphforgeError(
            f"Cannot read {path} ({cause}). Check the path, or save it again from a font editor."
        ) from error


@contextmanager
def _quiet_library() -> Iterator[None]:
    """glyphsLib remarks on much that has no bearing on one master."""
    logger = logging.getLogger("glyphsLib")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _distinct(names: Sequence[str]) -> list[str]:
    """Masters that share a name get their number after it."""
    uses = Counter(names)
    return [f"{name} {at}" if uses[name] > 1 else name for at, name in enumerate(names, 1)]


def _chosen(path: Path, wanted: str, spellings: Sequence[Sequence[str | None]]) -> int:
    """Each list of `spellings` names every master in one way. The first is the one to show."""
    for fold in (str, str.casefold):
        for names in spellings:
            found = [at for at, name in enumerate(names) if name and fold(name) == fold(wanted)]
            if len(found) == 1:
                return found[0]
    raise GlyphforgeError(
        f"{path} has no master {wanted!r}. Name one of these with --master: "
        f"{', '.join(map(str, spellings[0]))}."
    )


def _of_glyphs_file(path: Path, name: str | None) -> Master:
    # Importing glyphsLib takes a while, and most fonts do not need it.
    import glyphsLib
    from glyphsLib.builder.axes import get_regular_master

    font = glyphsLib.load(path)
    ids, names = [each.id for each in font.masters], _distinct([m.name for m in font.masters])
    if not names:
        raise ValueError("it has no master")
    at = ids.index(get_regular_master(font).id) if name is None else _chosen(path, name, [names])
    ufo = glyphsLib.to_ufos(font, ufo_module=ufoLib2, store_editor_state=False)[at]
    ufo.features.text = with_includes(ufo.features.text, path)
    for glyph in ufo:
        # As a saved UFO has it. Otherwise the glyph would count as edited in the output.
        lines = filter(None, map(str.strip, (glyph.note or "").split("\n")))
        glyph.note = "\n".join(lines) or None
    return Master(name=names[at], names=names, ufo=prepared(ufo), file=path)


def _of_designspace(path: Path, name: str | None) -> Master:
    space = DesignSpaceDocument.fromfile(path)
    # A source that is a layer holds only corrections to a few glyphs.
    sources = [source for source in space.sources if not source.layerName]
    if not sources:
        raise ValueError("it has no master")
    files = [Path(source.path) for source in sources]
    names = _distinct([s.styleName or file.stem for s, file in zip(sources, files, strict=True)])
    default = sources.index(found) if (found := space.findDefault()) in sources else 0
    spellings = [names, [s.name for s in sources], [f.stem for f in files], [f.name for f in files]]
    at = default if name is None else _chosen(path, name, spellings)
    ufo = open_ufo(files[at])
    if at != default and not ufo.features.text.strip():
        with ufoLib2.Font.open(files[default]) as first:
            ufo.features.text = with_includes(first.features.text, files[default])
    if skipped := space.lib.get(SKIPPED_KEY):
        ufo.lib[SKIPPED_KEY] = list(skipped)
    return Master(name=names[at], names=names, ufo=ufo, file=files[at])
