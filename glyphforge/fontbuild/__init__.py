"""From glyph images to a font file. Nothing here imports torch.

`drawn_font` gives the glyphs to train on, `trace` turns generated images into outlines,
`build_font` adds those to the designer's font, and `stroke_faults` ranks them for proofreading.
"""

from glyphforge.fontbuild.build import BuildReport, build_font
from glyphforge.fontbuild.drawn import drawn_font
from glyphforge.fontbuild.faults import Finding, stroke_faults
from glyphforge.fontbuild.outline import Outline
from glyphforge.fontbuild.output import check_output
from glyphforge.fontbuild.planting import plant_fault
from glyphforge.fontbuild.polishing import Polish
from glyphforge.fontbuild.tracing import trace
from glyphforge.fontbuild.ufo_files import NEW_FONT_EM, is_ufo

__all__ = [
    "NEW_FONT_EM",
    "BuildReport",
    "Finding",
    "Outline",
    "Polish",
    "build_font",
    "check_output",
    "drawn_font",
    "is_ufo",
    "plant_fault",
    "stroke_faults",
    "trace",
]
