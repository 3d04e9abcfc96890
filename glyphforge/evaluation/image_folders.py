"""Another tool's images, made ready to stand beside a run's."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from attrs import evolve

from glyphforge.core.frames import Frame, Ink, fit_placement
from glyphforge.core.images import Images
from glyphforge.core.recipe.loading import load_recipe
from glyphforge.evaluation.references import References, choose_references
from glyphforge.model.storage import MODEL
from glyphforge.model.training_data import TrainingData, load_training_data
from glyphforge.reading.datasets.image_folder import FolderImages
from glyphforge.reading.datasets.stored_images import BLANK
from glyphforge.reading.labels.checking import checked_label
from glyphforge.reading.labels.folder import scan_folder
from glyphforge.reading.scans.image_files import UnreadableImage, read_ink
from glyphforge.support.errors import GlyphforgeError, UnsupportedText, some
from glyphforge.text.items import normalize
from glyphforge.text.units import unit_of

_RECIPES = {"character": "strokegan", "ligature": "ligature", "word": "handwriting"}
_FEWEST_TO_FIT = 10
# A folder that is further than this from the real glyphs' size or place has other margins.
_SCALE_TOLERANCE, _SHIFT_TOLERANCE = 0.04, 0.015


def training_data_for(
    folders: Collection[Path],
    target: str | Path | None,
    source: str | Path | None,
    recipe: str | Path | None,
) -> TrainingData:
    """The real images, for folders that come without a run."""
    texts: set[str] = set()
    for folder in folders:
        if not (labels := {each.text for each in scan_folder(folder).entries if each.text}):
            raise GlyphforgeError(f"{folder} holds neither {MODEL} nor labelled images.")
        if not target:
            raise GlyphforgeError(
                f"{folder} holds images and no {MODEL}. To score them, name the real ones "
                "with --target, or list a run beside the folder."
            )
        texts |= set(map(normalize, labels))
    name = recipe or _RECIPES[unit_of(texts)]
    settings: dict[str, object] = {"data.held_out": 0.0, "data.held_out_texts": []}
    checked = load_recipe(name, source=source, target=target, settings=settings)
    real = checked.datasets["target"]
    checked = evolve(checked, target=evolve(real, options=real.options.with_texts(texts)))
    # A control made from a source that the other tool never saw would mislead.
    return load_training_data(checked if source or recipe else evolve(checked, source=None))


def _is_framed(ink: Ink, frame: Frame) -> bool:
    return len(ink) == frame.size and (frame.unit.has_natural_width or ink.shape[1] == frame.size)


def _as_they_are(folder: Path, frame: Frame) -> Images | None:
    """Images that all have the frame's size are not cleaned or cropped, as a run's are not."""
    scanned = scan_folder(folder)
    images = Images(skipped=dict(scanned.skipped) | scanned.passed_over)
    for entry in scanned.entries:
        name = entry.name_in(folder)
        try:
            if not _is_framed(ink := read_ink(entry.path, page=entry.page, clean=False), frame):
                return None
            images.add(ink, entry.text and checked_label(entry.text, frame), entry.style)
        except UnreadableImage as error:
            images.skipped[name] = f"it {error.fault}"
        except UnsupportedText as reason:
            images.skipped[name] = str(reason)
    return images


def _as_scans(folder: Path, frame: Frame) -> Images:
    """Blank images stay, unlike in training: they are a tool's failures, and must count."""
    images = FolderImages(folder, None).load(frame)
    images = images.select(range(len(images)))
    for entry in scan_folder(folder).entries if BLANK in images.skipped.values() else ():
        name = entry.name_in(folder)
        if entry.text and images.skipped.get(name) == BLANK:
            paper = np.zeros((frame.size, frame.size), np.uint8)
            images.add(paper, normalize(entry.text, frame.language), entry.style)
            del images.skipped[name]
    return images


def _references(folder: Path, images: Images, corpus: TrainingData, beside_run: bool) -> References:
    """Notes in `images.skipped` what cannot be scored."""
    rows = images.rows_by_text()
    if not beside_run:
        real = corpus.target.rows_by_text()
        images.skipped |= {
            text: "there is no real image of it" for text in rows if text not in real
        }
        if not (texts := [text for text in rows if text in real]):
            raise GlyphforgeError(
                f"{folder} and {corpus.names['target']} share no text. Its labels are {some(rows)}."
            )
        return choose_references(corpus, texts)
    runs = choose_references(corpus)
    drawn = runs.source.rows_by_text() if runs.source else runs.texts
    if not (texts := [text for text in drawn if text in rows]):
        raise GlyphforgeError(
            f"{folder} has none of the texts on which the run is scored ({some(drawn)}). "
            "Draw those, or score the folder alone with --target."
        )
    reason = "the folder lacks it, so its scores do not compare with the run's"
    images.skipped |= {text: reason for text in drawn if text not in rows}
    return runs if len(texts) == len(drawn) else choose_references(corpus, texts)


def _has_margins(ink: Ink) -> bool:
    """Whether it is a glyph on paper. Shrinking noise to a glyph's size would only flatter it."""
    edge = np.concatenate([ink[0], ink[-1], ink[:, 0], ink[:, -1]])
    return bool(ink.max() > 127 and edge.mean() < 32)


def _in_frame_of(real: Images, images: Images) -> tuple[Images, list[str]]:
    """Pixel measures would take other margins for wrong shapes. One move serves all the glyphs."""
    inked = images.select(row for row, ink in enumerate(images.inks) if _has_margins(ink))
    truths = real.first_of([text for text in inked.texts if text])
    if len(truths) < _FEWEST_TO_FIT:
        return images, []
    move = fit_placement(inked.inks, truths.inks)
    rescaled = max(abs(move.scale_x - 1), abs(move.scale_y - 1)) > _SCALE_TOLERANCE
    if not rescaled and max(abs(move.shift_x), abs(move.shift_y)) <= _SHIFT_TOLERANCE:
        return images, []
    note = (
        f"Its glyphs were scaled by {move.scale_x:.2f} x {move.scale_y:.2f} and shifted by "
        f"{move.shift_x:.1%}, {move.shift_y:.1%}, to the real ones' mean size and place."
    )
    return images.with_inks(map(move.resample, images.inks)), [note]


def read_folder(
    folder: Path, corpus: TrainingData, beside_run: bool
) -> tuple[References, Images, list[str]]:
    """What the folder is held against, its images of those texts, and what was done to them."""
    frame, notes = corpus.recipe.data.frame(), list[str]()
    images = _as_they_are(folder, frame) or _as_scans(folder, frame)
    references, rows = _references(folder, images, corpus, beside_run), images.rows_by_text()
    images = images.select(row for text in references.texts for row in rows.get(text, ()))
    if frame.unit.is_glyph:
        images, notes = _in_frame_of(references.real, images)
    return references, images, notes
