"""`glyphforge reading-test`: pages on which people read images without knowing who made them."""

import json
import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from glyphforge.apps.report.html import render
from glyphforge.core.frames import Ink
from glyphforge.core.images import Images
from glyphforge.evaluation.contenders import open_contenders
from glyphforge.reading.labels.checking import is_text
from glyphforge.support.console import log
from glyphforge.support.errors import GlyphforgeError, counted
from glyphforge.support.files import require_empty, write_text
from glyphforge.support.public_functions import public_function

KEY = "key.json"
_MOST_READERS = 1000


def _pages(
    rows: Mapping[str, Images], readers: int, count: int, seed: int
) -> Iterator[list[tuple[str, str, Ink]]]:
    """Each page's questions: who made the image, its text and the image.

    A page shows a text once, or a clear image would give away an unclear one. From page to page
    the text passes to the next maker.
    """
    found = {name: images.rows_by_text() for name, images in rows.items()}
    shared = sorted(filter(is_text, set.intersection(*map(set, found.values()))))
    if not shared:
        raise GlyphforgeError("No text has an image from each of these runs and a real one.")
    rng, names = np.random.default_rng(seed), list(rows)
    texts = [shared[index] for index in rng.permutation(len(shared))[:count]]
    for page in range(readers):
        questions = []
        for index in rng.permutation(len(texts)):
            name, text = names[(index + page) % len(names)], texts[index]
            questions.append((name, text, rows[name].inks[rng.choice(found[name][text])]))
        yield questions


@public_function
def reading_test(
    runs: Sequence[str | Path],
    out: str | Path,
    *,
    readers: int = 5,
    count: int = 100,
    source: str | Path | None = None,
    target: str | Path | None = None,
    recipe: str | Path | None = None,
    seed: int = 0,
    device: str = "auto",
    allow_import: Collection[str] = (),
) -> list[Path]:
    """Write a page for each reader, and the key that `score_answers` needs. Gives the pages.

    The images are those that `compare` scores, mixed with real ones.
    """
    if not 1 <= readers <= _MOST_READERS or count < 1:
        raise GlyphforgeError(f"--readers must be 1 to {_MOST_READERS:,}, and --count 1 or more.")
    require_empty(out := Path(out))
    contenders = open_contenders(
        runs,
        source=source,
        target=target,
        recipe=recipe,
        seed=seed,
        device=device,
        allow_import=allow_import,
    )
    rows, real, frames = dict[str, Images](), Images(), set()
    for contender in contenders:
        rows[str(contender.path)], real = (
            contender.evidence.generated,
            real or contender.evidence.real,
        )
        frames.add(frame := contender.evidence.corpus.recipe.data.frame())
    if len(frames) > 1:
        raise GlyphforgeError(
            "These runs differ in data.size, unit or language, so readers could tell them apart."
        )
    rows["(real)"] = real
    pages = list(_pages(rows, readers, count, seed))
    if readers % len(rows):
        log.info("With a multiple of %d readers, each image is read equally often.", len(rows))
    test = secrets.token_hex(8)  # random, so that it says nothing of the answers
    out.mkdir(parents=True, exist_ok=True)
    truths = [[{"by": name, "text": text} for name, text, _ in page] for page in pages]
    key = {"test": test, "language": frame.language, "makers": list(rows), "pages": truths}
    write_text(out / KEY, json.dumps(key, ensure_ascii=False, indent=1))
    files = [out / f"reader-{number}.html" for number in range(1, readers + 1)]
    for number, (file, page) in enumerate(zip(files, pages, strict=True), start=1):
        inks = [ink for _, _, ink in page]
        write_text(file, render("reading.html", test=test, page=number, inks=inks, unit=frame.unit))
    log.info("Each page has %s.", counted(len(pages[0]), "image"))
    return files
