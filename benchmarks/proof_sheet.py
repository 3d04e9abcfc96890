"""The size and speed of a proof sheet with 20,000 glyphs, in headless Chromium.

    python benchmarks/proof_sheet.py

Generating so many would take half an hour, so the bundled Song stands in for the completed font.
The Kai and the sans stand in for each glyph's two other candidates, and its parts are made up.
Each time runs from an event to the frame that shows its result.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from fontTools import subset
from fontTools.ttLib import TTFont

from glyphforge.apps.fonts.completion.rendering import frame_box
from glyphforge.apps.fonts.parts.composer import Origin, UsedPart
from glyphforge.apps.fonts.proof.command import NextCommand
from glyphforge.apps.fonts.proof.contents import Contents, Offer
from glyphforge.apps.fonts.proof.paths import glyph_path, paths_in
from glyphforge.apps.fonts.proof.ranking import Verdict
from glyphforge.apps.fonts.proof.review import blank_review
from glyphforge.apps.fonts.proof.sheet import write_proof_sheet
from glyphforge.reading.fonts.font import Font, font_file
from glyphforge.support.files import write_text

RESULTS = Path(__file__).parent / "results" / "proof-sheet.json"
DRAWN, PARTS, REPEATS = 800, 3000, 7
KEY = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: '%s', bubbles: true}))"
FIND = "search.value = '%s'; search.dispatchEvent(new Event('input', {bubbles: true}))"
CLICK = "document.querySelector('[value=%s]').click()"
ACTIONS = {  # What is timed, and what sets the page up for it.
    "next glyph": (KEY % "ArrowRight", ""),
    "approve": (KEY % "a", ""),
    "pick": (KEY % "2", KEY % "ArrowRight"),
    "scroll far": ("scroller.scrollTop = Math.random() * scroller.scrollHeight", ""),
    "find a radical": (FIND % "氵", FIND % ""),
    "group by part": (CLICK % "byPart", CLICK % "worst"),
    "full view": (KEY % "f", KEY % "Escape"),
}
TIMED = """const done = arguments[0], start = performance.now(); %s;
const frame = () => new Promise(go => requestAnimationFrame(() => setTimeout(go)));
frame().then(frame).then(() => done(performance.now() - start));"""


def large_sheet(folder: Path, count: int) -> tuple[Path, float]:
    """The sheet, and the CPU seconds that writing it took."""
    song, *others = (Font(f"bundled:{name}-sc") for name in ("song", "kai", "hei"))
    random = np.random.default_rng(0)
    shared = [c for c in song.letters if not any(font.lacks(c) for font in others)]
    characters = random.permutation(shared).tolist()[: DRAWN + count]
    drawn, generated = characters[:DRAWN], characters[DRAWN:]
    tables, subsetter = TTFont(font_file(song.path)), subset.Subsetter()
    subsetter.populate(text="".join(characters))
    subsetter.subset(tables)
    tables.save(out := folder / "Large.ttf")

    def origin() -> Origin:
        keys = random.integers(PARTS, size=2).tolist()
        parts = (UsedPart(drawn[k % DRAWN], str(k), 0.5, (0, 0, 500, 800)) for k in keys)
        return Origin(tuple(parts), 1.0)

    contents = Contents(
        name=out.name,
        font=out.read_bytes(),
        units_per_em=song.units_per_em,
        box=frame_box(song, drawn),
        path=paths_in(song),
        source=lambda character: (song, character),
        drawn=set(drawn),
        verdicts=[Verdict(character, 0.0, ()) for character in generated],
        shapes=dict.fromkeys(generated, "00000000"),
        origins={character: origin() for character in generated},
        offers={c: [Offer(glyph_path(font, c), origin()) for font in others] for c in generated},
        approved=(),
        rejected=[],
        held_out=[],
        missed={},
        notes=[],
        remarks=[],
        changes=[],
        review=blank_review(out.name, song, drawn),
        command=NextCommand.of(folder / "Drawn.ttf", out, None, ()),
        text=None,
    )
    start = time.process_time()
    return write_proof_sheet(out, contents), time.process_time() - start


def browser_times(sheet: Path) -> dict[str, int]:
    """Medians, in milliseconds."""
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
    from browser import open_sheet, start_browser  # type: ignore[import-not-found]

    with tempfile.TemporaryDirectory() as profile, start_browser(profile) as browser:
        loads = []
        for _ in range(3):
            open_sheet(browser, sheet)
            loads.append(browser.execute_script("return performance.now()"))
        times = {"open": loads}
        for name, (action, before) in ACTIONS.items():
            for _ in range(REPEATS):
                browser.execute_async_script(TIMED % before)
                times.setdefault(name, []).append(browser.execute_async_script(TIMED % action))
    return {name: round(median(each)) for name, each in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("runs/proof-sheet"))
    parser.add_argument("--glyphs", type=int, default=20_000)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    sheet, seconds = large_sheet(options.work.resolve(), options.glyphs)
    results = {
        "glyphs": options.glyphs,
        "sheet_mb": round(sheet.stat().st_size / 1e6, 1),
        "font_mb": round(sheet.with_name("Large.ttf").stat().st_size / 1e6, 1),
        "write_cpu_seconds": round(seconds, 1),
        "browser_ms": browser_times(sheet),
    }
    write_text(RESULTS, json.dumps(results, indent=2) + "\n")
    print(results)


if __name__ == "__main__":
    main()
