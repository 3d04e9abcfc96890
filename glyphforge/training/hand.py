"""Learning a hand from real lines: train a reader, align the lines, and cut them into pieces."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import torch
from PIL import Image

from glyphforge.core.frames import Frame, Ink
from glyphforge.core.images import Images
from glyphforge.model.hand.alignment import align
from glyphforge.model.hand.cutting import cut_letters
from glyphforge.model.hand.hand import ALIGNING_CONTEXT, Hand, saved_hand
from glyphforge.model.hand.norms import Norms, recentred, usual_drifts
from glyphforge.model.hand.pieces import collect_pieces
from glyphforge.model.hand.proofreading import proofread
from glyphforge.model.hand.reader import LineReader
from glyphforge.model.header import load_header
from glyphforge.model.run_folder import RunFolder
from glyphforge.model.storage import EMA, DamagedFile, load_weights
from glyphforge.model.training_data import TrainingData
from glyphforge.support.console import log, tracked
from glyphforge.support.errors import UnsupportedText, counted
from glyphforge.text.letters import FEWEST_LETTERS, has_enough_text
from glyphforge.training.reader import train_reader

LEAST_CERTAINTY = 0.4
_MOST_LINES = 2000
_MOST_RESCALED = 1.6


def train_aligner(lines: Images, steps: int, seed: int, device: torch.device) -> LineReader:
    """It is left on the CPU, where it reads one line at a time."""
    return train_reader(lines, steps, seed=seed, device=device, dilations=ALIGNING_CONTEXT).cpu()


def _rescaled(ink: Ink, scale: float) -> Ink:
    scale = np.clip(scale, 1 / _MOST_RESCALED, _MOST_RESCALED)
    size = max(1, round(ink.shape[1] * scale)), round(len(ink) * scale)
    return np.asarray(Image.fromarray(ink).resize(size, Image.Resampling.LANCZOS))


def cut_into_hand(
    reader: LineReader, lines: Images, styles: Sequence[str], frame: Frame
) -> Hand | None:
    """None if the reader can follow too few of the lines."""
    aligned = {}
    for row in tracked("Aligning", range(len(lines))[:: -(-len(lines) // _MOST_LINES)]):
        with suppress(UnsupportedText):
            alignment = align(reader, lines.inks[row], lines.texts[row] or "")
            if alignment.certainty.mean() >= LEAST_CERTAINTY:
                aligned[row] = alignment
    log.info("Aligned %s with their transcripts.", counted(len(aligned), "image"))
    if not has_enough_text(lines.texts[row] for row in aligned):
        return None
    drifts = usual_drifts([lines.inks[row] for row in aligned], list(aligned.values()))
    aligned = {row: recentred(each, lines.inks[row], drifts) for row, each in aligned.items()}
    # The first cuts show each line's size, and the marks that each letter should have.
    first = {row: cut_letters(lines.inks[row], each, {}) for row, each in aligned.items()}
    norms = Norms(list(first.values()))
    cuts = [
        cut_letters(_rescaled(lines.inks[row], 1 / norms.scale(line)), aligned[row], norms.marks)
        for row, line in first.items()
    ]
    indices = {style: index for index, style in enumerate(styles)}
    writers = [indices.get(lines.styles[row] or "", -1) for row in aligned]
    hand = Hand(reader, *collect_pieces(cuts, writers, frame.size))
    return proofread(hand, [lines.texts[row] or "" for row in aligned], frame)


def _kept_in(folder: RunFolder, size: int) -> Hand | None:
    for file, prefix in ((folder.checkpoint, EMA), (folder.model, "")):
        with suppress(DamagedFile, ValueError):
            if load_header(file).step:  # at step 0, other data may have taken the run's place
                return saved_hand(load_weights(file, prefix), size)
    return None


def hand_for(data: TrainingData, folder: RunFolder, device: torch.device) -> Hand | None:
    """The hand that the run already has, or one learned from its training lines, if they allow."""
    recipe, lines = data.recipe, data.target
    if not recipe.hand:
        return None
    if not has_enough_text(lines.texts):
        log.info(
            "The generator will make every sample. To write with the writers' own letters, "
            "the different labels must have %d letters in all.",
            FEWEST_LETTERS,
        )
        return None
    if not (hand := _kept_in(folder, recipe.data.size)):
        log.info("Training a reader, to find the letters of the real images.")
        reader = train_aligner(lines, recipe.hand.reader_steps, recipe.training.seed, device)
        hand = cut_into_hand(reader, lines, data.context().styles, recipe.data.frame())
    if not hand:
        log.warning(
            "The reader could follow too few of the images, so the generator will make every "
            "sample. Check the labels, or start again with more hand.reader_steps."
        )
    return hand
