"""`glyphforge suggest`."""

from typing import Annotated

from attrs import asdict
from typer import Argument, Option

import glyphforge
from glyphforge.cli.options import (
    Charset,
    Encoding,
    Face,
    Json,
    Master,
    Text,
    TextFile,
    print_json,
    typed_text,
)
from glyphforge.support.console import log


def suggest(
    font_or_folder: Annotated[
        str | None,
        Argument(help="As for `complete`. Omit it to start from nothing."),
    ] = None,
    count: Annotated[int, Option(help="How many characters to list.")] = 50,
    charset: Charset = None,
    text: Text = None,
    text_file: TextFile = None,
    face: Face = None,
    master: Master = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """List the characters to draw next: those whose parts let most others be built whole."""
    suggestions = glyphforge.suggest(
        font_or_folder,
        count,
        charset=charset,
        text=text and typed_text(text),
        text_file=text_file,
        face=face,
        master=master and typed_text(master),
        encoding=encoding,
    )
    if not suggestions:
        log.info("Every character is drawn. Try a wider --charset.")
    else:
        share = f"{suggestions[-1].share:.0%}"
        log.info("With these drawn, about %s of the rest can be built whole from parts.", share)
    if as_json:
        print_json([asdict(each) for each in suggestions])
        return
    for each in suggestions:
        strokes = f"; new strokes: {' '.join(each.new_strokes)}" if each.new_strokes else ""
        gain = f"new sequences: {each.new_sequences}{strokes}"
        code = f"U+{ord(each.character):04X}"
        print(each.character, code, gain, f"builds {each.share:.1%}", sep="\t")
