"""Short lines in a font with few letters, which a reader learns in seconds."""

import numpy as np
from PIL import Image
from tiny import drawn

from glyphforge import Frame

LETTERS = "ابسمهرو"


def random_lines(count, seed, letters=LETTERS):
    rng = np.random.default_rng(seed)
    return [" ".join("".join(rng.choice(list(letters), 3)) for _ in range(3)) for _ in range(count)]


def write_lines(folder, texts, font="bundled:noto-sans-arabic"):
    """By two writers: amal in black, and badr in grey."""
    folder.mkdir()
    rows = ["file\ttext\twriter"]
    for row, ink in enumerate(drawn(texts, Frame("word", 48), font).inks):
        writer, darkness = ("amal", 1.0) if row % 2 else ("badr", 0.7)
        Image.fromarray(255 - (ink * darkness).astype(np.uint8)).save(folder / f"{row:03d}.png")
        rows.append(f"{row:03d}.png\t{texts[row]}\t{writer}")
    (folder / "labels.tsv").write_text("\n".join(rows), encoding="utf-8")
    return folder
