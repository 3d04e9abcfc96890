"""`glyphforge inspect`."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Annotated, Literal

from attrs import asdict
from typer import Argument, Option

import glyphforge
from glyphforge.cli.options import Encoding, Json, Master, print_json, typed_text
from glyphforge.support.console import by_reason
from glyphforge.support.errors import GlyphforgeError, some

if TYPE_CHECKING:
    from glyphforge.apps.inspect import Inspection


def _lines(found: "Inspection") -> Iterator[str]:
    yield f"Dataset: {found.name}"
    if len(found.faces) > 1:
        yield "Faces:"
        for index, name in enumerate(found.faces):
            yield f"  {index} {name}{' (taken)' if index == found.face else ''}"
    if found.instances:
        yield f"Instances: {', '.join(found.instances)}"
    if found.masters:
        names = [f"{name} (taken)" if name == found.master else name for name in found.masters]
        yield f"Masters: {', '.join(names)}"
    texts = f"{found.texts:,} texts" if found.texts else "no known text"
    drawn = f" from {found.charset or 'its own letters'}" if found.faces else ""
    yield f"Images: {found.images:,}, of {texts}{drawn}, each a {found.unit}"
    if found.pages:
        yield "Pages:"
        yield from (f"  {number:>3}  {picture}" for number, picture in found.pages)
    if found.empty:
        yield f"Empty boxes: {len(found.empty):,}: {some(found.empty, 100)}"
    if found.writers:
        counts = [f"{writer} ({count:,})" for writer, count in found.writers.items()]
        yield f"Writers: {len(counts):,}: {some(counts, 10)}"
    if any(covered for covered, _ in found.coverage.values()):
        yield "Coverage:"
        for name, (covered, size) in found.coverage.items():
            if covered or not found.pages:
                yield f"  {name}{covered:>{16 - len(name)},} of {size:,}"
    for reason, names in by_reason(found.skipped).items():
        yield f"Skipped {len(names):,} ({some(names)}): {reason}."
    if found.sheet:
        yield f"Contact sheet: {found.sheet}"


def inspect(
    path: Annotated[
        str,
        Argument(
            metavar="FONT_OR_FOLDER",
            help="A font or its source, a folder of images, photos of sheets or a .gnt file.",
        ),
    ],
    sheet: Annotated[
        Path | None,
        Option(help="A new PNG file for the contact sheet; by default a temporary one."),
    ] = None,
    unit: Annotated[
        Literal["character", "ligature", "word"] | None,
        Option(help="What an image shows; by default the labels decide."),
    ] = None,
    size: Annotated[int, Option(help="The images' height in pixels.")] = 64,
    language: Annotated[str, Option(help="ur folds Arabic letters to Urdu ones.")] = "",
    charset: Annotated[
        str | None, Option(help="What a font draws; by default the set it covers best.")
    ] = None,
    face: Annotated[int | None, Option(help="A collection's face.")] = None,
    instance: Annotated[str | None, Option(help="A variable font's named instance.")] = None,
    master: Master = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Show what a font or folder would give to train on, and what would be skipped."""
    found = glyphforge.inspect(
        path,
        # Not in the current folder, where it could become one of the dataset's images.
        sheet=sheet or Path(tempfile.gettempdir(), f"glyphforge-sheet-{token_hex(4)}.png"),
        unit=unit,
        size=size,
        language=language,
        charset=charset,
        face=face,
        instance=instance,
        master=master and typed_text(master),
        encoding=encoding,
    )
    if as_json:
        print_json(asdict(found))
    else:
        print(*_lines(found), sep="\n")
    if not found.images:
        raise GlyphforgeError(f"{found.name} gives no images to train on.")
