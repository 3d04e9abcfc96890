"""`glyphforge run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import glyphforge
from glyphforge.cli.options import (
    Device,
    Encoding,
    RecipeName,
    Source,
    Target,
    saying_where_it_stopped,
    typed_text,
)


def run(
    recipe: RecipeName,
    source: Source = None,
    target: Target = None,
    out: Annotated[Path | None, Option(help="The run's folder; runs/<recipe> by default.")] = None,
    steps: Annotated[int | None, Option(help="Train to this step.")] = None,
    seed: Annotated[int | None, Option(help="The seed of weights and batches.")] = None,
    device: Device = "auto",
    encoding: Encoding = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Override a setting: losses.cycle.weight=5."),
    ] = None,
    tensorboard: Annotated[bool, Option("--tensorboard", help="Log to TensorBoard too.")] = False,
) -> None:
    """Train a recipe. The same command continues an unfinished run."""
    from glyphforge.core.recipe.loading import parse_setting

    with saying_where_it_stopped():
        glyphforge.run(
            recipe,
            source=source,
            target=target,
            out=out,
            steps=steps,
            seed=seed,
            device=device,
            encoding=encoding,
            tensorboard=tensorboard,
            settings=dict(parse_setting(typed_text(each)) for each in settings or ()),
        )
