"""The input, the existing output and the run, opened and checked to be of one font."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import ufoLib2
from attrs import define

from glyphforge.apps.fonts.completion.drawings import Drawings, is_scans, open_drawings
from glyphforge.apps.fonts.completion.learning import FontRun
from glyphforge.apps.fonts.completion.ledger import Ledger
from glyphforge.apps.fonts.completion.likeness import is_same_font, likeness
from glyphforge.apps.fonts.files.masters import Master, has_masters, is_editable
from glyphforge.apps.fonts.files.memory import Decisions
from glyphforge.apps.fonts.files.output import check_output, earlier_output
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.apps.fonts.files.ufo_preview import preview_font
from glyphforge.reading.fonts.font import Font
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError

_COMPARED = 100


@define(kw_only=True)
class Project:
    out: Path
    drawings: Drawings
    earlier: Survey | None
    run: FontRun
    ledger: Ledger
    scratch: Path


def open_project(
    path: str | Path,
    out: Path,
    run: FontRun,
    scratch: Path,
    *,
    face: int | None,
    instance: str | None,
    master: str | None,
    encoding: str | None,
    asked: Sequence[str],
) -> Project:
    ledger = Ledger.of(run.folder.path)
    earlier = earlier_output(out, ledger.recall_output)
    of_output = earlier.memory.decisions if earlier and earlier.memory else None
    last = ledger.decisions or of_output or Decisions()
    if has_masters(path):
        master = last.master if master is None else master
    elif not (is_scans(path) or is_editable(path)):
        face, instance = _same_face(Font(path), face, instance, last, run)
    drawings = open_drawings(
        path,
        scratch,
        face=face,
        instance=instance,
        master=master,
        encoding=encoding,
        texts=asked,
        recall=ledger.recall_input,
        learned=run.learned,
    )
    project = Project(
        out=out, drawings=drawings, earlier=earlier, run=run, ledger=ledger, scratch=scratch
    )
    if drawings.base and drawings.base.master:
        _check_master(drawings.base.master, last, out)
    _require_one_font(path, project)
    return project


def _check_master(master: Master, last: Decisions, out: Path) -> None:
    check_output(master.file, out)
    if last.master != master.name and last.master in master.names:
        raise GlyphforgeError(
            f"{out} is built from the master {last.master}. Choose another --out for {master.name}."
        )
    if len(master.names) > 1:
        log.info(
            "A family's masters are completed one at a time, and the generated glyphs will not "
            "interpolate. For another master, give --master and another --out."
        )


def _same_face(
    font: Font, face: int | None, instance: str | None, last: Decisions, run: FontRun
) -> tuple[int | None, str | None]:
    """The face and instance that were chosen at first, unless the user names others."""
    learned, faces = run.learned, range(len(font.face_names))
    if len(faces) > 1 and last.face in faces:
        if face not in (None, last.face) and learned:
            raise GlyphforgeError(
                f"{run.folder.path} was trained on face {last.face} of {font.path}. "
                f"Choose another --out for face {face}."
            )
        face = last.face if face is None else face
    elif len(faces) > 1 and face is None and learned:
        face = max(faces, key=lambda f: likeness(Font(font.path, f), learned, learned.letters))
    before = last.instance or (learned and learned.instance)
    return face, instance or (before if before in font.instance_names else None)


def _require_one_font(path: str | Path, project: Project) -> None:
    """A font may drift far from what its run learned, so long as each build is like the last."""
    drawings, earlier, run = project.drawings, project.earlier, project.run
    unlike: list[Path] = []
    is_like = partial(is_same_font, drawings.font, from_paper=drawings.base is None)
    if run.learned and not is_like(run.learned, drawings.characters):
        unlike.append(run.folder.path)
    if earlier:
        shared = sorted(drawings.characters & earlier.characters - earlier.generated.keys())
        if isinstance(built := earlier.font, ufoLib2.Font):
            square = sorted(set(shared).intersection(drawings.square)) or shared
            shared = square[:: len(square) // _COMPARED + 1]
            built = Font(preview_font(built, project.scratch / "earlier.otf", shared))
        if not is_like(built, shared):
            unlike.append(project.out)
    recorded = project.ledger.fonts.get(project.out.suffix.lower())
    belong_together = run.learned and earlier and earlier.memory == recorded
    if len(unlike) > bool(belong_together):
        raise GlyphforgeError(
            f"{' and '.join(map(str, unlike))} came from another font than {path}: their drawn "
            "glyphs differ. Choose another --out, or move what is there."
        )
