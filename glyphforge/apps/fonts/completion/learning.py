"""Training once, on a copy of the drawn glyphs, so that the input is free to change afterwards."""

import copy
import hashlib
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from glyphforge.apps.fonts.completion.drawings import Drawings
from glyphforge.apps.fonts.completion.likeness import is_same_glyph
from glyphforge.apps.fonts.completion.nearest_source import nearest_source
from glyphforge.apps.fonts.completion.quiet import quiet_training
from glyphforge.apps.fonts.completion.sources import (
    SMALL_SOURCES,
    Sources,
    regional_font,
    relatives_of,
)
from glyphforge.apps.run import run
from glyphforge.core.recipe.bundled import bundled_recipes
from glyphforge.core.recipe.loading import checked_recipe
from glyphforge.model.drawing import Model
from glyphforge.model.local_files import digest_of
from glyphforge.model.opening import load_model, read_model
from glyphforge.model.run_folder import RunFolder
from glyphforge.model.saved_recipe import saved_recipe
from glyphforge.model.training_data import load_training_data
from glyphforge.reading.fonts.font import BUNDLED, Font
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError, counted, some
from glyphforge.support.files import replacing
from glyphforge.support.textfiles import read_text
from glyphforge.training.resuming import sound_step

FEWEST_GLYPHS = 8
_FEW_GLYPHS = 150
_DEFAULT_RECIPE = "complete"
_FROM_SCRATCH = {"training.steps": 4500}
# Parts give the details, so the losses that teach only details may skip steps.
_MOSTLY_LAYOUT = {"training.steps": 900} | {
    f"losses.{name}.every": 3
    for name in ("adversarial", "stroke", "shape", "pixel", "lost_ink", "gaps")
}


def _leaves_the_base_model(settings: Mapping[str, object]) -> bool:
    """Whether they turn it off, or change the networks or the images that it was made for."""
    sizes = any(
        re.fullmatch(r"generator(\.(use|.*channels|.*layers))?|data\.size", k) for k in settings
    )
    return not settings.get("training.init", not sizes)


@frozen(kw_only=True)
class TrainOptions:
    """What the user said about training. An unset recipe or step count is the existing run's."""

    recipe: str | Path | None = None
    steps: int | None = None
    settings: Mapping[str, object] = Factory(dict)
    device: str = "auto"
    allow_import: Collection[str] = ()


class FontRun:
    """A font's run, as it was when this was made. `header` is None until training starts."""

    def __init__(self, folder: RunFolder, options: TrainOptions) -> None:
        folder.require_ours()
        self.folder, self.options, self.header = folder, options, folder.saved_header()
        if self.header and not folder.drawn.exists():
            raise GlyphforgeError(
                f"{folder.path} holds a run that `complete` did not start. Choose another --out."
            )
        self.data: dict[str, Any] = folder.local_recipe(self.header)["data"] if self.header else {}

    @cached_property
    def learned(self) -> Font | None:
        """The drawn glyphs as they were when training began."""
        if not self.header:
            return None
        return Font(self.folder.drawn, instance=self.data["target"].get("instance"))

    @property
    def region(self) -> str | None:
        source = self.data.get("source", {})
        by_font = {path: region for region, path in SMALL_SOURCES.items()}
        region = by_font.get(source.get("path"), source.get("charset"))
        return region if region in SMALL_SOURCES else None

    @property
    def held_out(self) -> list[str]:
        """The drawn characters that training never saw."""
        file = self.folder.held_out
        return read_text(file).split() if file.exists() else []

    @property
    def has_model(self) -> bool:
        """Whether training has reached its last step."""
        return bool(self.header and self.header.is_finished)

    @property
    def is_asked_to_change(self) -> bool:
        options, steps = (
            self.options,
            self.header and self.header.planned_steps,
        )
        return bool(
            steps and (options.recipe or options.settings or options.steps not in (None, steps))
        )

    @property
    def is_due(self) -> bool:
        """Whether `train` has anything to start, continue, extend or repair."""
        if not (self.header and self.has_model) or self.is_asked_to_change:
            return True
        step = sound_step(self.folder.model)
        return step != self.header.step or self.folder.final_scores(step) is None

    @cached_property
    def weights_digest(self) -> str:
        whole = hashlib.sha256()
        for _, weight in sorted(read_model(self.folder.path).weights.items()):
            whole.update(weight.float().contiguous().numpy().tobytes())
        return whole.hexdigest()[:16]

    def model(self, sources: Sources) -> Model:
        device, allowed = self.options.device, self.options.allow_import
        return load_model(
            self.folder.path, source=sources.main.path, device=device, allow_import=allowed
        )

    def sources(self, named: str | Path | None, region: str, drawings: Drawings) -> Sources:
        """After training has begun, another font than the model's only supplies what that lacks."""
        if not self.header:
            chosen = named or nearest_source(drawings.font, drawings.square, region)
            main, named = regional_font(chosen, region, drawings.square), None
        else:
            trained = self.data["source"]
            path = next((p for p in (named, trained["path"]) if p and self._trained_on(p)), None)
            if path is None:
                state = "has changed" if Path(trained["path"]).exists() else "is missing"
                raise GlyphforgeError(
                    f"The model learned from {trained['path']}, which {state}. Name the original "
                    f"with --source, or delete {self.folder.path} to train again."
                )
            main = Font(path, trained.get("face"), trained.get("instance"))
            named = None if path == named else named
        if named:
            log.info(
                "The model learned from %s, so %s supplies only the characters that it lacks. "
                "To learn from that font, delete %s.",
                *(main, named, self.folder.path),
            )
        return Sources(
            main,
            regional_font(named, region, drawings.square) if named else None,
            relatives_of(main.path),
        )

    def _trained_on(self, path: str | Path) -> bool:
        assert self.header
        trained = self.data["source"]["path"]
        if str(path).startswith(BUNDLED) or trained.startswith(BUNDLED):
            return bool(str(path) == trained)
        if self.header.files is not None:
            return digest_of(Path(path)) == self.header.files.get("data.source.path")
        # A header without digests of files has one of all the training images.
        with suppress(GlyphforgeError):
            paths, allowed = (
                {"source": path, "target": self.folder.drawn},
                self.options.allow_import,
            )
            recipe = saved_recipe(self.folder.model, self.header, paths, allowed, for_scoring=True)
            return load_training_data(recipe).fingerprint() == self.header.data
        return False

    def train(self, drawings: Drawings, source: Font, region: str, parts: bool) -> "FontRun":
        """Start, continue or extend training, and give the run as it then is."""
        folder, options = self.folder, self.options
        if self.header is None:
            recipe, settings = _DEFAULT_RECIPE, self._start(drawings, source, region)
            if options.recipe in (None, _DEFAULT_RECIPE):
                if _leaves_the_base_model(options.settings):
                    settings |= _FROM_SCRATCH
                elif parts:
                    settings |= _MOSTLY_LAYOUT
        else:
            name = self.header.name
            recipe = name if name in bundled_recipes() else _DEFAULT_RECIPE
            settings = self._saved_settings(source)
            if not self.has_model:
                log.info("The training in %s is unfinished, so it continues.", folder.path)
        log.info("Learning your style, with %s as the source font.", source)
        with quiet_training():
            run(
                options.recipe or recipe,
                source=source.path,
                target=folder.drawn,
                out=folder.path,
                steps=options.steps,
                device=options.device,
                settings={**settings, **options.settings},
            )
        return FontRun(folder, options)

    def _start(self, drawings: Drawings, source: Font, region: str) -> dict[str, object]:
        """Copy the drawn glyphs into a new run, and return its data settings."""
        shared = [character for character in drawings.square if not source.lacks(character)]
        if len(shared) < FEWEST_GLYPHS:
            raise GlyphforgeError(
                f"Only {len(shared)} of the drawn hanzi are also in the source font {source}. "
                f"Training needs {FEWEST_GLYPHS}, and good results a few hundred. "
                "`glyphforge suggest` lists the best ones to draw."
            )
        if len(shared) < _FEW_GLYPHS:
            log.warning(
                "Only %d hanzi are drawn, so few new glyphs can be built from your parts. Good "
                "results need a few hundred, and `glyphforge suggest` lists the best ones to draw.",
                len(shared),
            )
        if self.folder.metrics.exists():
            log.warning(
                "%s has lost its model and checkpoint, so it trains again.", self.folder.path
            )
        with self.folder.locked(), replacing(self.folder.drawn) as temporary:
            temporary.write_bytes(Path(drawings.font.path).read_bytes())
        settings = {
            "data.source.face": source.face,
            "data.source.charset": region,
            "data.target.instance": drawings.font.instance,
        }
        return {key: value for key, value in settings.items() if value is not None}

    def _saved_settings(self, source: Font) -> dict[str, object]:
        """The run's whole recipe, or only its data and steps if the user names a recipe."""
        assert self.header
        table = self.folder.local_recipe(self.header)
        table["data"]["target"]["path"] = str(self.folder.drawn.resolve())
        if not str(source.path).startswith(BUNDLED):  # The user's own font may have moved.
            table["data"]["source"]["path"] = str(Path(source.path).resolve())
        if self.options.recipe:
            sides = {f"data.{side}": table["data"][side] for side in ("source", "target")}
            return sides | {"training.steps": table["training"]["steps"]}
        # A run may come from someone else, so it imports only what the user allows.
        folder, allowed = self.folder.path, self.options.allow_import
        checked_recipe(str(folder), copy.deepcopy(table), folder, allowed_imports=allowed)
        return dict(table)

    def changed_glyphs(self, drawings: Drawings) -> list[str]:
        """The drawn glyphs that the model has not seen in their present form."""
        learned = self.learned
        assert learned
        now = drawings.font
        return [c for c in drawings.square if not is_same_glyph(now, learned, c)]

    def report_changes(self, drawings: Drawings) -> None:
        if changed := self.changed_glyphs(drawings):
            log.warning(
                "%s drawn or changed after training began (%s). They go into the font, "
                "but the model has not learned from them. To train again, delete or rename %s.",
                *(counted(len(changed), "glyph"), some(changed), self.folder.path),
            )
