"""Filled-in sheets, and photos of them, made from a template's PDF and its list of boxes."""

import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pypdfium2
from attrs import frozen
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy import ndimage
from scipy.spatial.transform import Rotation

from glyphforge import Cell, Ink
from glyphforge.reading.fonts.drawing import draw_text, ink_bounds
from glyphforge.reading.fonts.font import Font
from glyphforge.reading.fonts.glyph_runs import PlacedGlyph

PENS = {"black": (25, 25, 30), "blue": (35, 55, 150), "pencil": (115, 115, 120)}
_PAGE_MM = 297
_GRID = 8  # pixels between the points at which the camera's rays are followed


def printed(pdf: Path, page: int, pixels_per_mm: float = 10) -> Image.Image:
    with pypdfium2.PdfDocument(pdf) as document:
        scale = pixels_per_mm * 25.4 / 72 * (1 - 1e-6)
        picture: Image.Image = document[page - 1].render(scale).to_pil().convert("RGB")
    return picture


def written(
    font: Font, cell: Cell, page_size: tuple[int, int], size: float, shift: Iterable[float]
) -> Ink:
    """A square of twice the box's side, with the font's em in it at `size` times that side."""
    side = round((cell.box[2] - cell.box[0]) * page_size[0])
    glyph = font.shaper.get_nominal_glyph(ord(cell.text))
    run, em = [PlacedGlyph(font, glyph, 0, 0)], size * side
    left, bottom, right, top = ink_bounds(run)
    advance = font.shaper.get_glyph_h_advance(glyph) / font.units_per_em
    middle = font.em_frame[0] / font.units_per_em
    place = np.array([middle - (bottom + top) / 2, (left + right - advance) / 2]) * em
    ink = draw_text(run, 2 * side, em, width=2 * side)
    return np.roll(ink, np.rint(place + side * np.array(list(shift))).astype(int), (0, 1))


def write_on(page: Image.Image, cell: Cell, ink: Ink, pen: str = "black") -> None:
    """Put `ink` with its middle on the middle of the cell's box."""
    left, top, right, bottom = cell.box
    x = round((left + right) / 2 * page.width - ink.shape[1] / 2)
    y = round((top + bottom) / 2 * page.height - ink.shape[0] / 2)
    window = (x, y, x + ink.shape[1], y + ink.shape[0])
    cover = ink[..., None] / np.float32(255)
    if pen == "pencil":  # Graphite catches on the paper's grain.
        cover = cover * np.random.default_rng(x + y).uniform(0.6, 1.2, cover.shape)
    light = 1 - cover * (1 - np.array(PENS[pen]) / 255)
    page.paste(Image.fromarray((np.asarray(page.crop(window)) * light).astype(np.uint8)), window)


@frozen(kw_only=True)
class Camera:
    side: int = 2000
    """Of the photo, the longer one, in pixels."""
    tilt: float = 0.0
    """Degrees between the line of sight and the page's normal."""
    turn: float = 0.0
    curl: float = 0.0
    """Millimetres by which the paper rises."""
    shade: float = 0.0
    """The share of the light that a shadow takes."""
    blur: float = 0.6
    noise: float = 2.0
    quality: int = 85


def _page_points(camera: Camera, random: np.random.Generator) -> NDArray[np.float64]:
    """Where on the page, in millimetres from its middle, each ray of a coarse grid lands."""
    axis, bend = (np.array([np.cos(a), np.sin(a), 0]) for a in random.uniform(0, 2 * np.pi, 2))
    pose = Rotation.from_euler("z", camera.turn, degrees=True)
    pose = pose * Rotation.from_rotvec(np.radians(camera.tilt) * axis)
    eye = np.array([0, 0, 380])
    corners = pose.apply([(x, y, 0) for x in (-105, 105) for y in (-148.5, 148.5)]) + eye
    seen = corners[:, :2] / corners[:, 2:]
    shape = np.array([camera.side * 3 // 4, camera.side])
    shape = shape[::-1] if np.ptp(seen[:, 0]) > np.ptp(seen[:, 1]) else shape
    focal = (shape / np.ptp(seen, axis=0)).min() * random.uniform(0.86, 0.97)
    xs, ys = ((np.arange(side // _GRID) + 0.5) * _GRID - side / 2 for side in shape)
    across = np.stack(np.meshgrid(xs, ys), axis=-1) / focal + (seen.min(0) + seen.max(0)) / 2
    rays = pose.inv().apply(np.dstack([across, np.ones(across.shape[:2])]).reshape(-1, 3))
    origin, height, phase = pose.inv().apply(-eye), np.zeros(len(rays)), random.uniform(0, 6.3)
    for _ in range(4):
        points = origin + rays * ((-height - origin[2]) / rays[:, 2])[:, None]
        along = (points @ bend / 150).clip(-1.2, 1.2)
        height = camera.curl * (0.75 * along**2 + 0.25 * np.sin(4 * along + phase))
    return np.asarray(points[:, :2].T.reshape(2, len(ys), len(xs)))


def _enlarged(coarse: NDArray[np.floating]) -> NDArray[np.float32]:
    size = coarse.shape[1] * _GRID, coarse.shape[0] * _GRID
    picture = Image.fromarray(coarse.astype(np.float32))
    return np.asarray(picture.resize(size, Image.Resampling.BILINEAR))


def photograph(page: Image.Image, camera: Camera, random: np.random.Generator) -> bytes:
    """A JPEG of the page on a table, in uneven light and with a shadow's edge across it."""
    x, y = _page_points(camera, random)
    scale = page.height / _PAGE_MM
    step = scale * np.median(np.hypot(np.diff(x), np.diff(y))) / _GRID
    source = np.asarray(page.convert("L").filter(ImageFilter.GaussianBlur(0.35 * float(step))))
    at = [_enlarged(y * scale + page.height / 2 - 0.5), _enlarged(x * scale + page.width / 2 - 0.5)]
    grey = ndimage.map_coordinates(source, at, np.float32, order=1, cval=random.uniform(50, 200))
    (a, b), (c, d) = ((np.cos(turn), np.sin(turn)) for turn in random.uniform(0, 2 * np.pi, 2))
    edge = (a * x + b * y - random.uniform(-70, 70)) / random.uniform(2, 25)
    light = (1 - camera.shade * (1 + np.tanh(edge)) / 2) * (0.82 + 0.12 * (c * x + d * y) / 180)
    grey = ndimage.gaussian_filter(grey * _enlarged(light), camera.blur)
    grey += camera.noise * random.standard_normal(grey.shape, np.float32)
    file = io.BytesIO()
    picture = Image.fromarray(grey.clip(0, 255).astype(np.uint8))
    picture.convert("RGB").save(file, "JPEG", quality=camera.quality)
    return file.getvalue()


def random_camera(random: np.random.Generator, side: int) -> Camera:
    return Camera(
        side=side,
        tilt=random.uniform(0, 25),
        turn=90 * random.integers(4) + random.uniform(-25, 25),
        curl=random.uniform(0, 10),
        shade=random.uniform(0, 0.55),
        blur=random.uniform(0.5, 1.0) * max(1, side / 2000),
        noise=random.uniform(1, 5),
        quality=int(random.integers(55, 91)),
    )
