"""Read a user's text file."""

import codecs
from pathlib import Path

from glyphforge.support.errors import GlyphforgeError

MAX_TEXT_BYTES = 256 * 2**20


class WrongEncoding(GlyphforgeError):
    """A file's bytes are not text in the encoding that was taken."""


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """Return a file's text, with `\\n` for every newline and no byte order mark.

    A byte order mark names the encoding; without one it is `encoding`, or else UTF-8. Nothing
    is guessed, because the same bytes are often valid as both GBK and Big5.
    """
    path = Path(path)
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise GlyphforgeError(
                f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB for a text file. Split it."
            )
        data = path.read_bytes()
    except OSError as error:
        raise GlyphforgeError(f"Cannot read {path}: {error.strerror}. Check the path.") from error

    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):  # one begins as UTF-16's does
        encoding = "UTF-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "UTF-16"
    elif data.startswith(codecs.BOM_UTF8) or encoding is None:
        encoding = "UTF-8"
    advice = (
        "Save it as UTF-8, or name its encoding with --encoding "
        "(such as gbk, big5, cp1256 or utf-16-le)."
    )
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise WrongEncoding(f"{path} is not {encoding} text. {advice}") from error
    except LookupError as error:
        raise GlyphforgeError(
            f"There is no encoding {encoding!r}. Give --encoding a name such as gbk or big5."
        ) from error
    if "\0" in text:  # Arabic in UTF-16 without a mark is valid UTF-8, and nonsense
        raise WrongEncoding(f"{path} is not {encoding} text, or holds NUL bytes. {advice}")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
