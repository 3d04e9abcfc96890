"""`glyphforge plugins`."""

from typing import Annotated

from attrs import asdict
from rich.table import Table
from typer import Argument

import glyphforge
from glyphforge.cli.options import (
    Json,
    print_json,
    stdout,
)
from glyphforge.core.registry import KINDS, Installed
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError, choices


def _facts(entry: Installed) -> dict[str, object]:
    return asdict(entry.component) | {"distribution": entry.distribution, "version": entry.version}


def _describe(entries: list[Installed], as_json: bool) -> None:
    from glyphforge.core.recipe.option_help import options_of

    described = [(entry, options_of(entry.component.load())) for entry in entries]
    if as_json:
        print_json([_facts(e) | {"options": list(map(asdict, each))} for e, each in described])
        return
    for entry, options in described:
        component = entry.component
        table = Table("option", "default", "takes", "meaning", box=None, pad_edge=False)
        for option in options:
            table.add_row(option.name, option.shown_default, option.takes, option.help)
        title = f"{component.kind} {component.name} ({entry.distribution}): {component.summary}"
        stdout.print(title, table if options else "It has no options.", "", sep="\n")


def plugins(
    name: Annotated[str | None, Argument(help="A component whose options to show.")] = None,
    as_json: Json = False,
) -> None:
    """List the installed components, or show one's options with their defaults and ranges."""
    registry = glyphforge.plugins()
    for line in registry.broken:
        log.warning("%s", line)
    entries = sorted(registry.installed, key=lambda entry: KINDS.index(entry.component.kind))
    if name is not None:
        named = [entry for entry in entries if entry.component.name == name]
        if not named:
            hint = choices(name, {entry.component.name for entry in entries})
            raise GlyphforgeError(f"There is no component {name!r}. {hint}")
        _describe(named, as_json)
    elif as_json:
        print_json([_facts(entry) for entry in entries])
    else:
        table = Table("kind", "name", "from", "summary", box=None, pad_edge=False)
        for entry in entries:
            component = entry.component
            table.add_row(component.kind, component.name, entry.distribution, component.summary)
        stdout.print(table)
    if clashes := registry.clashes():
        raise GlyphforgeError(" ".join(clashes))
