"""Tell the writing on a flattened page from what was printed there."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.apps.fonts.sheets import layout
from glyphforge.core.frames import Ink

Darkness = NDArray[np.float32]
"""The share of the paper's light that is taken away."""

RESOLUTION = 10  # pixels a millimetre, in which the sizes below are
_BLURS = (0.7, 1.0, 1.4, 1.8, 2.3, 2.9, 3.6, 4.4, 5.4)
_SLACK = 5  # the side of the square within which print may be off its place
_FAINTEST = 0.11


def _blur_of(dark: Darkness, marks: NDArray[np.uint8]) -> float:
    """The photo's blur, from how its marks look."""
    reach = round(2.4 * layout.MARK_RADIUS * RESOLUTION)
    centres = [
        ((rows.start + rows.stop) // 2, (columns.start + columns.stop) // 2)
        for rows, columns in ndimage.find_objects(ndimage.label(marks > 127)[0])
    ]
    windows = [np.s_[y - reach : y + reach, x - reach : x + reach] for y, x in centres]
    seen, printed = (np.median([each[w] for w in windows], axis=0) for each in (dark, marks))

    def likeness(blur: float) -> float:
        blurred = ndimage.gaussian_filter(printed, blur)
        return float((blurred * seen).sum() / np.linalg.norm(blurred))

    return max(_BLURS, key=likeness)


def _print(dark: Darkness, layers: NDArray[np.uint8], blur: float) -> tuple[Darkness, Darkness]:
    """How dark the print is likely to be at each pixel, and how dark it could be.

    Printers and scanners make anything of a grey, so each layer's tone is measured.
    """
    likely, most = np.zeros_like(dark), np.zeros_like(dark)
    for layer in layers:
        blurred = ndimage.gaussian_filter(layer, blur, output=np.float32, truncate=3)
        core = layer > 160
        if core.any():
            usual, high = np.quantile(dark[core] / blurred[core], [0.5, 0.85])
            likely += np.float32(usual) * blurred
            most += np.float32(1.2 * high) * blurred
    return likely.clip(0, 0.95), ndimage.maximum_filter(most, _SLACK).clip(0, 1)


def _without_print(dark: Darkness, layers: NDArray[np.uint8], blur: float) -> Darkness:
    likely, most = _print(dark, layers, blur)
    # Ink and print both take away a share of the light.
    ink = ((dark - likely) / (1 - likely)).clip(min=0)
    certain = ((dark - most) / (1 - most).clip(min=0.2)).clip(min=0)
    nearby = ndimage.maximum_filter(certain, _SLACK + 2)
    ink = np.where(most < 0.5, np.minimum(ink, 1.5 * nearby), certain)
    # Dark print hides what is under it. A stroke that shows on both sides runs through.
    bridged = np.minimum(ndimage.grey_closing(ink, size=2 * _SLACK + 3), dark)
    return np.asarray(np.where(most < 0.5, ink, np.maximum(ink, bridged)))


def writing_on(dark: Darkness, layers: NDArray[np.uint8]) -> Ink:
    """The pen's strokes at full strength, with their edges at 128. `layers` is what was printed."""
    dark = ndimage.gaussian_filter(dark, 0.7)
    sample = dark[::7, ::7]
    tone = np.median(sample)
    grain = 1.4826 * np.median(np.abs(sample - tone))  # a standard deviation that ignores ink
    dark = (dark - tone) / (1 - tone)
    blur = _blur_of(dark, layers[-1])
    ink = _without_print(dark, layers, blur)
    ink = (2 * ink - ndimage.gaussian_filter(ink, blur, truncate=3)).clip(0, max(ink.max(), 0.1))

    # An edge is where a stroke has half of its own darkness, so pens and pressure may vary.
    faintest = max(_FAINTEST, 5 * grain)
    peak = ndimage.uniform_filter(ndimage.maximum_filter(ink, round(7 + 2 * blur)), 5)
    share = ink / peak.clip(min=1.5 * faintest)
    pieces, count = ndimage.label(share > 0.5, np.ones((3, 3)))
    inked = pieces > 0
    darkest = np.zeros(count + 1, np.float32)
    np.maximum.at(darkest, pieces[inked], ink[inked])
    pen = np.median(peak[inked]) if count else 0
    beside_print = inked & (ndimage.maximum_filter(layers.max(axis=0), 3) < 64)
    is_stroke = np.bincount(pieces[beside_print], minlength=count + 1) >= 6
    is_stroke &= darkest > max(1.4 * faintest, 0.3 * pen)
    kept = ndimage.maximum_filter(is_stroke[pieces], 5)
    edge_slope = max(1.0, blur / 1.5)
    return np.asarray(255 * (0.5 + edge_slope * (share - 0.5)).clip(0, 1) * kept, np.uint8)
