"""Commands that plugins add."""

import typer
from typer.main import get_group

from glyphforge.core.registry import plugins


def add_plugin_commands(app: typer.Typer) -> None:
    """A plugin that fails, or that takes a name in use, adds nothing and is reported as broken."""
    registry = plugins()
    for plugin, hook in registry.command_hooks.items():
        commands, groups = len(app.registered_commands), len(app.registered_groups)
        taken = set(get_group(app).commands)
        try:
            hook(app=app)
            added = typer.Typer()
            added.registered_commands = app.registered_commands[commands:]
            added.registered_groups = app.registered_groups[groups:]
            if clashes := taken.intersection(get_group(added).commands):
                raise ValueError(f"the command {min(clashes)} exists already")
        except Exception as error:  # third-party code may raise anything
            del app.registered_commands[commands:], app.registered_groups[groups:]
            registry.note_broken(plugin, error)
