"""`glyphforge complete`: train on the drawn glyphs, generate the missing ones, build and proof."""

import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
from attrs import frozen

from glyphforge.completion.choosing import asked_characters, characters_in, common_set_for, why_not
from glyphforge.completion.drawings import Drawings, is_scans, open_drawings
from glyphforge.completion.inking import Inked, Inker
from glyphforge.completion.learning import Lesson, choose_source, report_changes, trained_model
from glyphforge.completion.proofing import Proof, Verdict, proofread
from glyphforge.completion.rendering import drawn, frame_box, in_frame_of, outline_path, svg_path
from glyphforge.completion.sheet import proof_sheet
from glyphforge.console import by_reason, log
from glyphforge.errors import GlyphforgeError, some
from glyphforge.files import write_text
from glyphforge.fontbuild import BuildReport, Outline, build_font, check_output, is_ufo
from glyphforge.fontbuild.faults import COMPARED_SIZE
from glyphforge.fontbuild.names import check_family
from glyphforge.fontbuild.ufo_files import compile_ufo, open_ufo
from glyphforge.reading.fonts import Font
from glyphforge.reading.textfiles import read_text
from glyphforge.text import charsets
from glyphforge.training.folder import RunFolder


@frozen(kw_only=True)
class Completed:
    """What `complete` made."""

    font: Path
    proof_sheet: Path
    run: Path
    generated: list[Verdict]
    """The glyphs that were added, worst first."""
    rejected: list[str]
    missed: dict[str, str]
    """The reason for each character that could not be generated."""
    notes: list[str]


def complete(
    font_or_folder: str | Path,
    out: str | Path,
    *,
    charset: str | None = None,
    text_file: str | Path | None = None,
    source: str | Path | None = None,
    steps: int | None = None,
    reject: str | Path | None = None,
    family: str | None = None,
    face: int | None = None,
    instance: str | None = None,
    recipe: str | Path | None = None,
    settings: Mapping[str, object] | None = None,
    encoding: str | None = None,
    device: str = "auto",
    allow_import: Collection[str] = (),
) -> Completed:
    """Write `out` (.ttf, .otf, .woff2 or .ufo): the input plus the characters that it lacks.

    The input is a font, a UFO or a folder of labelled scans. The characters are those of
    `charset` or `text_file`, by default the common simplified or traditional ones, less those in
    the file `reject`. For `X.ttf`, the run is the folder `X.run` and the proof `X.proof.html`.
    A finished run is used as it is, whatever has changed in the input or the characters.
    """
    out = Path(out)
    check_output(font_or_folder, out)
    if family is None and is_scans(font_or_folder):
        family = out.stem
    if family is not None:
        check_family(family)
    wanted = asked_characters(charset, text_file, encoding)
    text = read_text(text_file, encoding) if text_file else None
    unwanted = set(characters_in(reject, encoding) if reject else ())
    folder, sheet = RunFolder(out.with_suffix(".run")), out.with_suffix(".proof.html")
    lesson = Lesson(
        recipe=recipe,
        steps=steps,
        settings=settings or {},
        device=device,
        allow_import=allow_import,
    )

    with tempfile.TemporaryDirectory() as scratch:
        drawings = open_drawings(
            font_or_folder,
            Path(scratch),
            face=face,
            instance=instance,
            encoding=encoding,
            texts=wanted,
        )
        wanted = wanted or charsets.charset(common_set_for(drawings.characters))
        source_font = choose_source(source, folder, wanted, drawings)
        to_make, rejected, missed = _sort_out(wanted, drawings, source_font, unwanted)
        if not to_make and not folder.checkpoint.exists():
            reasons = "".join(f" {some(each)}: {why}." for why, each in by_reason(missed).items())
            raise GlyphforgeError(
                "There is nothing to generate, so nothing was trained or written."
                + (reasons or " Ask for more characters with --charset or --text-file.")
            )
        model = trained_model(folder, drawings, source_font, lesson)
        with folder.locked():
            learned = Font(
                folder.drawn, instance=model.header["recipe"]["data"]["target"].get("instance")
            )
            report_changes(learned, drawings, folder)
            box = frame_box(in_frame_of(drawings.font, learned), drawings.square)
            inker = Inker(model, source_font, learned, box)
            missed |= inker.without_code(to_make)
            inked = inker.ink([character for character in to_make if character not in missed])
            report, shown = _build(drawings, inked, out, family, Path(scratch))
            missed |= dict.fromkeys(report.blank, "the model left it blank")
            sources = drawn(source_font, report.added, COMPARED_SIZE)
            proof = Proof([], [])
            if report.added:
                built = drawn(in_frame_of(Font(shown), learned), report.added, COMPARED_SIZE)
                layouts = np.stack([inked[character].layout for character in report.added])
                proof = proofread(report.added, sources, layouts, built)
            page = proof_sheet(
                name=out.name,
                font_file=shown,
                proof=proof,
                sources=dict(zip(report.added, sources, strict=True)),
                drawn=drawings.characters.union(report.kept),
                rejected=rejected,
                missed=missed,
                notes=report.notes,
                held_out=_held_out(folder, drawings, inker),
                box=box,
                text=text,
            )
            write_text(sheet, page)
    return Completed(
        font=out,
        proof_sheet=sheet,
        run=folder.path,
        generated=proof.verdicts,
        rejected=rejected,
        missed=missed,
        notes=report.notes + proof.notes,
    )


def _sort_out(
    wanted: Sequence[str], drawings: Drawings, source: Font, unwanted: Collection[str]
) -> tuple[list[str], list[str], dict[str, str]]:
    """Report coverage. Returns the characters to generate, the rejected and the impossible."""
    missing = [character for character in wanted if character not in drawings.characters]
    # Rejections outside this charset stay on the list, for the day that it is widened again.
    rejected = sorted(set(unwanted) - drawings.characters)
    kept = [character for character in missing if character not in unwanted]
    missed = {character: reason for character in kept if (reason := why_not(source, character))}
    to_make = [character for character in kept if character not in missed]
    log.info(
        "Of %s characters, %s are drawn, %s rejected and %s cannot be generated. "
        "Generating %s from %s.",
        *(
            f"{n:,}"
            for n in (
                len(wanted),
                len(wanted) - len(missing),
                len(missing) - len(kept),
                len(missed),
                len(to_make),
            )
        ),
        source,
    )
    return to_make, rejected, missed


def _build(
    drawings: Drawings, inked: Mapping[str, Inked], out: Path, family: str | None, scratch: Path
) -> tuple[BuildReport, Path]:
    """Write the font. Also returns the file to proof, since a browser cannot show a UFO."""
    log.info("Building %s.", out)
    outlines: dict[str, Outline] = {character: each.outline for character, each in inked.items()}
    report = build_font(
        drawings.base,
        outlines,
        out,
        face=drawings.face,
        instance=drawings.font.instance,
        family=family,
        drawn=drawings.traced,
    )
    if report.kept:
        report.notes.append(f"Your own edits in {out.name} were kept: {some(report.kept)}")
    if not is_ufo(out):
        return report, out
    compiled = scratch / "proof.otf"
    compile_ufo(open_ufo(out), cubic=True, features=False).save(compiled)
    return report, compiled


def _held_out(folder: RunFolder, drawings: Drawings, inker: Inker) -> dict[str, tuple[str, str]]:
    """The real and the generated outline of each glyph that training never saw."""
    held_out = read_text(folder.held_out).split()
    both = [c for c in held_out if c in drawings.characters and not inker.source.lacks(c)]
    return {
        character: (svg_path(drawings.font, character), outline_path(inked.outline))
        for character, inked in inker.ink(both).items()
    }
