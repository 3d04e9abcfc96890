"""Fonts that were saved with no memory but a list of generated glyphs, and their runs.

What they do not record is worked out from the run and the proof sheet. Where that fails, a glyph
stays as it is, since it may hold an edit.
"""

import re
from collections.abc import Collection
from pathlib import Path

from attrs import evolve

from glyphforge.apps.fonts.completion.deciding import listed
from glyphforge.apps.fonts.completion.drawings import Drawings
from glyphforge.apps.fonts.completion.inking import GlyphTracer
from glyphforge.apps.fonts.completion.rendering import svg_path
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.completion.store import GlyphStore
from glyphforge.apps.fonts.files.build import Build
from glyphforge.apps.fonts.files.memory import UNKNOWN_SHAPE, Decisions
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.reading.fonts.font import Font

_MOST_EDITS = 20  # If more than this and over half differ, another model made them.


def is_first_format(font: Survey | None) -> bool:
    return bool(font and font.memory and font.memory.decisions is None)


def recover_decisions(font: Survey, input_family: str | None) -> None:
    """A proof sheet lists what was rejected, and what the last build generated."""
    assert font.memory
    path = Path(font.path)
    sheet = path.with_suffix(".proof.html")
    page = sheet.read_text(encoding="utf-8", errors="replace") if sheet.is_file() else ""
    rejected = set(re.findall(r'class="earlier" value="(.)"', page)) - font.characters
    generated = font.memory.generated
    if not isinstance(font.font, Font) and f"<h1>Proof of {path.name}</h1>" in page:
        generated = dict.fromkeys(re.findall(r'class="glyph" value="(.)"', page), UNKNOWN_SHAPE)
    decisions = Decisions(
        characters=listed([*generated, *font.generated, *rejected]),
        rejected=listed(rejected) or None,
        family=font.family if font.family != input_family else None,
    )
    font.remember(evolve(font.memory, generated=generated, decisions=decisions))


def recover_generated(font: Survey, store: GlyphStore, scratch: Path) -> None:
    """Generate a binary font's glyphs again, to see which of them were edited."""
    assert font.memory
    doubted = [c for c, shape in font.generated.items() if shape == UNKNOWN_SHAPE]
    if not doubted or not isinstance(font.font, Font):
        return
    trial = scratch / ("trial.ttf" if "glyf" in font.tables() else "trial.otf")
    main = store.sources.main
    made: dict[str, str] = {}
    # Such a font may have been made from another source than its model learned from.
    for source in filter(None, (main, store.sources.named, *store.sources.relatives[:1])):
        left = [c for c in doubted if made.get(c) != font.shapes[c] and not source.lacks(c)]
        if not left:
            continue
        if source is main:
            outlines = store.outlines(left)
        else:
            tracer = GlyphTracer(store.tracer.model, Sources(source), store.learned, store.box)
            outlines = dict(zip(left, tracer.outlines(left), strict=True))
        made |= Build(base=font, out=trial, earlier=None, glyphs=outlines).run().memory.generated
    edited = {c for c, shape in made.items() if shape != font.shapes[c]}
    if len(edited) > max(_MOST_EDITS, len(made) / 2):
        made = {c: shape for c, shape in made.items() if c not in edited}
    font.remember(evolve(font.memory, generated=font.memory.generated | made))


def recover_input_shapes(
    font: Survey, now: dict[str, str], drawings: Drawings, learned: Font | None
) -> None:
    """Where the input is as it was in training, a drawn glyph that differs from it was edited."""
    assert font.memory
    before: Collection[str] = (
        [] if learned is None else list(map(chr, learned.shaper.face.unicodes))
    )
    same = {c for c in before if learned and svg_path(learned, c) == svg_path(drawings.font, c)}
    drawn = font.characters - font.memory.generated.keys()
    shapes = {c: font.shapes[c] for c in drawn if c in now or c in before}
    font.remember(evolve(font.memory, input_shapes=shapes | {c: now[c] for c in same if c in now}))
