"""`glyphforge segment`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import glyphforge
from glyphforge.cli.options import (
    Encoding,
    saying_where_it_stopped,
)
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError


def segment(
    folder: Annotated[Path, Argument(help="Scanned lines or words, with transcripts.")],
    out: Annotated[Path, Option(help="A new or empty folder, or an unfinished one to continue.")],
    language: Annotated[str, Option(help="ur folds Arabic letters to Urdu ones.")] = "",
    encoding: Encoding = None,
    reader_steps: Annotated[
        int, Option(help="The training steps of the reader that aligns the lines.")
    ] = 1500,
) -> None:
    """Cut scanned lines of a joining script into a labelled folder of ligatures."""
    with saying_where_it_stopped():
        result = glyphforge.segment(
            folder, out, language=language, encoding=encoding, reader_steps=reader_steps
        )
    log.info(
        "Cut %d of %d images into %d ligatures. The transcripts have %d.",
        result.lines_cut,
        result.lines,
        result.ligatures,
        result.transcribed_ligatures,
    )
    where = f"{out / 'set-aside.tsv'} gives the reason for each"
    if not result.lines_cut:
        raise GlyphforgeError(f"No image could be cut. {where}.")
    if result.set_aside:
        log.warning(
            "%d were set aside, as they would need a guess. %s.", len(result.set_aside), where
        )
