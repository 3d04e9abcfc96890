"""`glyphforge ocr-gain`: whether a model's images lower a reader's error on real lines."""

import statistics
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen

from glyphforge.core.images import Images
from glyphforge.model.drawing import Model
from glyphforge.model.hand.mixing import template
from glyphforge.model.opening import open_model, read_model
from glyphforge.model.saved_recipe import saved_recipe
from glyphforge.model.training_data import TrainingData, load_training_data
from glyphforge.reading.datasets.image_folder import FolderImages
from glyphforge.support.console import log, progress, tracked, warn_skipped
from glyphforge.support.devices import reusing_memory
from glyphforge.support.errors import GlyphforgeError, UnsupportedText, counted
from glyphforge.support.public_functions import public_function
from glyphforge.support.textfiles import read_text
from glyphforge.training.reader import train_reader

REAL_ONLY, PLAIN_FONTS, GENERATED = "real_only", "plain_fonts", "generated"
STEPS, ADDED = 3000, 4000
_FEW_CHARACTERS = 2000


@frozen
class OcrGain:
    """What `ocr_gain` measured. Its rows are `real_only`, `plain_fonts` and `generated`."""

    errors: dict[str, list[float]]
    """By row, the character error rate for each seed, from 0 to 1."""
    real_images: int
    """How many real images each reader trained on."""
    added_images: dict[str, int]
    """By row, how many other images it trained on."""
    test_images: int
    """How many real images it was scored on."""
    steps: int
    """The training steps of each reader."""

    def mean(self, row: str) -> float:
        """A row's mean error over the seeds."""
        return statistics.fmean(self.errors[row])

    def spread(self, row: str) -> float | None:
        """The sample standard deviation of a row's errors. None for one seed."""
        return statistics.stdev(self.errors[row]) if len(self.errors[row]) > 1 else None

    def fewer_errors(self, than: str) -> float | None:
        """The share of a row's errors that `generated` avoids. None if that row made none."""
        return 1 - self.mean(GENERATED) / self.mean(than) if self.mean(than) else None

    def as_json(self) -> dict[str, Any]:
        """The object that `ocr-gain --json` prints."""
        rows = {
            row: {
                "mean": self.mean(row),
                "spread": self.spread(row),
                "errors": errors,
                "added_images": self.added_images[row],
            }
            for row, errors in self.errors.items()
        }
        return {
            "rows": rows,
            "fewer_errors_than": {row: self.fewer_errors(row) for row in (REAL_ONLY, PLAIN_FONTS)},
            "real_images": self.real_images,
            "test_images": self.test_images,
            "steps": self.steps,
        }


def open_with_data(
    run: str | Path,
    datasets: Mapping[str, str | Path | None],
    device: str = "auto",
    allow_import: Collection[str] = (),
) -> tuple[Model, TrainingData]:
    """A model of words or lines, and the very data that it trained on."""
    saved = read_model(run)
    recipe = saved_recipe(saved.file, saved.header, datasets, allow_import, for_scoring=True)
    if not (recipe.source and recipe.data.unit.has_natural_width):
        raise GlyphforgeError(f"{run} is not a handwriting model, which writes words or lines.")
    try:
        data = load_training_data(recipe, saved.header.moves_source)
    except GlyphforgeError as error:
        raise GlyphforgeError(f"{error} If the data has moved, give --target.") from error
    if data.fingerprint() != saved.header.data:
        raise GlyphforgeError(
            f"This is not the data that {run} trained on, so its held-out images may not be new "
            "to the model. Name the original with --target, or train again."
        )
    if saved.unfinished:
        log.warning("%s", saved.unfinished)
    return open_model(saved, recipe, device), data


def new_texts(model: Model, text: str, real: Images, test: Images, count: int) -> list[str]:
    """`count` lines of the text, or words if the real images are words, without the test's."""
    has_lines = 2 * sum(" " in (each or "") for each in real.texts) > len(real)
    # A word of the test is also one of the language, but a whole line would give the answer away.
    answers = {each for each in test.texts if each and (has_lines or " " in each)}
    texts = [each for each in model.items(text, has_lines) if each not in answers]
    if not texts:
        raise GlyphforgeError("The text is empty, or has only the transcripts of the test images.")
    order = np.random.default_rng(0).permutation(len(texts))
    return [texts[row] for row in np.resize(order, count)]


def plain_images(model: Model, texts: Sequence[str]) -> Images:
    """The model's templates, as its source draws them."""
    source, images, rng = model.source, Images(), np.random.default_rng(0)
    assert source
    for text in tracked("Drawing fonts", texts):
        with suppress(UnsupportedText):
            images.add(template(source, model.frame, text, rng), text)
    return images


def generated_images(model: Model, texts: Sequence[str]) -> Images:
    """What `generate` would write."""
    images, kinds = Images(), Counter[str]()
    with progress("Generating", len(texts)) as advance:
        for drawn in model.draw(texts):
            advance()
            if drawn.ink is None:
                images.skipped[drawn.text or ""] = drawn.reason or ""
            else:
                images.add(drawn.ink, drawn.text, drawn.style)
                kinds[drawn.kind or "restyled"] += 1
    log.info("Generated: %s.", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()))
    return images


def reader_error(
    model: Model, real: Images, added: Images, test: Images, steps: int, seed: int
) -> float:
    """The error of a new reader, which shares nothing with the model's own."""
    with reusing_memory(model.device):
        reader = train_reader(real, steps, added=added, seed=1 + seed, device=model.device)
    return reader.error_rate(test)


def _test_images(data: TrainingData, folder: str | Path | None, encoding: str | None) -> Images:
    test = data.held_out_target
    if folder is not None:
        test = FolderImages(Path(folder), encoding).load(data.recipe.data.frame())
        trained = {ink.tobytes() for ink in data.target.inks}
        new = [row for row, ink in enumerate(test.inks) if ink.tobytes() not in trained]
        warn_skipped("Left out of the test", test.skipped)
        if len(new) < len(test):
            seen = counted(len(test) - len(new), "image")
            log.warning("Left out of the test: %s that the model trained on.", seen)
        test = test.select(new)
    test = test.select(row for row, text in enumerate(test.texts) if text)
    if not test:
        raise GlyphforgeError(
            "There are no labelled images to test on that the model has not seen. "
            "Give --test with a folder of other pages, or train with data.held_out above 0."
        )
    if sum(len(text or "") for text in test.texts) < _FEW_CHARACTERS:
        log.warning(
            "The test has only %s, so the figures are rough. Give more with --test.",
            counted(len(test), "image"),
        )
    return test


@public_function
def ocr_gain(
    run: str | Path,
    text_file: str | Path,
    *,
    test: str | Path | None = None,
    seeds: int = 3,
    steps: int = STEPS,
    count: int = ADDED,
    encoding: str | None = None,
    source: str | Path | None = None,
    target: str | Path | None = None,
    device: str = "auto",
    allow_import: Collection[str] = (),
) -> OcrGain:
    """Train readers on a run's real images: alone, with plain fonts, and with generated images.

    `count` images are added, of the lines of `text_file`. The readers are scored on the folder
    `test`, or by default on the run's held-out images.
    """
    if min(seeds, steps, count) < 1:
        raise GlyphforgeError("--seeds, --steps and --count must be at least 1.")
    text = read_text(text_file, encoding)
    model, data = open_with_data(run, {"source": source, "target": target}, device, allow_import)
    real, scored = data.target, _test_images(data, test, encoding)
    texts = new_texts(model, text, real, scored, count)
    added = {
        REAL_ONLY: Images(),
        PLAIN_FONTS: plain_images(model, texts),
        GENERATED: generated_images(model, texts),
    }
    warn_skipped("Could not generate", added[GENERATED].skipped)
    if not (added[GENERATED] and added[PLAIN_FONTS]):
        raise GlyphforgeError(f"The model's fonts can draw no line of {text_file}.")
    errors: dict[str, list[float]] = {row: [] for row in added}
    for seed in range(seeds):
        for row, images in added.items():
            errors[row].append(error := reader_error(model, real, images, scored, steps, seed))
            log.info("Seed %d of %d, %s: %.2f%%", seed + 1, seeds, row, 100 * error)
    counts = {row: len(images) for row, images in added.items()}
    return OcrGain(errors, len(real), counts, len(scored), steps)
