"""The outlines that a folder of scans or photos gives to a font."""

from collections.abc import Mapping
from pathlib import Path

from glyphforge.apps.fonts.files.ufo_files import NEW_FONT_EM
from glyphforge.apps.fonts.scanned.reading import framed_scans, read_paper
from glyphforge.apps.fonts.scanned.setting import set_glyphs
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.apps.fonts.tracing.trace import trace
from glyphforge.reading.fonts.font import Font
from glyphforge.support.console import log, tracked

FAMILY = "Written"
"""Of the font that holds these outlines alone, of which a run keeps a copy."""
_FRAMED_FAMILY, _FRAMED_SIZE = "Scans", 256


def _is_framed(learned: Font) -> bool:
    """Whether a run learned from scans that each filled the em square with their margins."""
    has_spacing = learned.shaper.get_nominal_glyph(ord("\N{NO-BREAK SPACE}"))
    return learned.face_names[0].startswith(_FRAMED_FAMILY) and not has_spacing


def outlines_from_paper(
    path: Path, encoding: str | None, learned: Font | None
) -> Mapping[str, Outline]:
    """`learned` has the glyphs that the font's run trained on, whose sizes then stay."""
    paper = read_paper(path, encoding)
    if paper.sheets.glyphs or not (learned and _is_framed(learned)):
        return set_glyphs(paper, learned)
    # Its generated glyphs, and any edits in the font, were made to match that.
    log.info(
        "This font keeps each scan's margins, as when it was first built. "
        "For hanzi that fill the em and proportional Latin letters, choose a new --out."
    )
    inks = framed_scans(path, encoding, _FRAMED_SIZE)
    return {c: trace(ink, NEW_FONT_EM) for c, ink in tracked("Tracing", inks.items())}
