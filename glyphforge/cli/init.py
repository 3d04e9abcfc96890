"""`glyphforge init`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import glyphforge
from glyphforge.cli.options import RecipeName
from glyphforge.support.console import log


def init(
    recipe: RecipeName,
    out: Annotated[Path | None, Option(help="The new file; <recipe>.toml by default.")] = None,
) -> None:
    """Copy a bundled recipe, to edit it."""
    file = glyphforge.init(recipe, out)
    log.info("Wrote %s. Train it with: glyphforge run %s", file, file)
