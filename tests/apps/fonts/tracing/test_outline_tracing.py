import runpy

import numpy as np
import pytest
from fontTools.pens.areaPen import AreaPen
from fontTools.pens.boundsPen import BoundsPen
from places import ROOT
from scipy import ndimage
from small_fonts import block

from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.apps.fonts.tracing.trace import trace
from glyphforge.support.errors import GlyphforgeError

BOX = (0, 1024, 1024)
Y, X = np.mgrid[:256, :256] + 0.5


def inked(depth):
    return (255 * np.clip(depth + 0.5, 0, 1)).round().astype(np.uint8)


def area(outline):
    pen = AreaPen()
    outline.draw(pen)
    return pen.value


def test_rectangle_is_four_lines_placed_between_pixels():
    cover = np.clip(X - 39.75, 0, 1) * (X < 200) * (Y > 20) * np.clip(101 - Y, 0, 1)
    (contour,) = trace((255 * cover).astype(np.uint8), (-100, 900, 1024)).contours
    assert set(contour) == {((x, y),) for x in (61, 700) for y in (498, 820)}


def test_nested_counters_alternate_in_direction():
    ring = np.maximum(abs(X - 128), abs(Y - 128)) // 25
    outline = trace(np.where((ring == 1) | (ring == 3), 255, 0).astype(np.uint8), BOX)
    areas = sorted((area(Outline((contour,))) for contour in outline.contours), key=abs)
    assert areas == [-(200**2), 400**2, -(600**2), 800**2]


def test_circle_is_a_few_curves_without_kinks():
    outline = trace(inked(80 - np.hypot(X - 128, Y - 128)), BOX)
    (contour,) = outline.contours
    assert len(contour) <= 6
    assert area(outline) == pytest.approx(np.pi * 320**2, rel=0.005)
    for before, after in zip(contour[-1:] + contour, contour, strict=False):
        handle, knot, following = (complex(*p) for p in (before[1], before[2], after[0]))
        assert abs(np.angle((following - knot) / (knot - handle), deg=True)) < 2


def test_round_ended_stroke_keeps_straight_sides():
    (contour,) = trace(inked(10 - np.hypot(X - X.clip(50, 200), Y - 128)), BOX).contours
    assert sorted(segment[0][1] for segment in contour if len(segment) == 1) == [472, 552]


def test_specks_and_pinholes_go_but_a_dot_stays():
    ink = np.zeros((256, 256), np.uint8)
    assert trace(ink, BOX) == Outline()
    ink[20:100, 20:100] = ink[150:152, 150:153] = ink[200:207, 200:207] = 255
    ink[50:52, 50:52] = 0
    assert len(trace(ink, BOX).contours) == 2


def test_ink_up_to_the_border_is_closed():
    pen = BoundsPen(None)
    trace(np.full((64, 64), 255, np.uint8), BOX).draw(pen)
    assert pen.bounds == (0, 0, 1024, 1024)


def test_crossing_contours_are_joined():
    crossing = Outline(block(0, 0, 100, 100).contours + block(50, 50, 150, 150).contours)
    joined = crossing.without_overlaps()
    assert (len(joined.contours), area(joined)) == (1, 17500)


@pytest.mark.parametrize("blur", [0, 1, 3])
def test_noise_traces_to_about_its_own_ink(blur):
    field = ndimage.gaussian_filter(np.random.default_rng(blur).normal(size=(64, 64)), blur)
    ink = inked(field / field.std())
    assert area(trace(ink, BOX)) == pytest.approx((ink > 127).sum() * 16**2, rel=0.15)


@pytest.mark.parametrize("font", ["bundled:kai", "bundled:noto-sans-sc"])
def test_real_glyphs_survive_tracing_and_building(font, tmp_path):
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "tracing.py"))
    for result in benchmark["measure"](font, 30, 256, tmp_path).formats:
        assert result.mean_overlap >= 0.97
        assert result.point_ratio <= 2


def test_wrong_arrays_are_refused():
    with pytest.raises(GlyphforgeError, match="square uint8"):
        trace(np.zeros((64, 64)), BOX)


def test_corners_stay_sharp_at_any_angle_and_offset():
    rng, fine = np.random.default_rng(0), (np.arange(512) + 0.5) / 8
    for degrees in [*[0] * 20, *range(5, 90, 4)]:
        centre, turn = complex(*rng.uniform(31, 33, 2)), np.exp(1j * np.radians(degrees))
        local = (fine + 1j * fine[:, None] - centre) * turn
        inside = (abs(local.real) < 20.3) & (abs(local.imag) < 9.6)
        ink = (255 * inside.reshape(64, 8, 64, 8).mean((1, 3))).astype(np.uint8)
        (contour,) = trace(ink, (0, 256, 256)).contours
        assert [len(segment) for segment in contour] == [1, 1, 1, 1], degrees
