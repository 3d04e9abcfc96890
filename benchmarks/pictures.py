"""Draw the manual's pictures from the runs of quality.py: python benchmarks/pictures.py [RUNS]"""

import shutil
import sys
from pathlib import Path

from glyphforge import Ink, load_model
from glyphforge.apps.report.sheets import contact_sheet
from glyphforge.core.pictures import as_picture

IMAGES = Path(__file__).parents[1] / "docs" / "images"
WORDS = ("كتاب", "مدرسة", "الجمهورية", "تثبيت", "شجرة", "يستيقظون")
LINE = "ولد الكاتب سنة 1947 في بيروت"


def handwriting(run: Path) -> Ink:
    """A row for each of three writers. None of these texts was trained on."""
    model = load_model(run)
    rows = [
        [drawn.ink for drawn in model.draw([LINE, *WORDS], style=writer, seed=seed)]
        for seed, writer in enumerate(model.context.styles[-3:])
    ]
    return contact_sheet(rows)


def main(runs: Path) -> None:
    # A run's last preview: its first texts, not picked by eye.
    for name, run in (("strokegan", "strokegan-seed-0"), ("cut", "cut"), ("ligatures", "ligature")):
        shutil.copyfile(max((runs / run / "samples").iterdir()), IMAGES / f"{name}.png")
    as_picture(handwriting(runs / "handwriting")).save(IMAGES / "handwriting.png", optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "runs/quality"))
