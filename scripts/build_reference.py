"""Write docs/reference/options.md from the built-in components and the recipe schema."""

import json
from collections.abc import Iterator
from pathlib import Path

from glyphforge.core.interfaces import BASES
from glyphforge.core.recipe.option_help import Option, options_of
from glyphforge.core.recipe.schema import Data, Training
from glyphforge.core.registry import KINDS, plugins

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "options.md"
INTRODUCTION = """# Reference of options

`python scripts/build_reference.py` writes this page from the code. `glyphforge plugins NAME`
shows the same for any installed component."""


def _table(options: list[Option]) -> Iterator[str]:
    if options:
        rows = ["| Option | Default | Takes | Meaning |", "|---|---|---|---|"]
        for option in options:
            default = "unset" if option.default is None else f"`{json.dumps(option.default)}`"
            default = "required" if option.required else default
            rows.append(f"| `{option.name}` | {default} | {option.type} | {option.help} |")
        yield "\n".join(rows)


def _paragraphs() -> Iterator[str]:
    yield INTRODUCTION
    for name, schema in (("data", Data), ("training", Training)):
        yield f"## `[{name}]`"
        yield from _table(options_of(schema))
    built_in = [each.component for each in plugins().installed if each.distribution == "glyphforge"]
    for kind in KINDS:
        yield f"## {kind.title()}{'es' if kind == 'loss' else 's'}"
        if shared := options_of(BASES[kind]):
            yield f"Every {kind} takes:"
            yield from _table(shared)
        for component in (each for each in built_in if each.kind == kind):
            yield f"### `{component.name}` {kind}"
            yield f"{component.summary}."
            yield from _table([each for each in options_of(component.load()) if each not in shared])


def page() -> str:
    return "\n\n".join(_paragraphs()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
