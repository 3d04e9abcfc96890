"""The ligature paper's Table 5: does generated handwriting lower a recogniser's character error?

    python benchmarks/ligature_table5.py --words FOLDER --jobs 2

FOLDER holds your own words or lines, labelled with their text and writer. The GANs and the
recogniser learn from the training writers alone. The same command continues where it stopped.
"""

import argparse
import inspect
import math
import shutil
import sys
from itertools import product
from pathlib import Path

import numpy as np
import torch
from attrs import evolve, frozen
from experiment import (
    Result,
    Training,
    cell,
    in_parallel,
    parser_for,
    remembered,
    report,
    start,
    table,
)
from glyphforge_builtin.datasets.distorted import distort
from glyphforge_builtin.metrics import augmentation, recogniser
from glyphforge_builtin.metrics.augmentation import augmented
from glyphforge_builtin.metrics.recogniser import Recogniser, Shape
from writers import TRAINING_WRITERS, split_by_writer

from glyphforge import Images, Model, load_model, load_recipe, segment
from glyphforge.apps.report.sheets import contact_sheet
from glyphforge.core.images import fingerprint
from glyphforge.core.pictures import as_picture
from glyphforge.model.training_data import load_training_data
from glyphforge.reading.datasets.image_folder import FolderImages
from glyphforge.reading.datasets.stored_images import frame_scan
from glyphforge.reading.scans.cleaning import ink_mask
from glyphforge.support.devices import choose_device, keep_freed_memory

SEEDS = (0, 1, 2)
ADDED = {
    "nothing": "real images alone",
    "generated": "plus `handwriting` samples",
    "font": "plus distorted font renderings",
    "paper": "plus WGAN-GP ligatures, 50 a class",
}
ADDED_PER_REAL = 5
PAPER_SAMPLES = 50
# The recogniser's height, channels and steps. Every row has the same number of steps.
RECOGNISER = {"cpu": (32, 16, 1200), "paper": (64, 64, 20000)}


def drawn(model: Model, texts: list[str], count: int, seed: int) -> Images:
    images = Images()
    for each in model.draw(texts, count=count, seed=seed):
        if each.ink is not None:
            images.add(each.ink, each.text)
    return images


def distorted_templates(model: Model, texts: list[str], count: int, seed: int) -> Images:
    """The control has the model's own varied templates, so that only the learning is missing."""
    assert model.source
    large, images = evolve(model.frame, size=2 * model.frame.size), Images()
    rng, random = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    for text in model.source.draw(large, texts).rows_by_text():
        for _ in range(count):
            images.add(distort(model.source.vary(large, text, rng), 1, 1.0, random)[0], text)
    return images


@frozen
class Trial:
    """One recogniser, trained on one mix of images and tested on the other writers."""

    added: str
    augment: bool
    seed: int
    run: Path
    writers: tuple[Path, Path]

    def extra(self, real: Images, device: str) -> Images:
        if self.added == "nothing":
            return Images()
        model = load_model(self.run, device=device)
        if self.added == "paper":
            return drawn(model, sorted(model.trained_texts or ()), PAPER_SAMPLES, self.seed)
        texts = list(real.rows_by_text())
        count = math.ceil(ADDED_PER_REAL * len(real) / len(texts))
        if self.added == "generated":
            return drawn(model, texts, count, self.seed)
        return distorted_templates(model, texts, count, self.seed)

    def images(self, language: str, device: str) -> tuple[Images, Images, Images]:
        frame = evolve(
            load_recipe("handwriting", target=self.writers[0]).data.frame(), language=language
        )
        real, test = (FolderImages(folder, None).load(frame) for folder in self.writers)
        extra = self.extra(real, device)
        extra = extra.select(row for row, ink in enumerate(extra.inks) if ink_mask(ink).any())
        # Cropped and scaled as the real ones are, which is what reading them from disk would do.
        return real, extra.with_inks(frame_scan(ink, frame) for ink in extra.inks), test

    def __call__(self, options: argparse.Namespace) -> Result:
        real, extra, test = self.images(options.language, options.device)
        height, channels, steps = RECOGNISER[options.size]
        shape, steps = Shape.to_hold(real, height, channels), options.steps or steps
        # Half of each batch stays real, but for the paper's row: the paper simply adds its samples.
        repeats = ADDED_PER_REAL if self.added in ("generated", "font") else 1
        mixed = sum([real] * repeats, Images()) + extra
        name = f"{self.added}{'-augmented' * self.augment}-{self.seed}"

        def error() -> float:
            print(f"Training the recogniser {name}", file=sys.stderr)
            keep_freed_memory()
            torch.manual_seed(self.seed)
            augment, device = augmented if self.augment else None, choose_device(options.device)
            return Recogniser(mixed, shape, steps, augment, device).error_rate(test)

        file = self.run.with_name("recognisers") / f"{name}.json"
        code = [inspect.getsource(each) for each in (augmentation, recogniser)]
        cer = remembered(file, [fingerprint([mixed, test]), shape, steps, code], error)
        trial = {"added": self.added, "augmented": self.augment, "seed": self.seed, "cer": cer}
        return trial | {"steps": steps, "real": len(real), "extra": len(extra), "test": len(test)}


def train_gans(
    words: Path, folder: Path, options: argparse.Namespace
) -> dict[str, dict[int, Path]]:
    """For each row of the table, the run that it needs at each seed."""
    settings = {"data.held_out": 0.0, "data.language": options.language}
    # Unsuitable data or fonts should fail now, and not after a wait.
    load_training_data(
        load_recipe("handwriting", source=options.template, target=words, settings=settings)
    )
    hands = [
        Training("handwriting", folder / f"words-{seed}", seed, options.template, words, settings)
        for seed in SEEDS
    ]
    runs = dict.fromkeys(("nothing", "generated", "font"), hands)
    shutil.rmtree(cut := folder / "cut-ligatures", ignore_errors=True)
    if segment(words, cut, language=options.language).ligatures:
        recipe = f"{'paper/' * (options.size == 'paper')}ligature-wgan-gp"
        runs["paper"] = [
            Training(recipe, folder / f"wgan-gp-{seed}", seed, None, cut, settings)
            for seed in SEEDS
        ]
    else:
        print("No ligatures could be cut, so the paper's row is left out.", file=sys.stderr)
    in_parallel([*hands, *runs.get("paper", ())], options)
    return {row: {run.seed: run.folder for run in of_row} for row, of_row in runs.items()}


def draw_sheet(trials: list[Trial], language: str, file: Path) -> None:
    """Generated images, then the control's, in four rows each."""
    rows = []
    for trial in trials:
        if trial.added in ("generated", "font") and not trial.augment and trial.seed == SEEDS[0]:
            extra = trial.images(language, "cpu")[1]
            of_texts = list(extra.rows_by_text().values())[:10]
            rows += [[extra.inks[each[n % len(each)]] for each in of_texts] for n in range(4)]
    as_picture(contact_sheet(rows)).save(file)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--words", type=Path, required=True, help="the labelled folder")
    parser.add_argument("--language", default="", help="ur for Urdu")
    parser.add_argument("--template", help="the font that `handwriting` starts from")
    parser.add_argument("--training-writers", type=int, default=TRAINING_WRITERS)
    parser.add_argument("--test-writers", type=int, default=20)
    options = parser.parse_args()
    folder = options.out / options.size / "handwriting"
    writers = split_by_writer(options.words, folder, options.training_writers, options.test_writers)
    runs = train_gans(writers[0], folder, options)
    trials = [
        Trial(added, augment, seed, runs[added][seed], writers)
        for added, augment, seed in product(runs, (False, True), SEEDS)
    ]
    results = in_parallel(trials, options)
    draw_sheet(trials, options.language, folder.with_name("added-words.png"))
    errors = {(t.added, t.augment, t.seed): r["cer"] for t, r in zip(trials, results, strict=True)}

    def cells(added: str, augment: bool) -> list[str]:
        ours, alone = ([errors[row, augment, s] for s in SEEDS] for row in (added, "nothing"))
        changes = [a / b - 1 if b else None for a, b in zip(ours, alone, strict=True)]
        return [cell(ours, digits=2), "" if added == "nothing" else cell(changes, digits=0)]

    rows = [[ADDED[added], *cells(added, False), *cells(added, True)] for added in runs]
    header = ["Training images", "CER %", "Change %", "CER %, augmented", "Change %"]
    report("ligature_table5", results, [table(header, rows)], options)


if __name__ == "__main__":
    start(main)
