"""`glyphforge ocr-gain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import glyphforge
from glyphforge.cli.options import (
    AllowImport,
    Device,
    Encoding,
    Json,
    Source,
    Target,
    print_json,
    print_rows,
)
from glyphforge.support.errors import counted

_NAMES = {"real_only": "nothing", "plain_fonts": "plain fonts", "generated": "generated images"}


def ocr_gain(
    run: Annotated[Path, Argument(help="A handwriting run's folder or model file.")],
    text_file: Annotated[Path, Option(help="New text in the same language, a line to a line.")],
    as_json: Json = False,
    test: Annotated[
        Path | None, Option(help="Labelled images of other pages. By default, the held-out ones.")
    ] = None,
    seeds: Annotated[int, Option(help="How many readers to train for each row.")] = 3,
    steps: Annotated[int, Option(help="The training steps of each reader.")] = 3000,
    count: Annotated[int, Option(help="How many images to add.")] = 4000,
    encoding: Encoding = None,
    source: Source = None,
    target: Target = None,
    device: Device = "auto",
    allow_import: AllowImport = None,
) -> None:
    """Measure whether a model's images lower a reader's error on your real lines."""
    gain = glyphforge.ocr_gain(
        run,
        text_file,
        test=test,
        seeds=seeds,
        steps=steps,
        count=count,
        encoding=encoding,
        source=source,
        target=target,
        device=device,
        allow_import=allow_import or (),
    )
    if as_json:
        print_json(gain.as_json())
        return
    print(f"Character error on {counted(gain.test_images, 'test image')}:")
    rows = [[f"Added to {counted(gain.real_images, 'real image')}", "Mean", "Spread", "By seed"]]
    for row, errors in gain.errors.items():
        spread = "" if gain.spread(row) is None else f"{gain.spread(row):.2%}"
        by_seed = " ".join(f"{error:.2%}" for error in errors)
        rows.append([_NAMES[row], f"{gain.mean(row):.2%}", spread, by_seed])
    print_rows(rows)
    for row in ("real_only", "plain_fonts"):
        if (fewer := gain.fewer_errors(row)) is not None:
            change = f"{abs(fewer):.0%} {'fewer' if fewer >= 0 else 'more'}"
            print(f"Adding generated images gives {change} errors than adding {_NAMES[row]}.")
