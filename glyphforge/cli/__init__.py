"""The command line. Each command is a thin layer over a public function, imported when called."""

import io
import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from glyphforge.cli import (
    bench,
    complete,
    encode,
    evaluate,
    export,
    generate,
    init,
    inspect,
    ocr_gain,
    plugins,
    reading_test,
    run,
    score_answers,
    segment,
    suggest,
    template,
)
from glyphforge.cli.plugin_commands import add_plugin_commands
from glyphforge.support.console import log, stderr
from glyphforge.support.errors import GlyphforgeError

_COMMANDS = (
    run.run,
    generate.generate,
    complete.complete,
    suggest.suggest,
    template.template,
    segment.segment,
    ocr_gain.ocr_gain,
    inspect.inspect,
    evaluate.evaluate,
    reading_test.reading_test,
    score_answers.score_answers,
    encode.encode,
    plugins.plugins,
    init.init,
    export.export,
    bench.bench,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"glyphforge {version('glyphforge')}")
        raise typer.Exit


def _options(
    _: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    pass


def _application() -> typer.Typer:
    app = typer.Typer(
        help="Train GANs for writing systems from TOML recipes, and draw text with them.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_options)
    for command in _COMMANDS:
        app.command()(command)
    add_plugin_commands(app)
    return app


def main() -> None:
    # Hanzi must survive a locale that cannot spell them.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        _application()(prog_name="glyphforge")
    except OSError as error:
        stderr.print(f"Error: {error.filename or 'the system says'}: {error.strerror or error}.")
        sys.exit(1)
    except GlyphforgeError as error:
        stderr.print(f"Error: {error}")
        sys.exit(1)
