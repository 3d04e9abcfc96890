"""The four QR codes of a page. Any three of them give its number and its characters."""

import re
import zlib
from collections.abc import Iterable, Mapping

import numpy as np
import zxingcpp
from attrs import frozen
from numpy.typing import NDArray

from glyphforge.apps.fonts.sheets.layout import COLUMNS, ROWS, Page

PREFIXES = ("GFA", "GFB", "GFC", "GFD")
NEEDED = 3
# These sizes fill a QR code of 29 modules, which still reads at under 3 pixels a millimetre.
_CHECK_BYTES, _SHARE_BYTES, _DIGITS = 3, 44, 73
_NUMBER_BYTES = 2
_TEXT_BYTES = NEEDED * _SHARE_BYTES - _NUMBER_BYTES
_CODE = re.compile(f"({'|'.join(PREFIXES)})([0-9A-Z]{{{_DIGITS}}})")


@frozen
class Code:
    corner: int
    check: bytes
    """Of the whole page, so it also tells which codes belong together."""
    share: bytes


def paginate(characters: Iterable[str]) -> list[Page]:
    """Rare characters take more room in the codes, so their pages have fewer cells."""
    texts = [""]
    for character in characters:
        longer = texts[-1] + character
        if len(longer) > ROWS * COLUMNS or len(longer.encode("utf-16-be")) > _TEXT_BYTES:
            texts.append(character)
        else:
            texts[-1] = longer
    return [Page(number, text) for number, text in enumerate(texts, 1)]


def _check(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)[:_CHECK_BYTES]


def _parity(shares: Iterable[bytes]) -> bytes:
    return bytes(np.bitwise_xor.reduce([np.frombuffer(share, np.uint8) for share in shares]))


def code_modules(page: Page) -> list[NDArray[np.bool_]]:
    """Each code's black squares."""
    text = page.characters.encode("utf-16-be").ljust(_TEXT_BYTES, b"\0")
    data = page.number.to_bytes(_NUMBER_BYTES) + text
    shares = [data[start::NEEDED] for start in range(NEEDED)]
    modules = []
    for prefix, share in zip(PREFIXES, [*shares, _parity(shares)], strict=True):
        digits = np.base_repr(int.from_bytes(_check(data) + share), 36).zfill(_DIGITS)
        code = zxingcpp.create_barcode(prefix + digits, zxingcpp.QRCode, ec_level="L")
        modules.append(np.array(code.to_image(add_quiet_zones=False)) == 0)
    return modules


def parse_code(text: str) -> Code | None:
    """None for a code that is not from a sheet."""
    match = _CODE.fullmatch(text)
    if not match or (value := int(match[2], 36)) >> 8 * (_CHECK_BYTES + _SHARE_BYTES):
        return None
    data = value.to_bytes(_CHECK_BYTES + _SHARE_BYTES)
    return Code(PREFIXES.index(match[1]), data[:_CHECK_BYTES], data[_CHECK_BYTES:])


def page_of(codes: Mapping[int, Code]) -> Page | None:
    """The page that these codes spell, by their corners. None unless it passes its check."""
    if len(codes) < NEEDED:
        return None
    absent = _parity(code.share for code in codes.values())
    shares = [codes[corner].share if corner in codes else absent for corner in range(NEEDED)]
    data = bytes(byte for column in zip(*shares, strict=True) for byte in column)
    if any(code.check != _check(data) for code in codes.values()):
        return None
    text = data[_NUMBER_BYTES:].decode("utf-16-be", errors="replace").rstrip("\0")
    return Page(int.from_bytes(data[:_NUMBER_BYTES]), text[: ROWS * COLUMNS])
