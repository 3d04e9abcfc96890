"""Yield and label precision of `glyphforge segment`.

python benchmarks/segmentation.py [FOLDER_OF_REAL_SCANS] [--lines N] [--tuning]

The thresholds were set on what `--tuning` measures: other lines, and every third writer.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import ndimage

from glyphforge.apps.handwriting.segmentation.line import Cut, cut_line
from glyphforge.apps.handwriting.segmentation.pieces import Disagreement
from glyphforge.core.frames import Ink
from glyphforge.reading.fonts.drawing import draw_text, ink_bounds
from glyphforge.reading.fonts.font import Font
from glyphforge.reading.fonts.shaping import PlacedGlyph, shape
from glyphforge.reading.labels.folder import scan_folder
from glyphforge.reading.scans.image_files import read_ink
from glyphforge.support.errors import UnsupportedText
from glyphforge.text.arabic import ligatures
from glyphforge.text.charsets import charset
from glyphforge.text.items import normalize

FONTS = ("noto-naskh-arabic", "noto-nastaliq-urdu")
EM = 64
WRONG_PIXELS = (0.05 * EM) ** 2  # well under one dot
RANKING = charset("urdu-2000")
ZIPF = 1 / np.arange(1, len(RANKING) + 1)


def random_ligature(rng: np.random.Generator) -> str:
    return RANKING[rng.choice(len(RANKING), p=ZIPF / ZIPF.sum())]


def random_line(words: int, rng: np.random.Generator) -> str:
    """Made-up words of real ligatures, the frequent ones more often."""
    text = ""
    while text.count(" ") < words:
        ligature = random_ligature(rng)
        would_join = len(ligatures(ligature + "ا")) == 1
        text += ligature + (" " if would_join or rng.random() < 0.3 else "")
    return text.strip()


def inked(glyphs: list[PlacedGlyph]) -> Iterator[PlacedGlyph]:
    for glyph in glyphs:
        with suppress(UnsupportedText):
            ink_bounds([glyph])
            yield glyph


def draw_layers(font: Font, text: str) -> list[Ink]:
    """The line as the font sets it, one layer per ligature: the truth to judge cuts by."""
    glyphs = list(inked(shape(font, text, "ur")))[::-1]
    counts = [len(list(inked(shape(font, ligature, "ur")))) for ligature in ligatures(text)]
    if sum(counts) != len(glyphs):
        raise UnsupportedText("its ligatures take other glyphs in the line than alone")
    # Text is drawn centred, so two alefs far outside the line hold all layers in register.
    left, bottom, right, top = ink_bounds(glyphs)
    alef = font.shaper.get_nominal_glyph(ord("ا"))
    pins = [PlacedGlyph(font, alef, left - 1, bottom - 1), PlacedGlyph(font, alef, right + 1, top)]
    height = round((top - bottom + 2) * EM)
    return [
        draw_text([*pins, *glyphs[end - count : end]], height, EM)[:, EM // 2 : -EM // 2]
        for count, end in zip(counts, np.cumsum(counts), strict=True)
    ]


def roughen(layers: list[Ink], rng: np.random.Generator) -> list[Ink]:
    """Skew, waver and blur all layers alike."""
    height, width = layers[0].shape
    rows, columns = np.mgrid[:height, :width]
    coarse = rng.normal(0, 0.03 * EM, (2, height // EM + 2, width // EM + 2))
    down, across = (ndimage.map_coordinates(c, [rows / EM, columns / EM]) for c in coarse)
    where = [rows + down + rng.uniform(-0.02, 0.02) * (columns - columns.mean()), columns + across]
    return [
        ndimage.gaussian_filter(ndimage.map_coordinates(layer, where, order=1), 0.7)
        for layer in layers
    ]


def is_right(cut: Cut, layer: Ink) -> bool:
    """Whether the cut has all of its ligature's ink and nothing else."""
    placed = np.zeros_like(layer)
    height, width = cut.ink.shape
    placed[cut.top : cut.top + height, cut.left : cut.left + width] = cut.ink
    wrong = ((layer > 127) & (placed == 0)) | ((placed > 127) & (layer == 0))
    return bool(wrong.sum() < WRONG_PIXELS)


def mistranscribed(text: str, rng: np.random.Generator) -> str:
    """The text with one ligature replaced by another, so that the count still agrees."""
    parts = ligatures(text)
    index = rng.integers(len(parts))
    while (other := random_ligature(rng)) == parts[index]:
        pass
    parts[index] = other
    return " ".join(parts)


def cuts_or_none(ink: Ink, text: str) -> list[Cut]:
    try:
        return cut_line(ink, text)
    except Disagreement:
        return []


def rendered_row(name: str, words: int, rough: bool, lines: int, seed: int) -> str:
    font, rng = Font(f"bundled:{name}"), np.random.default_rng(seed)
    drawn = kept = cut_count = right = refused = 0
    while drawn < lines:
        text = random_line(words, rng)
        try:
            layers = draw_layers(font, text)
        except UnsupportedText:
            continue
        drawn += 1
        layers = roughen(layers, rng) if rough else layers
        ink = np.max(layers, axis=0)
        wrong_text = mistranscribed(text, rng)
        if cuts := cuts_or_none(ink, text):
            kept += 1
            cut_count += len(cuts)
            right += sum(map(is_right, cuts, layers))
            refused += not cuts_or_none(ink, wrong_text)
    return (
        f"| {name} | {words} | {'rough' if rough else 'clean'} | {kept / lines:.0%} "
        f"| {right} of {cut_count} | {refused} of {kept} |"
    )


def report_real(folder: Path, tuning: bool) -> None:
    entries = scan_folder(folder).entries
    writers = sorted({entry.style for entry in entries if entry.style})
    entries = [entry for entry in entries if (entry.style in writers[::3]) == tuning]
    kept, reasons, cut_count = defaultdict(list), Counter[str](), 0
    for entry in entries:
        text = normalize(entry.text or "")
        try:
            cut_count += len(cut_line(read_ink(entry.path), text))
            kept[text].append(True)
        except Disagreement as reason:
            reasons[" ".join(w if w.isascii() else "…" for w in str(reason).split())] += 1
            kept[text].append(False)
    print(
        f"\n{1 - reasons.total() / len(entries):.1%} of {len(entries)} images by "
        f"{len({entry.style for entry in entries})} writers gave {cut_count} ligatures."
    )
    for text, outcomes in sorted(kept.items(), key=lambda item: -len(item[1]))[:10]:
        print(f"{np.mean(outcomes):6.0%} cut: {text} ({len(ligatures(text))} ligatures)")
    for message, count in reasons.most_common():
        print(f"{count:6} set aside: {message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="real scans with transcripts")
    parser.add_argument("--lines", type=int, default=200, help="rendered lines per row")
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    print("| Font | Words | Print | Lines cut | Right cuts | Wrong transcripts refused |")
    print("|---|---|---|---|---|---|")
    for name in FONTS:
        for words, rough in ((1, False), (8, False), (8, True)):
            print(rendered_row(name, words, rough, options.lines, seed=0 if options.tuning else 1))
    if options.folder:
        report_real(options.folder, options.tuning)


if __name__ == "__main__":
    main()
