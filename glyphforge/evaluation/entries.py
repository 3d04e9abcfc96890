"""Opening the runs and image folders that are to be compared."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen

from glyphforge.corpus import Corpus, load_corpus
from glyphforge.devices import choose_device
from glyphforge.errors import GlyphforgeError, some
from glyphforge.evaluation.evidence import Evidence
from glyphforge.evaluation.gathering import choose_references, gather_evidence
from glyphforge.generation.saved import model_file, open_model, saved_recipe
from glyphforge.images import Images
from glyphforge.reading.labels import scan_folder
from glyphforge.reading.scans import BLANK
from glyphforge.recipe.loading import checked_dataset, load_recipe
from glyphforge.storage import load_header
from glyphforge.text.charsets import charset
from glyphforge.text.items import normalize
from glyphforge.text.labels import unit_of
from glyphforge.training.folder import MODEL, RunFolder, defining_settings

_CHARSETS = ("gb2312-1", "gb2312", "big5-1")
_RECIPES = {"character": "strokegan", "ligature": "ligature", "word": "handwriting"}


@frozen
class Entry:
    """A run or a folder of images, ready to be scored."""

    path: Path
    evidence: Evidence
    step: int | None = None
    training_seed: int | None = None
    training: str | None = None
    """Equal for runs that differ in their seed alone."""


def _is_image_folder(path: Path) -> bool:
    return path.is_dir() and not ((path / MODEL).exists() or RunFolder(path).checkpoint.exists())


def _training(header: Mapping[str, Any]) -> str:
    settings = defining_settings(header["recipe"])
    del settings["training.seed"]
    return json.dumps(
        [settings, header["step"], header["data"], header.get("code")], sort_keys=True
    )


def _folder_images(folder: Path, corpus: Corpus) -> Images:
    """Blank images stay, unlike in training: they are a tool's failures, and must count."""
    frame = corpus.recipe.data.frame()
    images = checked_dataset({"use": "folder", "path": str(folder)}).build().load(frame)
    if BLANK in images.skipped.values():
        images = images.select(range(len(images)))
        for entry in scan_folder(folder).entries:
            name = entry.path.relative_to(folder).as_posix()
            if entry.text and images.skipped.get(name) == BLANK:
                paper = np.zeros((frame.size, frame.size), np.uint8)
                images.add(paper, normalize(entry.text, frame.language), entry.style)
                del images.skipped[name]
    return images


def _folder_entry(folder: Path, corpus: Corpus, own_texts: bool, seed: int, device: str) -> Entry:
    """Without `own_texts`, the folder is held to the texts on which a run of `corpus` is scored."""
    images = _folder_images(folder, corpus)
    rows, real = images.rows_by_text(), corpus.target.rows_by_text()
    if own_texts:
        if not (texts := [text for text in rows if text in real]):
            raise GlyphforgeError(
                f"{folder} and {corpus.names['target']} share no text. Its labels are {some(rows)}."
            )
        skipped = {text: "there is no real image of it" for text in rows if text not in real}
        references = choose_references(corpus, texts)
    else:
        references = choose_references(corpus)
        skipped = {text: "the folder lacks it" for text in references.texts if text not in rows}
        if len(skipped) == len(references.texts):
            raise GlyphforgeError(
                f"{folder} has none of the texts on which the run is scored "
                f"({some(references.texts)}). Draw those, or score the folder alone with --target."
            )
    chosen = images.select(row for text in references.texts for row in rows.get(text, ()))
    chosen.skipped = images.skipped | skipped
    return Entry(folder, references.evidence(chosen, seed, choose_device(device)))


@frozen(kw_only=True)
class Opener:
    source: str | Path | None
    target: str | Path | None
    recipe: str | Path | None
    seed: int
    device: str
    allow_import: Collection[str]

    def _run(self, run: Path) -> Entry:
        file = model_file(run)
        header = load_header(file)
        datasets = {"source": self.source, "target": self.target}
        recipe = saved_recipe(file, header, datasets, self.allow_import, with_metrics=True)
        model = open_model(file, header, recipe, self.device)
        try:
            corpus = load_corpus(recipe)
        except GlyphforgeError as error:
            hint = "If the run's data has moved, name it with --source or --target."
            raise GlyphforgeError(f"{error} {hint}") from error
        if corpus.fingerprint() != header["data"]:
            raise GlyphforgeError(
                f"The data of {run} has changed since it trained, so its held-out texts may have "
                "too. Name the original with --source or --target."
            )
        evidence = gather_evidence(model, corpus, self.seed)
        return Entry(run, evidence, header["step"], recipe.training.seed, _training(header))

    def _corpus_for(self, folders: Sequence[Path]) -> Corpus:
        """The real images, for folders that come without a run."""
        texts = set()
        for folder in folders:
            if not (labels := {each.text for each in scan_folder(folder).entries if each.text}):
                raise GlyphforgeError(f"{folder} holds neither {MODEL} nor labelled images.")
            texts |= set(map(normalize, labels))
        if not self.target:
            raise GlyphforgeError(
                f"{folders[0]} holds images and no {MODEL}. To score them, name the real ones "
                "with --target, or list a run beside the folder."
            )
        name = self.recipe or _RECIPES[unit_of(texts)]
        settings = {"data.held_out": 0.0, "data.held_out_texts": []}
        recipe = load_recipe(name, source=self.source, target=self.target, settings=settings)
        if recipe.target and hasattr(recipe.target.options, "charset") and not self.recipe:
            holding = next((each for each in _CHARSETS if texts <= set(charset(each))), "")
            settings["data.target.charset"] = holding
            recipe = load_recipe(name, source=self.source, target=self.target, settings=settings)
        # A control made from a source that the other tool never saw would mislead.
        return load_corpus(recipe if self.source or self.recipe else evolve(recipe, source=None))

    def entries(self, paths: Sequence[Path]) -> Iterator[Entry]:
        """One at a time, in order. Folders are scored as the first run is, if there is one."""
        if not paths:
            raise GlyphforgeError("Name a run or a folder of labelled images.")
        folders = list(filter(_is_image_folder, paths))
        first = next((self._run(path) for path in paths if path not in folders), None)
        if first and self.recipe:
            raise GlyphforgeError(
                f"--recipe is for folders alone. The run {first.path} has its own."
            )
        corpus = first.evidence.corpus if first else self._corpus_for(folders)
        for path in paths:
            if path in folders:
                yield _folder_entry(path, corpus, first is None, self.seed, self.device)
            else:
                yield first if first and path == first.path else self._run(path)
