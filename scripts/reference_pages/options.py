"""docs/reference/options.md: the recipe's tables and the built-in components."""

from collections.abc import Iterator

from glyphforge.core.interfaces import BASES
from glyphforge.core.recipe.option_help import Option, options_of
from glyphforge.core.recipe.schema import Data, HandOptions, Training
from glyphforge.core.registry import KINDS, Kind, plugins
from reference_pages.markdown import NO_MEANING, table

INTRODUCTION = """# Recipe options

This page lists every option of a [recipe](../guides/training.md#recipes), and every built-in
component. `glyphforge plugins NAME` shows the same for any installed component. A length "in image
heights" is a share of `data.size`. The [glossary](glossary.md) explains other terms.
`python scripts/build_reference.py` writes this page from the code."""

_WHERE: dict[Kind, str] = {
    "dataset": 'A dataset gives images: `data.source` or `data.target = { use = "NAME" }`.',
    "encoder": 'An encoder turns a text into a code: `encoders.KEY = { use = "NAME" }`.',
    "generator": 'A generator makes the images: `generator = { use = "NAME" }`.',
    "discriminator": "A discriminator turns an image into features for its heads: "
    '`discriminators.KEY = { use = "NAME" }`.',
    "augmentation": "An augmentation changes the images that a discriminator sees: "
    '`discriminators.KEY.augmentations.KEY = { use = "NAME" }`.',
    "head": "A head turns a discriminator's features into an output that losses read: "
    '`discriminators.KEY.heads.KEY = { use = "NAME" }`.',
    "loss": 'A loss is what training minimises: `losses.KEY = { use = "NAME" }`.',
    "metric": 'A metric scores a model: `metrics.KEY = { use = "NAME" }`, or '
    "`evaluate --metric NAME`.",
    "format": "A format lays out the labels of generated images. It is no part of a recipe: "
    "choose it with `generate --format NAME`.",
}


def _table(options: list[Option]) -> Iterator[str]:
    def row(option: Option) -> tuple[str, ...]:
        default = option.shown_default
        default = default if option.default is None else f"`{default}`"
        return f"`{option.name}`", default, option.takes, option.help or NO_MEANING

    return table(("Option", "Default", "Takes", "Meaning"), [*map(row, options)])


def paragraphs() -> Iterator[str]:
    yield INTRODUCTION
    for name, schema in (("data", Data), ("training", Training), ("hand", HandOptions)):
        yield f"## `[{name}]`"
        yield from _table(options_of(schema))
    built_in = [each.component for each in plugins().installed if each.is_built_in]
    for kind in KINDS:
        title = {"loss": "Losses", "format": "Output formats"}.get(kind, f"{kind.title()}s")
        yield f"## {title}"
        yield _WHERE[kind]
        if shared := options_of(BASES[kind]):
            yield f"Every {kind} takes these options:"
            yield from _table(shared)
        for component in (each for each in built_in if each.kind == kind):
            yield f"### `{component.name}` {kind}"
            yield f"{component.summary or NO_MEANING}."
            yield from _table([each for each in options_of(component.load()) if each not in shared])
