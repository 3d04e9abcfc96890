"""Commands that make something."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import glyphforge
from glyphforge.cli.options import (
    AllowImport,
    Device,
    Encoding,
    RecipeName,
    Source,
    Target,
    fail_if_missed,
    saying_where_it_stopped,
    typed_text,
)
from glyphforge.console import log
from glyphforge.errors import GlyphforgeError, counted


def run(
    recipe: RecipeName,
    source: Source = None,
    target: Target = None,
    out: Annotated[Path | None, Option(help="The run's folder; runs/<recipe> by default.")] = None,
    steps: Annotated[int | None, Option(help="Train to this step.")] = None,
    seed: Annotated[int | None, Option(help="The seed of weights and batches.")] = None,
    device: Device = "auto",
    encoding: Encoding = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Override a setting: losses.cycle.weight=5."),
    ] = None,
    tensorboard: Annotated[bool, Option("--tensorboard", help="Log to TensorBoard too.")] = False,
) -> None:
    """Train a recipe. The same command continues an unfinished run."""
    from glyphforge.recipe.loading import parse_setting

    with saying_where_it_stopped():
        glyphforge.run(
            recipe,
            source=source,
            target=target,
            out=out,
            steps=steps,
            seed=seed,
            device=device,
            encoding=encoding,
            tensorboard=tensorboard,
            settings=dict(parse_setting(typed_text(each)) for each in settings or ()),
        )


def generate(
    run: Annotated[Path, Argument(help="A run's folder or model file.")],
    out: Annotated[Path, Option(help="A new or empty folder, or an unfinished one to continue.")],
    text: Annotated[str | None, Option(help="The text to draw.")] = None,
    text_file: Annotated[Path | None, Option(help="A file of text to draw.")] = None,
    charset: Annotated[str | None, Option(help="gb2312-1, gb2312, big5-1, urdu-317...")] = None,
    images: Annotated[Path | None, Option(help="Source images to restyle.")] = None,
    count: Annotated[int, Option(help="Images for each character, word or line.")] = 1,
    seed: Annotated[int, Option(help="The same seed gives the same files.")] = 0,
    format: Annotated[
        str, Option(help="The layout of the labels: imagefolder, gt-txt, paddleocr or a plugin's.")
    ] = "imagefolder",
    lines: Annotated[bool, Option("--lines", help="Draw whole lines, not words.")] = False,
    style: Annotated[str | None, Option(help="A writer; by default, any for each image.")] = None,
    encoding: Encoding = None,
    source: Source = None,
    device: Device = "auto",
    allow_import: AllowImport = None,
) -> None:
    """Write labelled PNG images of some text."""
    with saying_where_it_stopped():
        result = glyphforge.generate(
            run,
            out,
            text=text and typed_text(text),
            text_file=text_file,
            charset=charset,
            images=images,
            count=count,
            seed=seed,
            format=format,
            lines=lines,
            style=style and typed_text(style),
            encoding=encoding,
            source=source,
            device=device,
            allow_import=allow_import or (),
        )
    log.info("Wrote %s to %s.", counted(result.written, "image"), result.folder)
    fail_if_missed("Could not generate", result.missed)


def segment(
    folder: Annotated[Path, Argument(help="Scanned lines or words, with transcripts.")],
    out: Annotated[Path, Option(help="A new or empty folder, or an unfinished one to continue.")],
    language: Annotated[str, Option(help="ur folds Arabic letters to Urdu ones.")] = "",
    encoding: Encoding = None,
) -> None:
    """Cut scanned Urdu or Arabic lines into a labelled folder of ligatures."""
    with saying_where_it_stopped():
        result = glyphforge.segment(folder, out, language=language, encoding=encoding)
    log.info(
        "Cut %d of %d images into %d ligatures.", result.lines_cut, result.lines, result.ligatures
    )
    where = f"{out / 'set-aside.tsv'} gives the reason for each"
    if not result.lines_cut:
        raise GlyphforgeError(f"No image could be cut. {where}.")
    if result.set_aside:
        log.warning(
            "%d were set aside, as they would need a guess. %s.", len(result.set_aside), where
        )
