"""Draw sheets as a PDF. Text is drawn as outlines, so that every printer shows the same."""

import io
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import numpy as np
import pypdfium2
from fontTools.pens.basePen import BasePen
from numpy.typing import NDArray
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import FILL_NON_ZERO, Canvas

from glyphforge.apps.fonts.sheets import layout
from glyphforge.apps.fonts.sheets.codes import code_modules
from glyphforge.apps.fonts.sheets.layout import BOX, Page, box_corner, is_wide
from glyphforge.reading.fonts.font import Font
from glyphforge.text.charsets import is_hanzi

Colour = tuple[float, float, float]

_GREYS: list[Colour] = [(0.66,) * 3, (0.35,) * 3, (0.0,) * 3]
_ONE_CHANNEL_EACH: list[Colour] = [(0, 1, 1), (1, 0, 1), (1, 1, 0)]
_RULE, _TICK, _LABEL = 0.22, 1.0, 3.7
# A photo's labels are taken out by drawing them again, so these fonts must stay the same.
_FONTS = ("bundled:noto-sans-sc", "bundled:noto-sans-tc", "bundled:hei-sc", "bundled:hei-tc")
_WRITING = (
    "用深色笔，照着格子左上方的字，每格写一个，大小尽量一致。",
    "字母和数字写在格内的实线上；标点写在它平时所在的位置。",
    "不想写的格子可以空着。请勿涂画四角的二维码和格间的圆点。",
    "With a dark pen, write in each box the character shown above it.",
    "Letters and digits stand on the solid line. Put punctuation in its usual place.",
    "You may leave boxes empty. Keep the corner codes and the dots clean.",
)
_PHOTOGRAPHING = (
    "写完后把纸放平，每页拍一张照片或扫描，四个二维码都要拍到。",
    "把照片放进同一个文件夹（例如 photos），然后运行下面的命令。",
    "Lay the page flat, and photograph or scan it with all four codes in view.",
    "Put the pictures in one folder, such as photos, and run:",
    "glyphforge complete photos --out MyHand.ttf",
)


@cache
def _fonts() -> list[Font]:
    return [Font(name) for name in _FONTS]


def label_fonts(characters: Collection[str]) -> list[Font]:
    """The fonts to print labels in, with the one for these characters' region first."""
    hanzi = list(filter(is_hanzi, characters))
    regional = sorted(_fonts()[:2], key=lambda font: sum(bool(font.lacks(c)) for c in hanzi))
    return regional + _fonts()[2:]


def has_label(character: str) -> bool:
    """Whether it can be printed. Any other is labelled with its code point."""
    return any(not font.lacks(character) for font in _fonts())


class _PathPen(BasePen):  # type: ignore[misc]
    def __init__(self, path: Any) -> None:
        super().__init__()
        self._path = path

    def _moveTo(self, point: tuple[float, float]) -> None:
        self._path.moveTo(*point)

    def _lineTo(self, point: tuple[float, float]) -> None:
        self._path.lineTo(*point)

    def _curveToOne(self, *points: tuple[float, float]) -> None:
        self._path.curveTo(*(value for point in points for value in point))

    def _closePath(self) -> None:
        self._path.close()


def _write(
    canvas: Canvas, text: str, x: float, y: float, size: float, fonts: Sequence[Font]
) -> None:
    for character in text:
        font = next((font for font in fonts if not font.lacks(character)), _fonts()[0])
        glyph, scale = font.shaper.get_nominal_glyph(ord(character)), size / font.units_per_em
        if character != " ":
            font.shaper.draw_glyph_with_pen(glyph, _PathPen(path := canvas.beginPath()))
            canvas.saveState()
            canvas.transform(scale, 0, 0, -scale, x, y)
            canvas.drawPath(path, stroke=0, fill=1, fillMode=FILL_NON_ZERO)
            canvas.restoreState()
        x += scale * font.shaper.get_glyph_h_advance(glyph)


def _draw_box(canvas: Canvas, character: str, left: float, top: float) -> None:
    canvas.rect(left, top, BOX, BOX)
    if is_wide(character):
        for start in (0, BOX - _TICK):
            canvas.line(left + start, top + BOX / 2, left + start + _TICK, top + BOX / 2)
            canvas.line(left + BOX / 2, top + start, left + BOX / 2, top + start + _TICK)
        return
    baseline, x_height = top + layout.BASELINE * BOX, top + layout.X_HEIGHT * BOX
    canvas.line(left, baseline, left + BOX, baseline)
    for start in (0, BOX - 2 * _TICK):
        canvas.line(left + start, x_height, left + start + 2 * _TICK, x_height)


def _draw_grid(canvas: Canvas, page: Page, colours: Sequence[Colour]) -> None:
    """Begin a page with its rules, labels and marks, each in its own colour."""
    canvas.transform(mm, 0, 0, -mm, 0, layout.PAPER[1] * mm)
    canvas.setLineWidth(_RULE)
    canvas.setStrokeColorRGB(*colours[0])
    canvas.setFillColorRGB(*colours[1])
    fonts = label_fonts(page.characters)
    for cell, character in enumerate(page.characters):
        left, top = box_corner(cell)
        _draw_box(canvas, character, left, top)
        if has_label(character):
            _write(canvas, character, left + 0.6, top - 1.1, _LABEL, fonts)
        else:
            _write(canvas, f"U+{ord(character):04X}", left + 0.6, top - 1.1, 0.7 * _LABEL, fonts)
    canvas.setFillColorRGB(*colours[2])
    for x, y in layout.marks():
        canvas.circle(x, y, layout.MARK_RADIUS, stroke=0, fill=1)


def _draw_codes(canvas: Canvas, page: Page) -> None:
    for corner, modules in enumerate(code_modules(page)):
        (left, top), side = layout.code_corners(corner)[0], layout.CODE_SIDE / len(modules)
        path = canvas.beginPath()  # One path leaves no seams between the squares.
        for row, column in np.argwhere(modules):
            path.rect(left + column * side, top + row * side, side, side)
        canvas.drawPath(path, stroke=0, fill=1, fillMode=FILL_NON_ZERO)


def _draw_instructions(canvas: Canvas, number: int, total: int) -> None:
    left = layout.LEFT + layout.CODE_SIDE + 6
    title = f"glyphforge    第 {number} 页，共 {total} 页    Page {number} of {total}"
    _write(canvas, title, left, layout.TOP + 3.2, 3.8, _fonts())
    starts = (layout.TOP + 8.2, layout.BOTTOM - layout.CODE_SIDE + 7)
    for start, lines in zip(starts, (_WRITING, _PHOTOGRAPHING), strict=True):
        for row, line in enumerate(lines):
            _write(canvas, line, left, start + 4.1 * row, 3.0, _fonts())


def _new_canvas() -> Canvas:
    size = layout.PAPER[0] * mm, layout.PAPER[1] * mm
    return Canvas(io.BytesIO(), pagesize=size, invariant=True)


def sheets_pdf(pages: Sequence[Page]) -> bytes:
    canvas = _new_canvas()
    canvas.setTitle("glyphforge")
    for page in pages:
        _draw_grid(canvas, page, _GREYS)
        _draw_codes(canvas, page)
        _draw_instructions(canvas, page.number, len(pages))
        canvas.showPage()
    return bytes(canvas.getpdfdata())


def printed_layers(page: Page, pixels_per_mm: int) -> NDArray[np.uint8]:
    """How much of each pixel the page's rules, its labels and its marks cover, as three images."""
    canvas = _new_canvas()
    _draw_grid(canvas, page, _ONE_CHANNEL_EACH)
    with pypdfium2.PdfDocument(canvas.getpdfdata()) as document:
        scale = pixels_per_mm / mm * (1 - 1e-6)  # since sizes are rounded up
        picture = document[0].render(scale).to_pil().convert("RGB")
    return np.array([255 - np.asarray(channel) for channel in picture.split()])
