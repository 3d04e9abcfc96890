"""Training once, on a copy of the drawn glyphs, so that the input is free to change afterwards."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from glyphforge.completion.choosing import BUNDLED_SOURCES, bundled_source, common_set_for
from glyphforge.completion.drawings import Drawings
from glyphforge.completion.rendering import svg_path
from glyphforge.console import log
from glyphforge.errors import GlyphforgeError, some
from glyphforge.files import replacing
from glyphforge.generation.model import Model
from glyphforge.generation.saved import load_model
from glyphforge.reading.fonts import Font
from glyphforge.recipe.bundled import bundled_recipes
from glyphforge.recipe.loading import dataset_table
from glyphforge.training.folder import RunFolder
from glyphforge.training.run import run

FEWEST_GLYPHS = 8
_DEFAULT_RECIPE = "complete"


@frozen(kw_only=True)
class Lesson:
    """What the user said about training. An unset recipe or step count is the existing run's."""

    recipe: str | Path | None = None
    steps: int | None = None
    settings: Mapping[str, object] = Factory(dict)
    device: str = "auto"
    allow_import: Collection[str] = ()


def _saved_header(folder: RunFolder) -> dict[str, Any] | None:
    folder.require_ours()
    if not (header := folder.saved_header()):
        return None
    if not folder.drawn.exists():
        raise GlyphforgeError(
            f"{folder.path} holds a run that `complete` did not start. Choose another --out."
        )
    return header | {"recipe": folder.local_recipe(header)}


def choose_source(
    named: str | Path | None, folder: RunFolder, wanted: Sequence[str], drawings: Drawings
) -> Font:
    """The font to generate from: the one named, the user's own that trained, or a bundled one."""
    saved = _saved_header(folder)
    trained = saved["recipe"]["data"]["source"] if saved else None
    if named is not None:
        return Font(named, texts=wanted)
    if trained is None or trained["path"] in BUNDLED_SOURCES:
        return bundled_source(wanted, drawings.square)
    try:
        return Font(trained["path"], trained.get("face"), trained.get("instance"))
    except GlyphforgeError as error:
        raise GlyphforgeError(f"{error} Name the model's source with --source.") from error


def _start(folder: RunFolder, drawings: Drawings, source: Font) -> dict[str, object]:
    """Copy the drawn glyphs into a new run, and return its data settings."""
    shared = [character for character in drawings.square if not source.lacks(character)]
    if len(shared) < FEWEST_GLYPHS:
        raise GlyphforgeError(
            f"Only {len(shared)} of the drawn hanzi are also in the source font {source}. Training "
            f"needs {FEWEST_GLYPHS}, and good results a few hundred. `glyphforge suggest` lists "
            "the best ones to draw."
        )
    with folder.locked(), replacing(folder.drawn) as temporary:
        temporary.write_bytes(Path(drawings.font.path).read_bytes())
    settings = {
        "data.source.face": source.face,
        "data.source.charset": common_set_for(shared),
        "data.target.instance": drawings.font.instance,
    }
    return {key: value for key, value in settings.items() if value is not None}


def _saved_settings(saved: Mapping[str, Any], source: Font) -> dict[str, object]:
    data = saved["recipe"]["data"]
    settings = {f"data.{side}": dict(data[side]) for side in ("source", "target")}
    if data["source"]["path"] not in BUNDLED_SOURCES:  # The user's own font may have moved.
        settings["data.source"]["path"] = _resolved(source)
    return {**settings, "training.steps": saved["recipe"]["training"]["steps"]}


def _resolved(font: Font) -> str:
    return str(dataset_table(font.path)["path"])


def trained_model(folder: RunFolder, drawings: Drawings, source: Font, lesson: Lesson) -> Model:
    """The run's model, after starting, continuing or extending its training if that is due."""
    saved = _saved_header(folder)
    if saved is None:
        recipe, settings = _DEFAULT_RECIPE, _start(folder, drawings, source)
        due = True
    else:
        recipe = saved["name"] if saved["name"] in bundled_recipes() else _DEFAULT_RECIPE
        settings = _saved_settings(saved, source)
        settings["data.target.path"] = str(folder.drawn.resolve())
        finished = (
            saved["step"] == settings["training.steps"]
            and folder.final_scores(saved["step"]) is not None
        )
        changed = lesson.recipe or lesson.settings or lesson.steps not in (None, saved["step"])
        due = bool(changed) or not finished
    if due:
        run(
            lesson.recipe or recipe,
            source=source.path,
            target=folder.drawn,
            out=folder.path,
            steps=lesson.steps,
            device=lesson.device,
            settings={**settings, **lesson.settings},
        )
    else:
        log.info("Using the model in %s, without training again.", folder.path)
    model = load_model(
        folder.path, source=source.path, device=lesson.device, allow_import=lesson.allow_import
    )
    trained = folder.local_recipe(model.header)["data"]["source"]["path"]
    if trained != _resolved(source) and not {trained, str(source.path)} <= {*BUNDLED_SOURCES}:
        log.warning(
            "The model learned from %s. A source of another design gives poor glyphs.", trained
        )
    return model


def report_changes(learned: Font, drawings: Drawings, folder: RunFolder) -> None:
    """Say which drawn glyphs the model has not seen in their present form."""
    now = drawings.font
    changed = [c for c in drawings.square if svg_path(now, c) != svg_path(learned, c)]
    if changed:
        log.warning(
            "%s glyphs were drawn or changed after training began (%s). They go into the font, "
            "but the model has not learned from them. To train again, delete or rename %s.",
            f"{len(changed):,}",
            some(changed),
            folder.path,
        )
