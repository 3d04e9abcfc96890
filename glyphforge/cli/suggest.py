"""`glyphforge suggest`."""

from typing import Annotated

from attrs import asdict
from typer import Option

import glyphforge
from glyphforge.cli.options import (
    Charset,
    Drawings,
    Encoding,
    Face,
    Json,
    TextFile,
    print_json,
)
from glyphforge.support.console import log


def suggest(
    font_or_folder: Drawings,
    count: Annotated[int, Option(help="How many characters to list.")] = 50,
    charset: Charset = None,
    text_file: TextFile = None,
    face: Face = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """List the characters to draw next: those that add the most strokes and stroke sequences."""
    suggestions = glyphforge.suggest(
        font_or_folder, count, charset=charset, text_file=text_file, face=face, encoding=encoding
    )
    if not suggestions:
        log.info("Every character with stroke data is drawn. Try a wider --charset.")
    if as_json:
        print_json([asdict(each) for each in suggestions])
        return
    for each in suggestions:
        strokes = f"; new strokes: {' '.join(each.new_strokes)}" if each.new_strokes else ""
        gain = f"new sequences: {each.new_sequences}{strokes}"
        print(each.character, f"U+{ord(each.character):04X}", gain, sep="\t")
