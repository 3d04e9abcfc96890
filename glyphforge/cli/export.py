"""`glyphforge export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import glyphforge
from glyphforge.cli.options import AllowImport
from glyphforge.support.console import log


def export(
    run: Annotated[Path, Argument(help="A run's folder or model file.")],
    out: Annotated[Path | None, Option(help="The new file; RUN/model.onnx by default.")] = None,
    allow_import: AllowImport = None,
) -> None:
    """Write a model's generator as ONNX."""
    file = glyphforge.export(run, out, allow_import=allow_import or ())
    log.info("Wrote %s, which matches PyTorch under onnxruntime.", file)
