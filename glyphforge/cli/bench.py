"""The command that times the kernels and training steps."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import glyphforge
from glyphforge.cli.options import Json, print_json


def bench(
    cases: Annotated[
        list[str] | None, Argument(help="Cases such as strokegan-step; by default, all.")
    ] = None,
    as_json: Json = False,
    size: Annotated[Literal["small", "paper"] | None, Option(help="By default, both.")] = None,
    compiled: Annotated[
        bool | None, Option(help="Time torch.compile too. By default, only on a GPU.")
    ] = None,
    process_time: Annotated[
        bool, Option("--process-time", help="Count processor time, for a busy machine.")
    ] = False,
    out: Annotated[Path | None, Option(help="A JSON file for every figure.")] = None,
    device: Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
) -> None:
    """Time the kernels and training steps against plain PyTorch."""
    from glyphforge.apps.bench.results import timings_table

    timings = glyphforge.benchmark(
        cases or (), size=size, device=device, compiled=compiled, process_time=process_time, out=out
    )
    if as_json:
        print_json([timing.summary() for timing in timings])
    else:
        print(timings_table(timings))
