"""Read labels from the names of files and folders."""

import sys
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import regex

from glyphforge.reading.labels.writer_names import doubt_about
from glyphforge.support.errors import GlyphforgeError

_COUNTER = r"(?:[_-]\d+| \(\d+\))?"
_CODE_POINT = regex.compile(rf"(?:[Uu]\+|uni|u(?=\w{{5}})|0x)([0-9A-Fa-f]{{4,6}}){_COUNTER}")
_CHARACTER = regex.compile(rf"([^\p{{ASCII}}]\p{{M}}*){_COUNTER}")
_ARABIC_WORDS = regex.compile(r"(?=\p{L})[\p{Script_Extensions=Arabic}\u200c ]+(?<!\d)")
_BARE_NUMBER = regex.compile(r"[0-9A-Fa-f]{4,6}")
_LIKELY_CHARACTER = regex.compile(r"\p{Han}|\p{Arabic}|(?=\p{Lo})\p{East_Asian_Width=W}")


def labels_from_names(root: Path, images: list[str]) -> dict[str, str]:
    """Map the images (paths relative to `root`) whose own or folder's name spells a text to it."""
    paths = [PurePosixPath(image) for image in images]
    stems, folders = [path.stem for path in paths], [path.parent.name for path in paths]
    texts = list(map(_spelled, stems))
    # A folder whose files name other texts is a writer's or a style's.
    mixed = {f for f, text in zip(folders, texts, strict=True) if text and text != _spelled(f)}
    folders = ["" if folder in mixed else folder for folder in folders]
    texts = [text or _spelled(folder) for text, folder in zip(texts, folders, strict=True)]
    for names in (folders, stems):
        unread = (name for name, text in zip(names, texts, strict=True) if not text)
        code_points = _bare_code_points(root, unread)
        texts = [text or code_points.get(name, "") for name, text in zip(names, texts, strict=True)]
    labels = {image: text for image, text in zip(images, texts, strict=True) if text}
    # One name that happens to read as a text does not make a labelled folder.
    if 2 * len(labels) < len(images):
        return {}
    _require_no_writers(root, labels)
    return labels


def label_in_file_name(image: str) -> str:
    """The text that a file's own name gives beyond doubt, or nothing."""
    return _spelled(image.rpartition("/")[2].rpartition(".")[0])


def _require_no_writers(root: Path, labels: dict[str, str]) -> None:
    words: dict[str, list[Path]] = {}
    for image, text in labels.items():
        if len(text) > 1 and _ARABIC_WORDS.fullmatch(text):
            words.setdefault(text, []).append(root / image)
    if 2 * sum(map(len, words.values())) >= len(labels) and (doubt := doubt_about(words)):
        name, why = doubt
        raise GlyphforgeError(
            f"In {root}, a name such as {name} could be a writer or a text: it {why}. "
            "List the texts in a labels.tsv, with columns file_name, text and writer. "
            f"To use the images without labels, rename it like writer-{name}."
        )


def _character(number: str, base: int = 16) -> str:
    """The printable character with this code point, or nothing."""
    code = int(number, base)
    # The regex package knows newer hanzi than Python's own tables do.
    return chr(code) if code <= sys.maxunicode and regex.match(r"\P{C}", chr(code)) else ""


def composed(name: str) -> str:
    """A file's name as it was typed. macOS decomposes names, and an ASCII locale escapes them."""
    typed = name.encode(errors="surrogateescape").decode(errors="replace")
    return unicodedata.normalize("NFC", typed)


def _spelled(name: str) -> str:
    """The text that a name gives beyond doubt, or nothing."""
    name = composed(name)
    if match := _CODE_POINT.fullmatch(name):
        return _character(match[1])
    if match := _CHARACTER.fullmatch(name):
        return str(match[1])
    return name if _ARABIC_WORDS.fullmatch(name) else ""


def _bare_code_points(root: Path, names: Iterable[str]) -> dict[str, str]:
    """Read names such as 06C38, judged together: only a hex letter rules out serial numbers."""
    characters = {name: _character(name) for name in names if _BARE_NUMBER.fullmatch(name)}
    likely = [name for name, text in characters.items() if _LIKELY_CHARACTER.match(text)]
    has_hex_letters = any(not name.isdigit() and not name.isalpha() for name in likely)
    if has_hex_letters and all(characters.values()):
        return characters
    could_be_code_points = characters and all(
        _LIKELY_CHARACTER.match(text)
        or (name.isdigit() and _LIKELY_CHARACTER.match(_character(name, base=10)))
        for name, text in characters.items()
    )
    if has_hex_letters or (could_be_code_points and any(map(str.isdigit, characters))):
        name = next((name for name in characters if name.isdigit()), next(iter(characters)))
        raise GlyphforgeError(
            f"In {root}, a name such as {name} could be a serial number or a code point. "
            f"Name code points in hex, like U+6C38, and serial numbers like img{name}; "
            "or list the texts in a labels.tsv."
        )
    return {}
