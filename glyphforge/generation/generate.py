"""`glyphforge generate`: a folder of labelled images from a trained model."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import get_args

from attrs import Factory, define

from glyphforge.console import progress, warn_skipped
from glyphforge.errors import GlyphforgeError, choices
from glyphforge.files import require_empty
from glyphforge.generation.formats import Format, OutputFolder
from glyphforge.generation.model import Model
from glyphforge.generation.saved import load_model
from glyphforge.images import Images
from glyphforge.reading.textfiles import read_text
from glyphforge.registry import plugins
from glyphforge.text import charsets

MAX_COUNT = 1_000_000


@define
class Generated:
    """What `generate` did. `missed` maps each text or file that gave no image to the reason."""

    folder: Path
    written: int = 0
    missed: dict[str, str] = Factory(dict)
    untrained: list[str] = Factory(list)
    """Texts that were drawn by a model which knows only those it trained on."""


def _source_images(model: Model, path: str | Path, encoding: str | None) -> Images:
    if not model.recipe.source:
        raise GlyphforgeError("This model draws from text alone, so it cannot take --images.")
    folder = plugins().find("dataset", "folder").component.load()
    images: Images = folder(path=str(path), encoding=encoding).build().load(model.frame)
    return images


def generate(
    run: str | Path,
    out: str | Path,
    *,
    text: str | None = None,
    text_file: str | Path | None = None,
    charset: str | None = None,
    images: str | Path | None = None,
    count: int = 1,
    seed: int = 0,
    format: Format = "imagefolder",
    lines: bool = False,
    style: str | None = None,
    encoding: str | None = None,
    source: str | Path | None = None,
    device: str = "auto",
    allow_import: Collection[str] = (),
) -> Generated:
    """Write `count` images for each item of one of `text`, `text_file`, `charset` or `images`.

    An item is a character, or for other models a word, or with `lines` a line. Without `style`,
    a model that knows several writers picks one for each image.
    """
    if sum(given is not None for given in (text, text_file, charset, images)) != 1:
        raise GlyphforgeError("Give exactly one of --text, --text-file, --charset and --images.")
    if format not in get_args(Format):
        raise GlyphforgeError(f"There is no format {format!r}. {choices(format, get_args(Format))}")
    if not 1 <= count <= MAX_COUNT or seed < 0:
        raise GlyphforgeError(f"--count must be from 1 to {MAX_COUNT:,}, and --seed at least 0.")
    result = Generated(Path(out))
    require_empty(result.folder)
    model = load_model(run, source=source, device=device, allow_import=allow_import)
    if images is not None:
        given = _source_images(model, images, encoding)
        if format != "imagefolder" and not all(given.texts):
            raise GlyphforgeError(f"The format {format} needs labels, and {images} has none.")
        result.missed, total = dict(given.skipped), len(given)
        results = model.translate(given, count=count, seed=seed, style=style)
    else:
        if text_file is not None:
            text = read_text(text_file, encoding)
        elif charset is not None:
            text = "\n".join(charsets.charset(charset))
        items = model.items(text or "", lines)
        if not items:
            raise GlyphforgeError("The text is empty, or only white space.")
        results, total = model.draw(items, count=count, seed=seed, style=style), len(items)

    untrained = {}
    with (
        closing(OutputFolder(result.folder, format)) as folder,
        progress("Generating", total * count) as advance,
    ):
        for drawn in results:
            advance()
            if drawn.ink is None:
                result.missed[drawn.text or "an image"] = drawn.reason or ""
                continue
            columns: dict[str, object] = {"style": drawn.style} if drawn.style else {}
            if model.trained_texts is not None:
                columns["trained_on"] = drawn.text in model.trained_texts
                if drawn.text and not columns["trained_on"]:
                    untrained[drawn.text] = "the model never trained on it, so it may be wrong"
            folder.add(drawn.ink, drawn.text, columns)
    result.written, result.untrained = folder.written, list(untrained)
    warn_skipped("Drawn but untrained", untrained)
    return result
