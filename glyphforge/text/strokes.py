"""The 32 stroke types of StrokeGAN, and each character's strokes in writing order."""

from functools import cache
from importlib.resources import files

STROKES = (
    *("横", "提", "竖", "竖钩", "撇", "点", "捺", "横钩"),
    *("横撇", "横折", "横折钩", "横折提", "横折折", "横折弯", "横折弯钩", "横斜钩"),
    *("横折折撇", "横折折折", "横折折折钩", "横撇弯钩", "竖提", "竖弯", "竖弯钩", "竖折"),
    *("竖折折", "竖折折钩", "竖折撇", "撇折", "撇点", "弯钩", "斜钩", "卧钩"),
)
"""The names of the 32 stroke types, in the order of a stroke code's bits and of the paper's Figure
2."""


@cache
def stroke_sequences() -> dict[str, tuple[int, ...]]:
    """Map each character with stroke data to its strokes, as indices into `STROKES`."""
    index = {name: position for position, name in enumerate(STROKES)}
    table = files("glyphforge") / "bundled" / "strokes.tsv"
    rows = (line.split() for line in table.read_text(encoding="utf-8").splitlines())
    return {character: tuple(index[name] for name in names) for character, *names in rows}


def stroke_names(character: str) -> list[str]:
    """A character's strokes in writing order, or an empty list if they are unknown."""
    return [STROKES[index] for index in stroke_sequences().get(character, ())]
