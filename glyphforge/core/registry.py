"""Finding components through entry points. Nothing here imports torch or a component's code."""

import importlib
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import entry_points
from typing import Literal, get_args

import pluggy
from attrs import Factory, field, frozen, validators

from glyphforge.support.errors import GlyphforgeError, choices

GROUP = "glyphforge"
Kind = Literal[
    "dataset",
    "encoder",
    "generator",
    "discriminator",
    "augmentation",
    "head",
    "loss",
    "metric",
    "format",
]
"""The kinds of component."""
KINDS: tuple[Kind, ...] = get_args(Kind)

hookimpl = pluggy.HookimplMarker(GROUP)
"""Marks a plugin module's `glyphforge_components()` or `glyphforge_commands(app)`."""


@frozen(kw_only=True)
class Component:
    """Tells glyphforge where a component's class is, without importing it."""

    kind: Kind = field(validator=validators.in_(KINDS))
    """Which kind of component it is."""
    name: str = field(validator=validators.matches_re(r"[^:\s]+"))
    """What a recipe writes after `use =`. It has no colon or space."""
    target: str = field(validator=validators.matches_re(r"[\w.]+:\w+"))
    """The class, as `"module:Class"`."""
    summary: str = ""
    """One line for `glyphforge plugins`."""

    def load(self) -> type:
        """Import the class."""
        module, _, name = self.target.partition(":")
        try:
            found: type = getattr(importlib.import_module(module), name)
        except Exception as error:  # third-party code may raise anything on import
            raise GlyphforgeError(
                f"Cannot load the {self.kind} {self.target}: {type(error).__name__}: {error}"
            ) from error
        return found


class _Hooks:
    @pluggy.HookspecMarker(GROUP)
    def glyphforge_components(self) -> Iterable[Component]:
        """The components that a plugin offers."""
        raise NotImplementedError

    @pluggy.HookspecMarker(GROUP)
    def glyphforge_commands(self, app: object) -> None:
        """Add commands to `app`, the Typer application."""


@frozen
class Installed:
    """A component and the distribution that brought it."""

    component: Component
    """Its kind, name and class."""
    distribution: str
    """The name of the installed package."""
    version: str
    """That package's version."""

    @property
    def is_built_in(self) -> bool:
        return self.distribution == "glyphforge"


@frozen
class Registry:
    """Every installed component, and one line for each plugin that failed to load."""

    installed: list[Installed] = Factory(list)
    """Every installed component."""
    broken: list[str] = Factory(list)
    """One line for each plugin that failed to load."""
    command_hooks: dict[str, Callable[..., object]] = Factory(dict)
    """By plugin, its `glyphforge_commands`."""

    def find(self, kind: Kind, name: str) -> Installed:
        """The one component of this kind and name. None or several raise `GlyphforgeError`."""
        of_kind = [entry for entry in self.installed if entry.component.kind == kind]
        found = [entry for entry in of_kind if entry.component.name == name]
        if not found:
            hint = choices(name, {entry.component.name for entry in of_kind})
            raise GlyphforgeError(
                " ".join([f"No installed plugin has the {kind} {name!r}.", hint, *self.broken])
            )
        if len(found) > 1:
            owners = " and ".join(entry.distribution for entry in found)
            raise GlyphforgeError(
                f"The {kind} {name!r} comes from both {owners}. Uninstall or rename one."
            )
        return found[0]

    def note_broken(self, plugin: str, error: Exception) -> None:
        line = f"The plugin {plugin} is broken: {type(error).__name__}: {error}."
        if line not in self.broken:
            self.broken.append(line)

    def clashes(self) -> list[str]:
        """One line for each name that two components claim."""
        lines = []
        for entry in self.installed:
            try:
                self.find(entry.component.kind, entry.component.name)
            except GlyphforgeError as error:
                lines.append(str(error))
        return list(dict.fromkeys(lines))


def _hooks_of(plugin: object) -> pluggy.HookRelay:
    manager = pluggy.PluginManager(GROUP)
    manager.add_hookspecs(_Hooks)
    manager.register(plugin)
    manager.check_pending()
    if not manager.get_hookcallers(plugin):
        raise TypeError(
            "it has no glyphforge_components() or glyphforge_commands(app) "
            "marked @glyphforge.hookimpl"
        )
    return manager.hook


def _components_of(hooks: pluggy.HookRelay) -> list[Component]:
    results = hooks.glyphforge_components()
    components = [component for result in results for component in result]
    if not all(isinstance(component, Component) for component in components):
        raise TypeError("glyphforge_components() must return glyphforge.Component objects")
    return components


@cache
def plugins() -> Registry:
    """Every installed component, from the entry-point group `glyphforge`.

    A broken plugin does not stop the rest.
    """
    registry = Registry()
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.value):
        name, version = (point.dist.name, point.dist.version) if point.dist else (point.name, "")
        try:
            components = _components_of(hooks := _hooks_of(point.load()))
        except Exception as error:  # third-party code may raise anything on import
            registry.note_broken(f"{point.value} of {name}", error)
        else:
            registry.installed.extend(Installed(each, name, version) for each in components)
            if hooks.glyphforge_commands.get_hookimpls():
                registry.command_hooks[f"{point.value} of {name}"] = hooks.glyphforge_commands
    return registry
