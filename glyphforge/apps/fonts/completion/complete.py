"""`glyphforge complete`: train on the drawn glyphs, generate the missing ones, build and proof."""

import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from attrs import Factory, frozen

from glyphforge.apps.fonts.completion.approving import read_marks
from glyphforge.apps.fonts.completion.building import FontBuild
from glyphforge.apps.fonts.completion.choosing import asked_characters
from glyphforge.apps.fonts.completion.extending import Request
from glyphforge.apps.fonts.completion.learning import FontRun, TrainOptions
from glyphforge.apps.fonts.completion.ledger import claimed
from glyphforge.apps.fonts.completion.project import open_project
from glyphforge.apps.fonts.completion.quiet import quiet_libraries
from glyphforge.apps.fonts.files.names import check_family
from glyphforge.apps.fonts.files.output import check_output
from glyphforge.apps.fonts.parts.composer import Origin
from glyphforge.apps.fonts.proof.command import NextCommand
from glyphforge.apps.fonts.proof.ranking import Verdict
from glyphforge.apps.fonts.proof.sheet import write_proof_sheet
from glyphforge.model.run_folder import RunFolder
from glyphforge.support.public_functions import public_function
from glyphforge.support.textfiles import read_text


@frozen(kw_only=True)
class Completed:
    """What `complete` made."""

    font: Path
    """The completed font."""
    proof_sheet: Path
    """The HTML page that shows the generated glyphs."""
    run: Path
    """The folder of the run that trained the model."""
    generated: list[Verdict]
    """The font's generated glyphs, worst first, and the approved ones last."""
    approved: list[str] = Factory(list)
    """The generated glyphs that the designer approved, which no later build changes."""
    rejected: list[str]
    """The characters that are left out, since they were rejected or deleted."""
    missed: dict[str, str]
    """The reason for each character that could not be generated."""
    notes: list[str]
    """Warnings about the result, in sentences."""
    changes: list[str] = Factory(list)
    """What differs from the font that was there before, in sentences."""
    origins: dict[str, Origin] = Factory(dict)
    """For each glyph that was built from parts: which, and what the stroke check found."""


@public_function
@quiet_libraries()
def complete(
    font_or_folder: str | Path,
    out: str | Path,
    *,
    charset: str | None = None,
    text: str | None = None,
    text_file: str | Path | None = None,
    source: str | Path | None = None,
    parts: bool | None = None,
    steps: int | None = None,
    review: str | Path | None = None,
    reject: str | Path | None = None,
    family: str | None = None,
    face: int | None = None,
    instance: str | None = None,
    master: str | None = None,
    recipe: str | Path | None = None,
    settings: Mapping[str, object] | None = None,
    encoding: str | None = None,
    device: str = "auto",
    allow_import: Collection[str] = (),
) -> Completed:
    """Write `out` (.ttf, .otf, .woff2 or .ufo): the input plus the characters that it lacks.

    The input is a font, a UFO, a `master` of a Glyphs file or designspace, or a folder of labelled
    scans. The characters are those of `charset`, `text` or `text_file`, by default the common
    simplified or traditional ones, less the rejected ones. A charset brings punctuation with it.

    `review` is the file that a proof sheet saves, and `reject` a plain list of
    characters. For `X.ttf`, the run is the folder `X.run` and the proof `X.proof.html`.
    A later call keeps the characters, rejections, approvals, name and hand edits of the earlier
    ones, and changes only what it is given.

    New glyphs are built from the parts of the drawn ones, unless `parts` is False or was last
    time. Giving `parts` also makes the glyphs that were generated earlier again, in that way.
    """
    out = Path(out)
    check_output(font_or_folder, out)
    if family is not None:
        check_family(family)
    asked = asked_characters(charset, text_file, encoding, text)
    text = read_text(text_file, encoding) if text_file else text
    marks = read_marks(review, reject, encoding)
    command = NextCommand.of(Path(font_or_folder), out, encoding, allow_import)
    folder = RunFolder(out.with_suffix(".run"))
    train_options = TrainOptions(
        recipe=recipe,
        steps=steps,
        settings=settings or {},
        device=device,
        allow_import=allow_import,
    )
    folder.require_ours()
    with claimed(folder.path, out), tempfile.TemporaryDirectory() as scratch:
        project = open_project(
            font_or_folder,
            out,
            FontRun(folder, train_options),
            Path(scratch),
            face=face,
            instance=instance,
            master=master,
            encoding=encoding,
            asked=asked,
        )
        build = FontBuild(project, Request(asked, charset), source, marks, family, parts)
        build.train_if_due()
        with folder.locked():
            built = build.write(command, text)
            sheet = write_proof_sheet(out, built)
    return Completed(
        font=out,
        proof_sheet=sheet,
        run=folder.path,
        generated=built.verdicts,
        approved=sorted(built.approved),
        rejected=built.rejected,
        missed=built.missed,
        notes=built.notes,
        changes=built.changes,
        origins=dict(built.origins),
    )
