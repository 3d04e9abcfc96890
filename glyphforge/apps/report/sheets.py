"""Contact sheets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from glyphforge.core.frames import Ink, canvas
from glyphforge.core.pictures import as_picture
from glyphforge.model.drawing import Model
from glyphforge.model.training_data import TrainingData

_SHEET_WIDTH = 1024
_SAMPLES = 3


def contact_sheet(rows: Sequence[Sequence[Ink | None]]) -> Ink:
    """A grid whose columns are as wide as their widest image. None leaves a cell empty."""
    height = next(len(ink) for row in rows for ink in row if ink is not None)
    empty = np.zeros((height, 1), np.uint8)
    columns = [
        [empty if ink is None else ink for ink in column] for column in zip(*rows, strict=True)
    ]
    stacks = [canvas(column, max(ink.shape[1] for ink in column)) for column in columns]
    return np.hstack([np.vstack(list(stack)) for stack in stacks])


def save_preview(model: Model, training_data: TrainingData, file: Path) -> None:
    """Source, generated and real images in rows, for a few held-out texts."""
    real = training_data.held_out_target or training_data.target
    source = training_data.held_out_source or training_data.source
    most = max(1, _SHEET_WIDTH // model.context.width)
    count = 1 if model.frame.unit.is_glyph else _SAMPLES
    # Of several typefaces one is shown, so that the real row is the generated row's truth.
    style = next(iter(model.context.styles), None) if training_data.has_typefaces() else None
    real = real.by_style().get(style, real) if style else real
    if source is None:
        results = model.draw(list(real.rows_by_text())[:most], count=count, style=style)
    else:
        source = source.select(range(len(source))[:most])
        results = model.translate(source, count=count, style=style)
    drawn = [each for each in results if each.ink is not None]
    if not drawn:
        return
    rows = [[each.ink for each in drawn[sample::count]] for sample in range(count)]
    if source is not None:
        rows.insert(0, [each.source for each in drawn[::count]])
    truths = {text: real.inks[found[0]] for text, found in real.rows_by_text().items()}
    rows.append([truths.get(each.text or "") for each in drawn[::count]])
    as_picture(contact_sheet(rows)).save(file)
