"""`glyphforge template`."""

from pathlib import Path
from typing import Annotated

from attrs import asdict
from typer import Option

import glyphforge
from glyphforge.cli.options import Encoding, Json, print_json, typed_text
from glyphforge.support.console import log
from glyphforge.support.errors import counted


def template(
    out: Annotated[Path, Option(help="The new PDF file.")],
    count: Annotated[
        int | None, Option(help="How many hanzi to ask for, from 1. The default is 400.")
    ] = None,
    text_file: Annotated[
        Path | None, Option(help="Ask for each character of this text instead.")
    ] = None,
    charset: Annotated[
        str | None,
        Option(help="The set to pick hanzi from: gb2312-1 (the default), gb2312 or big5-1."),
    ] = None,
    encoding: Encoding = None,
    as_json: Json = False,
    text: Annotated[str | None, Option(help="Ask for each of these characters instead.")] = None,
) -> None:
    """Make sheets to print and fill in by hand. `complete` turns photos of them into a font."""
    cells = glyphforge.template(
        out,
        count=count,
        text_file=text_file,
        charset=charset,
        encoding=encoding,
        text=text and typed_text(text),
    )
    log.info(
        "Wrote %s: %s on %s. Print it on one side of the paper, fill it in and photograph each "
        "page. Then run: glyphforge complete PHOTOS --out MyHand.ttf",
        *(out, counted(len(cells), "character"), counted(cells[-1].page, "page")),
    )
    if as_json:
        print_json([asdict(cell) for cell in cells])
