"""`glyphforge generate`: a folder of labelled images from a trained model."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path
from zlib import crc32

from attrs import Factory, asdict, define

from glyphforge.core.images import Images, fingerprint
from glyphforge.core.interfaces import Format
from glyphforge.core.pictures import as_png
from glyphforge.core.recipe.loading import checked_component
from glyphforge.model.drawing import Drawn, Model
from glyphforge.model.opening import load_model
from glyphforge.reading.datasets.image_folder import FolderImages
from glyphforge.reading.listing import data_files
from glyphforge.support.console import progress, warn_skipped
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.output_folder import (
    Note,
    OutputFolder,
    checksums,
    metadata_file,
    output_folder,
)
from glyphforge.support.public_functions import public_function
from glyphforge.support.textfiles import read_text
from glyphforge.text import charsets

MAX_COUNT = 1_000_000


@define
class Generated:
    """What `generate` did."""

    folder: Path
    """The output folder."""
    written: int = 0
    """How many images it holds."""
    missed: dict[str, str] = Factory(dict)
    """The reason for each text or file that gave no image."""
    untrained: list[str] = Factory(list)
    """Texts that may be wrong, because the model has no source and never trained on them."""


def _source_images(model: Model, path: str | Path, encoding: str | None) -> Images:
    if not model.recipe.source:
        raise GlyphforgeError("This model draws from text alone, so it cannot take --images.")
    opened = FolderImages(Path(path), encoding)
    images = opened.load(model.frame)
    # A README among the images is worth a word, but is no image that failed.
    warn_skipped("Passed over", opened.passed_over)
    images.skipped = {k: v for k, v in images.skipped.items() if k not in opened.passed_over}
    return images


def _model_identity(model: Model) -> dict[str, object]:
    weights = (crc32(each.cpu().numpy().tobytes()) for each in model.tensors().values())
    paths = model.recipe.paths().values()
    files = (file for path in paths for file in (data_files(path) if path.is_dir() else [path]))
    return {
        "model": [asdict(model.header), *weights],
        "source": [model.source and str(model.source), checksums(files)],
        "--device": model.device.type,  # each rounds in its own way
    }


def _remaining(
    model: Model,
    items: list[str] | Images,
    finished: Iterable[Note],
    count: int,
    seed: int,
    style: str | None,
) -> Iterator[Drawn]:
    """What follows the `finished` steps. An item gives `count` images, or one miss."""
    before, misses = Counter[str | None](), 0
    for note in finished:
        if "reason" in note:
            misses += 1
        else:
            before[note["text"]] += 1
    first, begun = divmod(before.total() + misses * count, count)
    rows = range(first, len(items))
    for part, each in ((rows[:1], count - begun), (rows[1:], count)) if begun else [(rows, count)]:
        if isinstance(items, Images):
            chosen = items.select(part)
            results = model.translate(chosen, count=each, seed=seed, style=style, before=before)
        else:
            texts = items[part.start : part.stop]
            results = model.draw(texts, count=each, seed=seed, style=style, before=before)
        for drawn in results:
            before[drawn.text] += 1
            yield drawn


@define
class _Rows:
    """Read from disk each time, since there may be millions."""

    folder: OutputFolder

    def __iter__(self) -> Iterator[Note]:
        return (note for note in self.folder.notes() if "reason" not in note)


def _write(folder: OutputFolder, model: Model, results: Iterable[Drawn], total: int) -> int:
    """Gives the number of images that the folder then has."""
    written = sum(1 for _ in _Rows(folder))
    with progress("Generating", total, written) as advance:
        for drawn in results:
            advance()
            if drawn.ink is None:
                folder.add({"text": drawn.text, "reason": drawn.reason or ""}, {})
                continue
            name = f"{written:07d}.png"
            row: Note = {"file_name": name, "text": drawn.text}
            if drawn.style:
                row["style"] = drawn.style
            if drawn.kind:
                row["kind"] = drawn.kind
            if model.trained_texts is not None:
                row["trained_on"] = drawn.text in model.trained_texts
            folder.add(row, {name: as_png(drawn.ink, compress_level=1)})
            written += 1
    return written


@public_function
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
    format: str = "imagefolder",
    lines: bool = False,
    style: str | None = None,
    encoding: str | None = None,
    source: str | Path | None = None,
    device: str = "auto",
    allow_import: Collection[str] = (),
) -> Generated:
    """Write `count` images for each item of one of `text`, `text_file`, `charset` or `images`.

    An item is a character, or for other models a word, or with `lines` a line. Without `style`,
    a model that knows several writers picks one for each image. The same call continues an
    unfinished `out`.
    """
    if sum(given is not None for given in (text, text_file, charset, images)) != 1:
        raise GlyphforgeError("Give exactly one of --text, --text-file, --charset and --images.")
    layout: Format = checked_component("format", format)
    if not 1 <= count <= MAX_COUNT or seed < 0:
        raise GlyphforgeError(f"--count must be from 1 to {MAX_COUNT:,}, and --seed at least 0.")
    result = Generated(Path(out))
    with output_folder(result.folder, "generate") as folder:
        model = load_model(run, source=source, device=device, allow_import=allow_import)
        items: list[str] | Images
        if images is not None:
            items = _source_images(model, images, encoding)
            if layout.needs_labels and not all(items.texts):
                raise GlyphforgeError(f"The format {format} needs labels, and {images} has none.")
            result.missed = dict(items.skipped)
        else:
            if text_file is not None:
                text = read_text(text_file, encoding)
            elif charset is not None:
                text = "\n".join(charsets.charset(charset))
            if not (items := model.items(text or "", lines)):
                raise GlyphforgeError("The text is empty, or only white space.")
        asked = fingerprint([items]) if isinstance(items, Images) else items
        options = {"--count": count, "--seed": seed, "--format": format, "--style": style}
        folder.begin({"text or images": asked, **options, **_model_identity(model)})
        results = _remaining(model, items, folder.notes(), count, seed, style)
        result.written = _write(folder, model, results, len(items) * count)

        untrained = {}
        for note in folder.notes():
            if "reason" in note:
                result.missed[note["text"] or "an image"] = note["reason"]
            elif note["text"] and not note.get("trained_on", True):
                untrained[note["text"]] = "the model never trained on it, so it may be wrong"
        rows = _Rows(folder)
        if result.written:
            labels = chain([metadata_file(rows)], layout.label_files(rows))
            folder.finish(labels, layout.list_files(rows))
        else:
            folder.finish(())
    result.untrained = list(untrained)
    warn_skipped("Drawn but untrained", untrained)
    return result
