"""Reading fonts whose tables have a wrong length, which systems forgive and fontTools does not."""

import io
import statistics
import struct

from fontTools.ttLib import TTFont, newTable

from glyphforge.apps.fonts.files.metrics import glyph_top

_LENGTHS = {"head": 54, "hhea": 36, "vhea": 36}
_METRICS = {"hmtx": ("hhea", "numberOfHMetrics"), "vmtx": ("vhea", "numberOfVMetrics")}
_CACHES = ("hdmx", "LTSH")  # A system works these out where they are absent.


def read_tables(data: bytes, face: int = 0) -> TTFont:
    """A font file's tables, with those of a wrong length cut or filled."""
    # Recalculating would recompile the designer's glyphs, which otherwise keep their bytes.
    font = TTFont(io.BytesIO(data), fontNumber=face, recalcBBoxes=False)
    lengths = _LENGTHS | {"maxp": 32 if "glyf" in font else 6}
    for tag, length in lengths.items():
        if tag in font and len(raw := font.reader[tag]) > length:
            _replace(font, tag, raw[:length])
    if "vmtx" in font and not ("vhea" in font and font["vhea"].numberOfVMetrics):
        del font["vmtx"]
    for tag in _METRICS:
        if tag in font:
            _fill_metrics(font, tag)
    for tag in _CACHES:
        try:
            font.get(tag)
        except (AssertionError, struct.error, IndexError):
            del font[tag]
    return font


def _replace(font: TTFont, tag: str, raw: bytes) -> None:
    font[tag] = newTable(tag)
    font[tag].decompile(raw, font)


def _fill_metrics(font: TTFont, tag: str) -> None:
    """Glyphs that the table stops short of get its last advance, and sit as the others do."""
    header, count = _METRICS[tag]
    glyphs, raw = font["maxp"].numGlyphs, font.reader[tag]
    pairs = min(getattr(font[header], count), glyphs)
    length = 2 * (pairs + glyphs)
    if len(raw) == length:
        return
    _replace(font, tag, raw[:length].ljust(length, b"\0"))
    known = len(raw) // 4 if len(raw) < 4 * pairs else len(raw) // 2 - pairs
    order, metrics = font.getGlyphOrder(), font[tag]
    given, lacking = order[:known], order[known:]
    advance = metrics[given[-1]][0] if given else font["head"].unitsPerEm
    if tag == "hmtx":
        for name in lacking:
            left = getattr(font["glyf"][name], "xMin", 0) if "glyf" in font else 0
            metrics[name] = metrics[name][0] or advance, left
    elif lacking:
        origins = [metrics[name][1] + glyph_top(font, name) for name in given[-200:]]
        origin = statistics.median_low(origins or [font["hhea"].ascent])
        for name in lacking:
            metrics[name] = metrics[name][0] or advance, origin - glyph_top(font, name)
