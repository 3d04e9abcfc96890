"""Whether a recipe's tables fit each other."""

from collections import Counter
from collections.abc import Collection, Iterator

from glyphforge.core.interfaces import EncoderName, HeadName, Loss, Options
from glyphforge.core.recipe.parsing import required_type
from glyphforge.core.recipe.schema import Recipe, option_fields
from glyphforge.support.errors import GlyphforgeError, choices


def _references(path: str, options: Options, known: dict[object, Collection[str]]) -> Iterator[str]:
    for key, option in option_fields(type(options)).items():
        wanted, value = required_type(option.type), getattr(options, key)
        if wanted in known and value is not None and value not in known[wanted]:
            kind = "head" if wanted is HeadName else "encoder"
            hint = choices(value, known[wanted])
            yield f"{path}.{key}: the recipe has no {kind} named {value!r}. {hint}"


def _unmet_needs(recipe: Recipe) -> dict[str, str]:
    unmet = {}
    if not recipe.source:
        unmet["source"] = "source images: add data.source"
    if recipe.generator.options.reverse == "none":
        unmet["reverse"] = 'a way back: set generator.reverse to "separate" or "shared"'
    if not recipe.paired_rows:
        unmet["pairs"] = "paired rows: set data.paired above 0"
    if not recipe.generator.options.has_features:
        unmet["features"] = f"feature maps, which the {recipe.generator.use} generator lacks"
    return unmet


def _wrong_heads(path: str, loss: Loss, recipe: Recipe) -> Iterator[str]:
    heads = {name: head for group in recipe.heads.values() for name, head in group.items()}
    for key, option in option_fields(type(loss)).items():
        head = heads.get(getattr(loss, key)) if required_type(option.type) is HeadName else None
        if head and loss.reads and head.options.gives not in (None, loss.reads):
            yield (
                f"{path}.{key} must name a head that gives a {loss.reads}, and the {head.use} "
                f"head {getattr(loss, key)!r} gives a {head.options.gives}."
            )


def component_problems(recipe: Recipe) -> Iterator[str]:
    """Dangling names, unmet needs and sizes that a component cannot take."""
    generator = recipe.generator.options
    heads = Counter(name for group in recipe.heads.values() for name in group)
    for name, count in heads.items():
        if count > 1:
            yield f"discriminators: {count} heads are named {name!r}. Give each its own name."
    if recipe.hand and not (recipe.source and recipe.data.unit.has_natural_width):
        yield 'hand needs data.source and data.unit = "word".'
    unmet = _unmet_needs(recipe)
    context = recipe.context()
    for path, chosen in recipe.components():
        options = chosen.options
        yield from _references(path, options, {HeadName: heads, EncoderName: recipe.encoders})
        try:
            options.check(context)
        except GlyphforgeError as error:
            yield f"{path}: {error}"
        if isinstance(options, Loss) and not options.weight:
            continue
        yield from (f"{path} needs {unmet[need]}." for need in options.needs if need in unmet)
        if not isinstance(options, Loss):
            continue
        yield from _wrong_heads(path, options, recipe)
        for extra in options.reads_extras:
            if extra not in generator.extras:
                yield f"{path} reads {extra!r}, which the {recipe.generator.use} generator lacks."


def training_problems(recipe: Recipe) -> Iterator[str]:
    """What a recipe must have before it can train."""
    data = recipe.data
    if not recipe.target:
        yield "data.target is missing. Pass --target with a font or a folder of images."
    if not recipe.active_losses:
        yield "losses has no loss with a weight above 0."
    if recipe.generator.options.reverse != "none" and not recipe.source:
        yield "generator.reverse needs source images: add data.source."
    if data.width and not data.unit.has_natural_width:
        yield f'data.width is for unit = "word". A {data.unit} is drawn in a square of data.size.'
    for name, chosen in recipe.discriminators.items():
        if not recipe.heads[name]:
            yield f"discriminators.{name}.heads is empty."
        if chosen.options.sees_source and not (recipe.source and data.paired == 1):
            yield f"discriminators.{name}.sees_source needs data.source and data.paired = 1."
