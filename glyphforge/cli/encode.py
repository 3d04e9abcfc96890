"""`glyphforge encode`."""

from typing import Annotated

from typer import Argument

import glyphforge
from glyphforge.cli.options import (
    Json,
    fail_if_missed,
    print_json,
    typed_text,
)
from glyphforge.support.console import log


def encode(
    encoder: Annotated[str, Argument(help="An encoder's name, such as stroke32.")],
    text: Annotated[str, Argument(help="The text to encode.")],
    as_json: Json = False,
) -> None:
    """Print an encoder's code for each character of some text."""
    results = glyphforge.encode(encoder, typed_text(text))
    if results[0].learned:
        log.info("%s learns its code in training, so these are its tokens.", encoder)
    coded = [each for each in results if each.code is not None]
    if as_json:
        print_json([{"text": each.text, "code": each.code} for each in coded])
    else:
        for each in coded:
            print(each.text, " ".join(map(str, each.code or ())), sep="\t")
    fail_if_missed("Could not encode", {each.text: each.reason for each in results if each.reason})
