"""A recipe's data: loaded, aligned and split."""

import hashlib
import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen

from glyphforge.core.frames import Frame, Placement, fit_placement
from glyphforge.core.images import Images, fingerprint
from glyphforge.core.interfaces import Context, Dataset, Encoder, ImageSource, Loss, Metric
from glyphforge.core.recipe.schema import AUTO, ComponentConfig, Data, Recipe
from glyphforge.model.moved_source import MovedSource
from glyphforge.model.networks import token_counts
from glyphforge.reading.fonts.templates import BY_SCRIPT, choose_template
from glyphforge.reading.labels.checking import is_text
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError, some
from glyphforge.text.items import normalize
from glyphforge.text.languages import language_of


def hold_out(texts: Collection[str], data: Data) -> list[str]:
    """The texts never to train on. They depend on the texts alone, not on seed or order."""
    ranked = sorted(texts, key=lambda text: hashlib.sha256(text.encode()).digest())
    count = min(math.ceil(round(data.held_out * len(ranked), 6)), data.held_out_limit)
    count = min(count, len(ranked) - 1)  # something must be left to train on
    named = [normalize(text, data.language) for text in data.held_out_texts]
    return list(dict.fromkeys(named + ranked[:count]))


def _texts(images: Images) -> list[str]:
    """The distinct labels that say what an image shows."""
    return list(filter(is_text, images.rows_by_text()))


def _without(images: Images, texts: Collection[str]) -> Images:
    unwanted = set(texts)
    return images.select(row for row, text in enumerate(images.texts) if text not in unwanted)


@frozen(kw_only=True)
class TrainingData:
    """A recipe's images, split into those for training and those held out."""

    recipe: Recipe
    """The recipe, with its language and its datasets' automatic choices filled in."""
    names: dict[str, str]
    """What messages call the `"source"` and the `"target"`."""
    source: Images | None
    """The source's training images, if there is a source."""
    target: Images
    """The target's training images."""
    held_out: list[str]
    """The texts that are never trained on."""
    held_out_source: Images | None
    """The source's images of those texts."""
    held_out_target: Images
    """The target's images of those texts."""
    placement: Placement
    """How the source was moved to fit the target."""
    moves_source: bool = False
    """Whether the source ignores the placement, so that its images are moved afterwards."""

    @property
    def sides(self) -> dict[str, Images]:
        return ({} if self.source is None else {"source": self.source}) | {"target": self.target}

    def context(self) -> Context:
        texts = [text for images in self.sides.values() for text in _texts(images)]
        styles = {style for style in self.target.styles if style}
        context = self.recipe.context("".join(sorted(set("".join(texts)))), sorted(styles))
        return evolve(context, texts=len(self.target.rows_by_text()))

    def token_counts(self) -> dict[str, int]:
        texts = [text for images in self.sides.values() for text in _texts(images)]
        return token_counts(self.recipe, texts, self.context())

    def fingerprint(self) -> str:
        """Changes whenever training would see other pixels or labels."""
        return fingerprint(self.sides.values())

    def has_typefaces(self) -> bool:
        """Whether the target has several styles, each with one true image of a character."""
        target = self.target
        once = len(set(zip(target.texts, target.styles, strict=True))) == len(target)
        return self.recipe.data.unit.is_glyph and once and len(set(target.styles)) > 1


def _pinned(chosen: ComponentConfig[Dataset], texts: Sequence[str]) -> ComponentConfig[Dataset]:
    return evolve(chosen, options=chosen.options.pinned(texts))


def _with_template(
    source: ComponentConfig[Dataset], target: Images, data: Data, earlier: str | None
) -> ComponentConfig[Dataset]:
    """The font for `bundled:by-script`, where that takes more than the texts to choose."""
    options: Any = source.options
    if getattr(options, "path", None) != BY_SCRIPT:
        return source
    if not (font := earlier) and data.unit.has_natural_width and _texts(target):
        font, reason = choose_template(target)
        log.info("The template is %s: %s. --source names another.", font, reason)
    return evolve(source, options=evolve(options, path=font)) if font else source


def _language(target: ImageSource, frame: Frame) -> str:
    """The labels are read before the images, whose labels and pixels depend on the answer."""
    labels = target.labels(frame)
    return language_of(normalize(label) for label in labels if label and is_text(label))


def _require_images(images: Images, name: str) -> None:
    if not images:
        example = next((f" For example, {k}: {v}." for k, v in images.skipped.items()), "")
        raise GlyphforgeError(f"{name} gives no images to train on.{example}")


def _require_labels(recipe: Recipe, images: Images, name: str) -> None:
    if _texts(images):
        return
    # What needs text, and the setting that turns it off if there is one.
    users = {"data.paired": "data.paired=0"} if recipe.data.paired and not any(images.texts) else {}
    for path, chosen in recipe.components():
        options = chosen.options
        if "text" not in options.needs or isinstance(options, Encoder | Metric):
            continue
        if not isinstance(options, Loss):
            users[path] = ""
        elif options.weight:
            users[path] = f"{path}.weight=0"
    users |= {"generator.encoder": ""} if recipe.generator.options.encoder else {}
    if users:
        settings = " ".join(f"--set {setting}" for setting in users.values())
        other_way = f"pass {settings}" if all(users.values()) else "use another recipe"
        raise GlyphforgeError(
            f"There are no text labels, which {' and '.join(users)} needs, for {name}. "
            f"Label the images, or {other_way}."
        )


def _needs_pairs(recipe: Recipe) -> bool:
    return any("pairs" in chosen.options.needs for _, chosen in recipe.components())


def _word_stretch(source: Images, target: Images, margin: int) -> Placement:
    """Handwriting is often wider than print of the same height."""
    rows = source.rows_by_text()
    ratios = [
        (ink.shape[1] - 2 * margin) / (source.inks[rows[text][0]].shape[1] - 2 * margin)
        for ink, text in zip(target.inks, target.texts, strict=True)
        if text in rows
    ]
    return Placement(scale_x=round(float(np.median(ratios)), 4) if ratios else 1.0)


def load_training_data(
    recipe: Recipe, may_move_source: bool = True, template: str | None = None
) -> TrainingData:
    """Load both sides. Held-out texts reach neither of them, nor the fitted placement.

    `may_move_source` is false for a model that has trained on its source unmoved.
    `template` is the bundled font that it has trained with, which is then not chosen again.
    """
    assert recipe.target
    data = recipe.data
    recipe = evolve(recipe, target=(chosen := _pinned(recipe.target, ())))
    opened = chosen.options.build()
    names = {"target": str(opened)}
    if data.language == AUTO:
        recipe = evolve(
            recipe, data=(data := evolve(data, language=_language(opened, data.frame())))
        )
    everything = opened.load(data.frame())
    _require_images(everything, names["target"])
    _require_labels(recipe, everything, names["target"])
    rows, texts = everything.rows_by_text(), _texts(everything)
    held_out = hold_out(rows, data)
    target = _without(everything, held_out)
    if not target:
        raise GlyphforgeError(
            f"Every text of {names['target']} is held out ({some(held_out)}). "
            "Add more, or pass --set data.held_out=0."
        )
    source, held_out_source, placement, moves_source = None, None, Placement(), False
    if recipe.source:
        chosen = _pinned(_with_template(recipe.source, target, data, template), texts)
        recipe = evolve(recipe, source=chosen)
        opened = chosen.options.build()
        names["source"] = str(opened)
        drawn = opened.load(data.frame(), texts)
        source = _without(drawn, held_out)
        _require_images(source, names["source"])
        _require_labels(recipe, source, names["source"])
        if data.align:
            placement = _fit(source, target, data)
            unplaced, drawn = drawn, opened.load(frame := data.frame(placement), texts)
            ignored = placement != Placement() and all(
                map(np.array_equal, unplaced.inks, drawn.inks)
            )
            if moves_source := ignored and may_move_source:
                drawn = MovedSource(opened).load(frame, texts)
        source, held_out_source = _without(drawn, held_out), drawn.first_of(held_out)
        if data.paired and not source.rows_by_text().keys() & target.rows_by_text().keys():
            if not data.unit.has_natural_width or _needs_pairs(recipe):
                raise GlyphforgeError(
                    f"{names['source']} and {names['target']} share no text, "
                    "which data.paired needs."
                )
            recipe = evolve(recipe, data=evolve(data, paired=0.0))  # no line has a template
    return TrainingData(
        recipe=recipe,
        names=names,
        source=source,
        target=target,
        held_out=held_out,
        held_out_source=held_out_source,
        held_out_target=everything.select(row for text in held_out for row in rows.get(text, ())),
        placement=placement,
        moves_source=moves_source,
    )


def _fit(source: Images, target: Images, data: Data) -> Placement:
    if data.unit.has_natural_width:
        return _word_stretch(source, target, data.frame().margin)
    # A few drawn glyphs tend to be the simple ones, so compare like with like where possible.
    shared = source.first_of(list(target.rows_by_text()))
    return fit_placement((shared if len(shared) >= 50 else source).inks, target.inks)
