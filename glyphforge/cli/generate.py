"""`glyphforge generate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import glyphforge
from glyphforge.cli.options import (
    AllowImport,
    Device,
    Encoding,
    Source,
    fail_if_missed,
    saying_where_it_stopped,
    typed_text,
)
from glyphforge.support.console import log
from glyphforge.support.errors import counted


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
