"""Whether a command continues the run that a folder holds."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from glyphforge.core.recipe.schema import (
    SAMPLE_KINDS,
    Recipe,
    Table,
    flatten,
    is_bundled,
    option_fields,
)
from glyphforge.model.header import Header
from glyphforge.model.local_files import INIT, shareable_table
from glyphforge.model.run_folder import RunFolder
from glyphforge.reading.listing import data_files
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError

# These change neither the weights nor the data. Data that moved is known by its fingerprint.
_FREE = (
    "training.checkpoint_seconds",
    "metrics.",
    *(f"hand.{option}" for option in (*SAMPLE_KINDS, "tolerance")),
    *(
        f"data.{side}.{option}"
        for side in ("source", "target")
        for option in ("path", "text_file", "encoding")
    ),
)


def defining_settings(table: Table) -> Table:
    """By dotted path, the settings of a recipe that decide what it learns."""
    return {key: value for key, value in flatten(table) if not key.startswith(_FREE)}


def _defaults(recipe: Recipe) -> Table:
    """An option that a later release added is absent from a checkpoint, and was at its default."""
    tables = [("data", recipe.data), ("training", recipe.training)]
    at_default = {
        f"{path}.{name}"
        for path, options in [*tables, *((p, each.options) for p, each in recipe.components())]
        for name, field in option_fields(type(options)).items()
        if getattr(options, name) == field.default
    }
    return {key: value for key, value in flatten(recipe.table()) if key in at_default}


def _changed_options(recipe: Recipe, saved: Header) -> Iterator[str]:
    """What a recipe would learn otherwise than the saved run. A file may have moved."""
    now, before = dict(flatten(shareable_table(recipe))), dict(flatten(saved.recipe))
    files = {key for key in recipe.paths() if before.get(key) and not is_bundled(before[key])}
    before = _defaults(recipe) | before
    for key in sorted(before.keys() | now.keys()):
        free = key in files or key.startswith(("training.steps", *_FREE))
        if not free and before.get(key) != now.get(key):
            yield f"{key} was {before.get(key)!r} and is now {now.get(key)!r}"


def as_begun(recipe: Recipe, earlier: Iterable[Recipe], saved: Header | None) -> Recipe:
    """The recipe, or the `earlier` edition of it that is nearer to the saved run's."""
    if not (saved and saved.step):
        return recipe
    nearest = min([recipe, *earlier], key=lambda each: len([*_changed_options(each, saved)]))
    if nearest is not recipe:
        log.info(
            "This run began with an earlier edition of the recipe, so that one is used. "
            "For the new one, choose another --out."
        )
    return nearest


def _changed_settings(
    folder: RunFolder, recipe: Recipe, saved: Header, asked: Header
) -> Iterator[str]:
    yield from _changed_options(recipe, saved)
    files = asked.files or {}
    # The first weights are spent once a run has begun, so their file may change where it lies.
    is_same_init = folder.local_recipe(saved)["training"].get("init") == recipe.training.init
    free = ("data.", "metrics.", *[INIT] * is_same_init)
    for key, digest in (saved.files or {}).items():
        if digest != files.get(key) and not key.startswith(free):
            yield f"the file of {key} has changed"
    if asked.planned_steps < saved.planned_steps:
        yield f"it runs to step {saved.planned_steps}, not {asked.planned_steps}"


def _last_change(path: Path) -> float:
    files = filter(Path.exists, data_files(path) if path.is_dir() else [])
    return max(each.stat().st_mtime for each in [path, *(p for f in files for p in (f, f.parent))])


def _is_read_differently(folder: RunFolder, recipe: Recipe, saved: Header, asked: Header) -> bool:
    """Whether a run without digests has untouched files, which now give other images."""
    if saved.files is not None or (saved.alphabet, saved.styles) != (asked.alphabet, asked.styles):
        return False
    before, file = dict(flatten(saved.recipe)), folder.checkpoint
    return file.exists() and all(
        str(path) == before.get(key) and _last_change(path) <= file.stat().st_mtime
        for key, path in recipe.paths().items()
        if key.startswith("data.")
    )


def require_same_run(folder: RunFolder, recipe: Recipe, saved: Header, asked: Header) -> None:
    """Only more steps, other metrics and other places for the same data may be asked for."""
    changes = list(_changed_settings(folder, recipe, saved, asked))
    if not changes and saved.data != asked.data:
        if _is_read_differently(folder, recipe, saved, asked):
            log.warning(
                "This version reads or draws some of the data differently from the one that began "
                "%s. The run goes on with the corrected data.",
                folder.path,
            )
        else:
            changes.append("its training data has changed")
    edited = [key for key, code in saved.code.items() if asked.code.get(key) != code]
    # A helper module is named once, however many components use it.
    places = {f"the module {k.partition(':')[2]}" if ":" in k else k for k in edited}
    changes = changes or [f"the code of {place} has changed" for place in sorted(places)]
    if changes:
        raise GlyphforgeError(
            f"{folder.path} holds a different run: {'; '.join(changes)}. Choose another --out."
        )


def is_up_to_date(folder: RunFolder, recipe: Recipe, saved: Header, asked: Header) -> bool:
    """Whether the same run also has the same metrics, and the same files in the same places."""
    local = folder.local_recipe(saved)
    return (
        _defaults(recipe) | dict(flatten(local)) == dict(flatten(recipe.table()))
        and local["metrics"].keys() == recipe.metrics.keys()
        and saved.files in (None, asked.files)
        and saved.data == asked.data
    )
