"""Options and output that several commands share."""

import glob
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from glyphforge.core.recipe.bundled import bundled_recipes
from glyphforge.support.console import by_reason, stderr
from glyphforge.support.errors import Interrupted

stdout = Console(markup=False, highlight=False, emoji=False)


def _recipe_names(incomplete: str) -> list[str]:
    files = glob.glob(f"{glob.escape(incomplete)}*.toml")  # noqa: PTH207
    return [name for name in bundled_recipes() if name.startswith(incomplete)] + files


RecipeName = Annotated[
    str,
    typer.Argument(
        help="A bundled recipe such as strokegan; `run` also takes a TOML file.",
        autocompletion=_recipe_names,
    ),
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Source = Annotated[
    str | None, typer.Option(metavar="PATH", help="The source: a font or a folder of images.")
]
Target = Annotated[
    str | None, typer.Option(metavar="PATH", help="The target: a font or a folder of images.")
]
Encoding = Annotated[
    str | None, typer.Option(help="The encoding of a text file that is not Unicode, such as gbk.")
]
AllowImport = Annotated[
    list[str] | None,
    typer.Option(metavar="MODULE", help="Let the model import this module of yours."),
]
Drawings = Annotated[
    str, typer.Argument(help="A font, a UFO, a Glyphs file, a designspace, or photos or scans.")
]
Charset = Annotated[
    str | None,
    typer.Option(
        help="gb2312-1, gb2312, tgh, gbk, big5-1, big5, jis-1, jis or punctuation. "
        "A first build takes gb2312-1 or big5-1, as suits the font."
    ),
]
Text = Annotated[str | None, typer.Option(help="Take these characters instead. U+5586 works too.")]
TextFile = Annotated[Path | None, typer.Option(help="Take the characters of this text instead.")]
Face = Annotated[int | None, typer.Option(help="The face of a font collection, from 0.")]
Master = Annotated[
    str | None, typer.Option(help="The master of a Glyphs file or designspace, by name.")
]
Runs = Annotated[
    list[Path], typer.Argument(help="Run folders, model files or folders of labelled images.")
]
FolderRecipe = Annotated[
    str | None,
    typer.Option(help="For folders without a run: the recipe whose frame and metrics to use."),
]


def typed_text(argument: str) -> str:
    """An ASCII locale hands over UTF-8 arguments as escaped bytes."""
    escaped = any("\udc80" <= character <= "\udcff" for character in argument)
    return os.fsencode(argument).decode(errors="replace") if escaped else argument


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False))


def print_rows(rows: Iterable[Sequence[str]]) -> None:
    """A table under its first row, at its full width: a figure that is cut short would mislead."""
    header, *body = rows
    table = Table(*header, box=None, pad_edge=False)
    for row in body:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False, width=10_000).print(table)


def fail_if_missed(what: str, missed: Mapping[str, str]) -> None:
    """List every miss with its reason, and end with a status that says so."""
    for reason, texts in by_reason(missed).items():
        stderr.print(f"{what} {' '.join(texts)}: {reason}.")
    if missed:
        raise typer.Exit(1)


@contextmanager
def saying_where_it_stopped() -> Iterator[None]:
    try:
        yield
    except Interrupted as stop:
        stderr.print(stop.message)
        raise typer.Exit(128 + stop.signal_number) from None
    except KeyboardInterrupt:
        stderr.print("Stopped. The same command continues from what was saved.")
        raise
