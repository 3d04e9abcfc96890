"""Measure tracing: render real glyphs, trace them, build fonts, and render those again.

    python benchmarks/tracing.py bundled:kai bundled:noto-sans-sc MyFont.ttf

Prints a Markdown table. Points are those that the files store, on and off the curve. Times are
processor time on one core, scaled to 7,000 glyphs.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import uharfbuzz as hb
from fontTools.pens.recordingPen import RecordingPointPen
from fontTools.ttLib import TTFont

from glyphforge.apps.fonts.files.build import build_font
from glyphforge.apps.fonts.files.ufo_files import NEW_FONT_EM
from glyphforge.apps.fonts.tracing.trace import trace
from glyphforge.core.frames import Ink
from glyphforge.reading.fonts.font import Font, font_file
from glyphforge.text.charsets import charset

FULL_FONT = 7000


class Fidelity(NamedTuple):
    mean_overlap: float
    worst_overlap: float
    point_ratio: float

    def __str__(self) -> str:
        return f"{self.mean_overlap:.3f} ({self.worst_overlap:.3f}) | {self.point_ratio:.2f}×"


class Row(NamedTuple):
    font: str
    glyphs: int
    seconds: float
    formats: list[Fidelity]

    def __str__(self) -> str:
        formats = " | ".join(map(str, self.formats))
        return f"| {self.font} | {self.glyphs} | {self.seconds:.0f} s | {formats} |"


def render_em(font: Font, character: str, size: int) -> Ink:
    """What a glyph has inside the em square of a new font, whatever frame training would use."""
    _, top, side = NEW_FONT_EM
    scale, raster = size / font.units_per_em, hb.RasterDraw()
    raster.transform = (scale, 0, 0, scale, 0, size * (1 - top / side))
    raster.extents = hb.RasterExtents(0, 0, size, size, 0)
    raster.draw_glyph(font.shaper, font.shaper.get_nominal_glyph(ord(character)))
    return np.frombuffer(raster.render().buffer, np.uint8).reshape(size, -1)[::-1, :size]


def stored_points(font: Font, characters: list[str]) -> int:
    """The points of these characters' outlines."""
    tables = TTFont(font_file(font.path), fontNumber=font.face)
    glyphs, names, pen = tables.getGlyphSet(), tables.getBestCmap(), RecordingPointPen()
    for character in characters:
        glyphs[names[ord(character)]].drawPoints(pen)
    return sum(operation == "addPoint" for operation, _, _ in pen.value)


def overlap(one: Ink, other: Ink) -> float:
    """Intersection over union of the ink."""
    return float(((one > 127) & (other > 127)).sum() / ((one > 127) | (other > 127)).sum())


def measure(path: str, count: int, size: int, folder: Path) -> Row:
    """One row of the table."""
    font = Font(path)
    characters = [character for character in charset("gb2312") if not font.lacks(character)]
    characters = characters[:: max(len(characters) // count, 1)][:count]
    images = {character: render_em(font, character, size) for character in characters}
    start = time.process_time()
    outlines = {character: trace(ink, NEW_FONT_EM) for character, ink in images.items()}
    seconds = (time.process_time() - start) * FULL_FONT / len(images)

    row = Row(font.face_names[font.face], len(images), seconds, [])
    original_points = stored_points(font, characters)
    for suffix in (".ttf", ".otf"):
        out = folder / f"traced{suffix}"
        build_font(None, outlines, out, family="Traced")
        built = Font(out)
        overlaps = [overlap(ink, render_em(built, c, size)) for c, ink in images.items()]
        points = stored_points(built, characters) / original_points
        row.formats.append(Fidelity(float(np.mean(overlaps)), min(overlaps), points))
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", nargs="+")
    parser.add_argument("--count", type=int, default=300, help="glyphs per font")
    parser.add_argument("--size", type=int, default=256, help="pixels per em")
    options = parser.parse_args()
    print("| Font | Glyphs | Tracing | TTF IoU (worst) | Points | OTF IoU (worst) | Points |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for path in options.fonts:
            print(measure(path, options.count, options.size, Path(folder)))


if __name__ == "__main__":
    main()
