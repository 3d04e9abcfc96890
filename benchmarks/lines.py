"""Whether generated lines lower a reader's error on real ones, and what each ingredient adds.

python benchmarks/lines.py kpti-100 KPTI --out runs/lines [--rows ROW ...] [--seeds 0 1 2] [--dev]

KPTI holds the folders train, dev and test-pages, and corpus.txt. For the case `manuscripts`, give
one labelled folder whose files are named PAGE-LINE. The same command continues where it stopped.
"""

import argparse
import hashlib
import json
import shutil
import statistics
from functools import partial
from pathlib import Path
from typing import Any

from attrs import evolve

import glyphforge
from glyphforge import Frame, Images, ImageSource, Model
from glyphforge.apps.handwriting import gain
from glyphforge.model.training_data import TrainingData
from glyphforge.reading.datasets.image_folder import FolderImages
from glyphforge.reading.fonts.font import NASKH
from glyphforge.reading.labels.folder import Entry, scan_folder

STEPS = {"kpti-100": 3000, "kpti-400": 4000, "manuscripts": 3000}
# How each row differs from the recipe's [hand] table.
MIXES: dict[str, dict[str, Any]] = {
    "generated": {},
    "no-plain": {"plain": 0},
    "no-check": {"tolerance": 1},
    "no-template-letters": {},
    "gan-on-all": {
        "plain": 0,
        "pieces": 0,
        "restyled": 0.1,
        "restyled_pieces": 0.9,
        "tolerance": 1,
    },
    "gan-alone": {"plain": 0, "pieces": 0, "restyled": 1, "tolerance": 1},
}
ROWS = ["real-only", "plain-fonts", *MIXES]


def copied(entries: list[Entry], folder: Path) -> Path:
    if not (folder / "labels.tsv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        rows = [f"{entry.path.name}\t{entry.text}\t{entry.style}\n" for entry in entries]
        for entry in entries:
            shutil.copyfile(entry.path, folder / entry.path.name)
        (folder / "labels.tsv").write_text("".join(["file\ttext\twriter\n", *rows]), "utf-8")
    return folder


def split(case: str, data: Path, out: Path, dev: bool) -> tuple[Path, Path, str]:
    """The training folder, the test folder and the text to write."""
    if case != "manuscripts":
        entries = scan_folder(data / "train").entries[:: 4 if case == "kpti-100" else 1]
        test = data / ("dev" if dev else "test-pages")
        return copied(entries, out / "train"), test, (data / "corpus.txt").read_text("utf-8")
    entries = scan_folder(data).entries
    pages = [entry.path.stem.rpartition("-")[0] for entry in entries]
    tested = sorted(set(pages), key=lambda page: hashlib.sha256(page.encode()).digest())[::4]
    train = [entry for entry, page in zip(entries, pages, strict=True) if page not in tested]
    test_entries = [entry for entry in entries if entry not in train]
    # There is no other text of these books, so the training lines are written again.
    text = "\n".join(entry.text or "" for entry in train)
    return copied(train, out / "train"), copied(test_entries, out / "test"), text


class Case:
    def __init__(self, name: str, data: Path, out: Path, dev: bool) -> None:
        self.out = out / name
        self.train, test, self.text = split(name, data, self.out, dev)
        self.test = FolderImages(test, None).load(Frame("word", 48))

    def trained(self, row: str) -> tuple[Model, TrainingData]:
        """A run with no more training than the row needs. The last two have the same pieces."""
        settings: dict[str, object] = {"data.held_out": 0, "metrics": {}, "training.steps": 1}
        run = self.out / ("gan" if row.startswith("gan") else "pieces" if row in MIXES else "fonts")
        if run.name == "fonts":
            settings["hand"] = None
        elif run.name == "gan":
            del settings["training.steps"]
        glyphforge.run("handwriting", source=NASKH, target=self.train, out=run, settings=settings)
        return gain.open_with_data(run, {})

    def added(self, row: str, model: Model, real: Images) -> Images:
        texts = gain.new_texts(model, self.text, real, self.test, gain.ADDED)
        if row not in MIXES:
            return gain.plain_images(model, texts) if row == "plain-fonts" else Images()
        assert model.recipe.hand
        recipe = evolve(model.recipe, hand=evolve(model.recipe.hand, **MIXES[row]))
        model = Model(recipe, model.header, model.generator, model.device, model.hand)
        if row == "no-template-letters":
            model.source.letter = partial(ImageSource.letter, model.source)  # type: ignore[union-attr, method-assign, arg-type]
        return gain.generated_images(model, texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=STEPS)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/lines"))
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS[:3])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--dev", action="store_true", help="Score on the pages for tuning.")
    asked = parser.parse_args()
    case = Case(asked.case, asked.data, asked.out, asked.dev)
    for row in asked.rows:
        files = {s: case.out / f"{'dev-' * asked.dev}{row}-{s}.json" for s in asked.seeds}
        due = [seed for seed, file in files.items() if not file.exists()]
        if due:
            model, data = case.trained(row)
            added = case.added(row, model, data.target)
        for seed in due:
            error = gain.reader_error(model, data.target, added, case.test, STEPS[asked.case], seed)
            files[seed].write_text(json.dumps({"error": error, "added": len(added)}))
        errors = [100 * json.loads(file.read_text())["error"] for file in files.values()]
        spread = f" ± {statistics.stdev(errors):.2f}" if len(errors) > 1 else ""
        print(f"| {row} | {statistics.fmean(errors):.2f}{spread} |", flush=True)


if __name__ == "__main__":
    main()
