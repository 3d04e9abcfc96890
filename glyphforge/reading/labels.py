"""Find a folder's images and their labels, without opening the images."""

from collections import defaultdict
from pathlib import Path

from attrs import frozen

from glyphforge.errors import GlyphforgeError
from glyphforge.reading.label_names import composed, labels_from_names
from glyphforge.reading.label_tables import TABLE_NAMES, Row, read_table
from glyphforge.reading.listing import list_folder
from glyphforge.reading.textfiles import read_text

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"),
    *(".gif", ".webp", ".pbm", ".pgm", ".ppm"),
)


@frozen
class Entry:
    path: Path
    text: str | None  # as labelled, not normalised
    style: str | None = None


@frozen
class Folder:
    """Either every entry has a text or none has."""

    entries: list[Entry]
    skipped: list[tuple[str, str]]  # name and reason


def scan_folder(path: str | Path, encoding: str | None = None) -> Folder:
    """List the images in a folder and below it, in a label table's order or else by name.

    Labels come from a table, or else from `.gt.txt` files, or else from names.
    """
    root = Path(path)
    if not root.is_dir():
        raise GlyphforgeError(f"{root} is not a folder. Give the folder that holds the images.")
    files = list_folder(root).files
    images = list(filter(is_image, files))
    if not images:
        raise GlyphforgeError(
            f"{root} holds no images. Give a folder of {', '.join(IMAGE_SUFFIXES)} files."
        )

    by_lower_case = {name.lower(): name for name in files}
    if table := next((by_lower_case[name] for name in TABLE_NAMES if name in by_lower_case), None):
        folder = _from_table(root / table, images, encoding)
    elif {"trainA", "trainB"} <= {image.partition("/")[0] for image in images}:
        raise GlyphforgeError(
            f"{root} holds two sets of images. "
            f"Give them apart: --source {root / 'trainA'} --target {root / 'trainB'}."
        )
    elif labels := _transcripts(root, images, set(files), encoding):
        folder = _from_labels(root, images, labels, "it has no text in a .gt.txt file")
    elif labels := labels_from_names(root, images):
        folder = _from_labels(root, images, labels, "its name is not a label, as the others' are")
    else:
        folder = Folder([Entry(root / image, None) for image in images], [])

    if not folder.entries:
        name, reason = folder.skipped[0]
        raise GlyphforgeError(
            f"No image in {root} has a label ({name}: {reason}). "
            "Give each image's text, with its path relative to that folder."
        )
    return folder


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def _without_suffix(image: str) -> str:
    return image.rpartition(".")[0]


def _transcripts(
    root: Path, images: list[str], files: set[str], encoding: str | None
) -> dict[str, str]:
    labels = {}
    for image in images:
        # OCR tools name a cleaned copy x.bin.png or x.nrm.png, and keep x.gt.txt.
        transcript = _without_suffix(image).removesuffix(".bin").removesuffix(".nrm") + ".gt.txt"
        if transcript in files:
            labels[image] = read_text(root / transcript, encoding).strip()
    return labels


def _from_labels(root: Path, images: list[str], labels: dict[str, str], reason: str) -> Folder:
    return Folder(
        [Entry(root / image, labels[image]) for image in images if labels.get(image)],
        [(image, reason) for image in images if not labels.get(image)],
    )


class _ImageIndex:
    """Finds the image that a table means. It knows only the folder, so `../` leads nowhere."""

    def __init__(self, images: list[str]) -> None:
        self._by_path = {self._key(image): image for image in images}
        self._by_short_name: defaultdict[str, set[str]] = defaultdict(set)
        for key, image in self._by_path.items():
            name = key.rpartition("/")[2]
            for short in (name, _without_suffix(name), _without_suffix(key)):
                self._by_short_name[short.lower()].add(image)

    @staticmethod
    def _key(name: str) -> str:
        return composed(name).replace("\\", "/").removeprefix("./")

    def find(self, name: str) -> str | None:
        key = self._key(name)
        if key in self._by_path:
            return self._by_path[key]
        matches = self._by_short_name.get(key.lower(), set())
        return next(iter(matches)) if len(matches) == 1 else None


def _from_table(table: Path, images: list[str], encoding: str | None) -> Folder:
    index = _ImageIndex(images)
    rows: dict[str, list[Row]] = {}
    skipped = []
    for row in read_table(table, encoding, lambda cell: index.find(cell) is not None):
        if image := index.find(row.file):
            rows.setdefault(image, []).append(row)
        else:
            skipped.append(
                (row.file, f"it is in {table.name}, but names no one image in the folder")
            )

    entries = []
    for image, (row, *repeats) in rows.items():
        if row.overfull:
            skipped.append(
                (image, f"it has too many cells in {table.name}; put its text in quotes")
            )
        elif any(repeat.text != row.text for repeat in repeats):
            skipped.append((image, f"it has two different texts in {table.name}"))
        elif not row.text:
            skipped.append((image, f"it has no text in {table.name}"))
        else:
            entries.append(Entry(table.parent / image, row.text, row.style or None))
    skipped += [(image, f"it is not in {table.name}") for image in images if image not in rows]
    return Folder(entries, skipped)
