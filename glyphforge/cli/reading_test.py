"""`glyphforge reading-test`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import glyphforge
from glyphforge.cli.options import (
    AllowImport,
    Device,
    FolderRecipe,
    Runs,
    Source,
    Target,
)
from glyphforge.support.console import log

if TYPE_CHECKING:
    pass


def reading_test(
    runs: Runs,
    out: Annotated[Path, Option(help="A new or empty folder for the pages and their key.")],
    readers: Annotated[int, Option(help="How many pages to make, one for each reader.")] = 5,
    count: Annotated[int, Option(help="The most images on a page.")] = 100,
    source: Source = None,
    target: Target = None,
    recipe: FolderRecipe = None,
    seed: Annotated[int, Option(help="The seed of the samples and their order.")] = 0,
    device: Device = "auto",
    allow_import: AllowImport = None,
) -> None:
    """Make blind, shuffled pages on which people read generated and real images."""
    pages = glyphforge.reading_test(
        runs,
        out,
        readers=readers,
        count=count,
        source=source,
        target=target,
        recipe=recipe,
        seed=seed,
        device=device,
        allow_import=allow_import or (),
    )
    print(*pages, sep="\n")
    log.info("Send each reader one page. Keep %s to yourself.", out / "key.json")
