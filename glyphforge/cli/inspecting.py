"""Commands that look at something."""

import json
from typing import Annotated

from attrs import asdict
from rich.table import Table
from typer import Argument

import glyphforge
from glyphforge.cli.options import (
    Json,
    fail_if_missed,
    print_json,
    stdout,
    typed_text,
)
from glyphforge.console import log
from glyphforge.errors import GlyphforgeError, choices
from glyphforge.registry import KINDS, Installed


def encode(
    encoder: Annotated[str, Argument(help="An encoder's name, such as stroke32.")],
    text: Annotated[str, Argument(help="The text to encode.")],
    as_json: Json = False,
) -> None:
    """Print an encoder's code for each character of some text."""
    results = glyphforge.encode(encoder, typed_text(text))
    if results[0].learned:
        log.info("%s learns its code in training, so these are its tokens.", encoder)
    coded = [each for each in results if each.code is not None]
    if as_json:
        print_json([{"text": each.text, "code": each.code} for each in coded])
    else:
        for each in coded:
            print(each.text, " ".join(map(str, each.code or ())), sep="\t")
    fail_if_missed("Could not encode", {each.text: each.reason for each in results if each.reason})


def _facts(entry: Installed) -> dict[str, object]:
    return asdict(entry.component) | {"distribution": entry.distribution, "version": entry.version}


def _describe(entries: list[Installed], as_json: bool) -> None:
    from glyphforge.recipe.reference import options_of

    described = [(entry, options_of(entry.component.load())) for entry in entries]
    if as_json:
        print_json([_facts(e) | {"options": list(map(asdict, each))} for e, each in described])
        return
    for entry, options in described:
        component = entry.component
        table = Table("option", "default", "takes", "meaning", box=None, pad_edge=False)
        for option in options:
            default = "unset" if option.default is None else json.dumps(option.default)
            table.add_row(
                option.name, "required" if option.required else default, option.type, option.help
            )
        title = f"{component.kind} {component.name} ({entry.distribution}): {component.summary}"
        stdout.print(title, table if options else "It has no options.", "", sep="\n")


def plugins(
    name: Annotated[str | None, Argument(help="A component whose options to show.")] = None,
    as_json: Json = False,
) -> None:
    """List the installed components, or show one's options and defaults."""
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
