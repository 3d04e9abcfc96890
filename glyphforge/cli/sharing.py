"""Commands that take something out of glyphforge, to edit or to deploy."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import glyphforge
from glyphforge.cli.options import AllowImport, RecipeName
from glyphforge.console import log


def init(
    recipe: RecipeName,
    out: Annotated[Path | None, Option(help="The new file; <recipe>.toml by default.")] = None,
) -> None:
    """Copy a bundled recipe, to edit it."""
    file = glyphforge.init(recipe, out)
    log.info("Wrote %s. Train it with: glyphforge run %s", file, file)


def export(
    run: Annotated[Path, Argument(help="A run's folder or model file.")],
    out: Annotated[Path | None, Option(help="The new file; RUN/model.onnx by default.")] = None,
    allow_import: AllowImport = None,
) -> None:
    """Write a model's generator as ONNX."""
    file = glyphforge.export(run, out, allow_import=allow_import or ())
    log.info("Wrote %s, which matches PyTorch under onnxruntime.", file)
