import numpy as np
import pytest
from scipy import ndimage

from glyphforge.apps.fonts.tracing.polishing import Polish
from glyphforge.apps.fonts.tracing.trace import trace
from glyphforge.core.frames import Placement
from glyphforge.reading.fonts.drawing import draw_character
from glyphforge.reading.fonts.font import Font

BOX = (0, 1024, 1024)
Y, X = np.mgrid[:256, :256] + 0.5


def soft_cross(tilt, ripple):
    """十 as a model paints it: rippling, with ink gathered in its joins."""
    across = np.minimum(
        8 - abs(Y - 128 + tilt * (X - 128) + ripple * np.sin(X / 3)), 100 - abs(X - 128)
    )
    down = np.minimum(8 - abs(X - 128 + ripple * np.sin(Y / 3)), 100 - abs(Y - 128))
    cover = np.clip(np.maximum(across, down) + 0.5, 0, 1)
    return (255 * ndimage.gaussian_filter(cover, 2)).astype(np.uint8)


def knots(outline):
    return np.array([segment[-1] for contour in outline.contours for segment in contour])


def test_ripples_go():
    ink = soft_cross(tilt=0, ripple=0.7)
    plain, polished = knots(trace(ink, BOX)), knots(trace(ink, BOX, polish=Polish()))
    assert len(polished) < 0.7 * len(plain)


def test_filleted_joins_become_corners():
    polished = knots(trace(soft_cross(tilt=0, ripple=0), BOX, polish=Polish()))
    for join in [(480, 480), (480, 544), (544, 480), (544, 544)]:
        assert np.hypot(*(polished - join).T).min() < 3


@pytest.mark.parametrize(("tilt", "levelled"), [(0.015, True), (0.2, False)])
def test_only_a_nearly_level_stroke_is_levelled(tilt, levelled):
    x, y = knots(trace(soft_cross(tilt, 0), BOX, polish=Polish(level=True))).T
    upper_edge = y[
        (abs(x - 512) > 20) & (abs(x - 512) < 385) & (abs(y - 544 - tilt * (x - 512)) < 8)
    ]
    assert len(upper_edge) >= 2
    assert (np.ptp(upper_edge) <= 1) == levelled


@pytest.mark.parametrize(("font", "square"), [("noto-sans-sc", True), ("kai", False)])
def test_only_a_square_design_is_squared(font, square):
    opened = Font(f"bundled:{font}")
    inks = [draw_character(opened, character, 256, Placement()) for character in "国王春和事"]
    assert Polish.like(inks) == Polish(level=square, upright=square)
