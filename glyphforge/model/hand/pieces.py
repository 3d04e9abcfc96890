"""The letters of real lines at one size, as a model keeps them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from attrs import asdict, frozen
from numpy.typing import NDArray
from scipy import ndimage

from glyphforge.core.frames import Ink
from glyphforge.model.hand.alignment import Floats
from glyphforge.model.hand.cutting import CutLetter, CutLine
from glyphforge.model.hand.norms import Norms
from glyphforge.text.letters import Form

LARGEST_PIECE = 4  # in image heights
_SOLID = 96
_KERNING_ROWS = 5
_BAD_CUT = 3.0


@frozen(eq=False)
class Piece:
    """A letter's ink and where it sits. Rows count down from its line's middle row."""

    ink: Ink
    top: float
    left_join: tuple[float, float]
    """The row and column of `ink` at which a stroke leaves for the letter to its left."""
    right_join: tuple[float, float]


def outline(ink: Ink) -> tuple[Floats, Floats]:
    """For each row, where the ink starts and stops. Infinite in a row without ink."""
    solid = ink > min(_SOLID, ink.max() // 2)
    inked = solid.any(axis=1)
    starts = np.where(inked, solid.argmax(axis=1), np.inf)
    return starts, np.where(inked, solid.shape[1] - solid[:, ::-1].argmax(axis=1), -np.inf)


class Frontier:
    """How far to the right the ink of a line reaches so far, row by row."""

    def __init__(self, height: int) -> None:
        self.reach = np.full(height, -np.inf)
        self.overhang = height / 16

    def touching(self, ink: Ink, top: int) -> float:
        """The column at which this ink would just touch the line so far."""
        starts = outline(ink)[0]
        near = ndimage.maximum_filter1d(self.reach, _KERNING_ROWS)[top : top + len(ink)]
        return float(max((near - starts).max(), self.reach.max() - self.overhang - starts.min()))

    def add(self, ink: Ink, top: int, left: int) -> None:
        rows = self.reach[top : top + len(ink)]
        np.maximum(rows, left + outline(ink)[1], out=rows)


def edge_join(ink: Ink, side: int) -> tuple[float, float]:
    """Where a stroke ends at the left (0) or the right (-1) edge of some ink."""
    starts, stops = outline(ink)
    column = stops.max() if side else starts.min()
    rows = np.flatnonzero(np.abs((stops if side else starts) - column) <= 1)
    return (float(np.median(rows)) + 0.5, float(column)) if rows.size else (0.0, 0.0)


@frozen(eq=False, kw_only=True)
class Pieces:
    """One row for each letter, in the order in which they stood in their lines."""

    pixels: Ink
    """The letters' ink, one after another."""
    shapes: NDArray[np.int32]
    form: NDArray[np.int32]
    """An index into the hand's forms."""
    style: NDArray[np.int32]
    follows: NDArray[np.bool_]
    """Whether it stood next to the letter before it."""
    after_space: NDArray[np.bool_]
    corners: NDArray[np.float32]
    """Its top, from the line's middle row, and its left, from the left of the letter before."""
    rises: NDArray[np.float32]
    """How far its top lay below that of the letter before."""
    gaps: NDArray[np.float32]
    """The paper between it and the ink to its left."""
    joins: NDArray[np.float32]
    """`Piece.left_join` and then `right_join`."""
    faults: NDArray[np.float32]
    """How badly it is cut on the left and on the right."""
    oddness: NDArray[np.float32]
    pens: NDArray[np.float32]

    def arrays(self) -> dict[str, NDArray[np.generic]]:
        return asdict(self)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[np.generic]], size: int) -> "Pieces":
        """Raises ValueError for arrays that are not the pieces of a model of this image size."""
        count, limit = len(arrays["form"]), LARGEST_PIECE * size
        columns = {"shapes": (2,), "corners": (2,), "joins": (4,), "faults": (2,)}
        types = dict.fromkeys(("shapes", "form", "style"), "int32")
        types |= {"follows": "bool", "after_space": "bool", "pixels": "uint8"}
        for name, array in arrays.items():
            if array.dtype != types.get(name, "float32"):
                raise ValueError(name)
            if name != "pixels" and array.shape != (count, *columns.get(name, ())):
                raise ValueError(name)
            if (
                name not in ("pixels", "form", "style")
                and np.abs(array.astype(float)).max() > limit
            ):
                raise ValueError(name)
        pieces = cls(**arrays)  # type: ignore[arg-type]
        area = pieces.shapes.prod(axis=1, dtype=np.int64).sum()
        if pieces.shapes.min() < 1 or pieces.pixels.shape != (area,) or pieces.pens.min() <= 0:
            raise ValueError("shapes")
        return pieces


def _rows_of(line: CutLine, norms: Norms, size: int) -> Iterator[dict[str, object]]:
    scale, middle = norms.scale(line), norms.middle_row(line)
    limit = LARGEST_PIECE * size
    frontier = Frontier(max(3 * size, *(cut.top + len(cut.ink) for cut in line.found)))

    def join(cut: CutLetter, to: CutLetter | None, side: int) -> tuple[float, float]:
        if to is None or to.join is None:
            return edge_join(cut.ink, side)
        return to.join[0] - cut.top, to.join[1] - cut.left

    cuts = [cut if cut and max(cut.ink.shape) <= limit else None for cut in line.letters]
    for index, cut in enumerate(cuts):
        if cut is None:
            continue
        before = cuts[index - 1] if index else None
        after = cuts[index + 1] if index + 1 < len(cuts) else None
        # A letter without ink has left it with one of its neighbours.
        lost = before is None and index > 0, after is None and index + 1 < len(cuts)
        gap = cut.left - frontier.touching(cut.ink, cut.top) if before else 0
        frontier.add(cut.ink, cut.top, cut.left)
        step = min(cut.left - before.left, limit) if before else 0
        yield {
            "pixels": cut.ink.ravel(),
            "shapes": cut.ink.shape,
            "form": cut.letter.form,
            "follows": before is not None,
            "after_space": cut.letter.after_space,
            "corners": (cut.top - middle(cut.left + cut.ink.shape[1] / 2), step),
            "rises": cut.top - before.top if before else 0,
            "gaps": np.clip(gap, 0, size),
            "joins": (*join(cut, cut, 0), *join(cut, after, -1)),
            "faults": np.minimum((cut.fault, after.fault if after else 0), _BAD_CUT),
            "oddness": min(norms.oddness(cut, scale), _BAD_CUT) + _BAD_CUT * any(lost),
            "pens": line.pen,
        }


def collect_pieces(
    lines: Sequence[CutLine], styles: Sequence[int], size: int
) -> tuple[Pieces, list[Form]]:
    """The pieces of lines whose letters have one size, and the forms that they show."""
    norms = Norms(lines)
    rows = [
        row | {"style": style}
        for line, style in zip(lines, styles, strict=True)
        for row in _rows_of(line, norms, size)
    ]
    columns: dict[str, list] = {name: [row[name] for row in rows] for name in rows[0]}  # type: ignore[type-arg]
    forms = {form: index for index, form in enumerate(sorted(set(columns["form"])))}
    columns["form"] = [forms[form] for form in columns["form"]]
    arrays = {"pixels": np.concatenate(columns.pop("pixels"))}
    for name, values in columns.items():
        kind = {"shapes": np.int32, "form": np.int32, "style": np.int32}.get(name, np.float32)
        arrays[name] = np.array(values, bool if name in ("follows", "after_space") else kind)
        if arrays[name].dtype == np.float32:
            arrays[name] = arrays[name].clip(-LARGEST_PIECE * size, LARGEST_PIECE * size)
    return Pieces.from_arrays(arrays, size), list(forms)
