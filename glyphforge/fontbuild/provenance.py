"""The marks that tell generated glyphs from drawn ones."""

import hashlib
import json
from collections.abc import Collection

from fontTools.ttLib import TTFont, newTable
from ufoLib2.objects import Glyph

GENERATED_KEY = "org.glyphforge.generated"
"""In a UFO glyph's lib: the hash of its shape as it was generated."""
MARK_COLOUR = "1,0.6,0.2,1"
_META_TAG = "GFGN"  # A private entry of the `meta` table: the generated characters, in UTF-8.


def generated_codes(font: TTFont) -> set[int]:
    """The code points that a binary font records as generated."""
    recorded = font["meta"].data[_META_TAG] if is_built_here(font) else b""
    return set(map(ord, recorded.decode(errors="ignore")))


def record_generated(font: TTFont, codes: Collection[int]) -> None:
    """Replace a binary font's record of its generated code points."""
    if "meta" not in font:
        font["meta"] = newTable("meta")
    font["meta"].data[_META_TAG] = "".join(map(chr, sorted(codes))).encode()


def is_built_here(font: TTFont) -> bool:
    """Whether a binary font is an output of `build_font`."""
    return "meta" in font and _META_TAG in font["meta"].data


def digest(value: object) -> str:
    """A short hash of plain data, in which 1 and 1.0 are the same."""
    plain = json.loads(json.dumps(value, default=repr), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


def shape_hash(glyph: Glyph) -> str:
    """A hash of outline and width that survives an editor reordering contours or start points."""
    contours = [sorted((p.x, p.y, p.type is None) for p in contour) for contour in glyph.contours]
    components = [(part.baseGlyph, *part.transformation) for part in glyph.components]
    return digest([sorted(contours), sorted(components), glyph.width])


def mark_generated(glyph: Glyph) -> None:
    """Mark a UFO glyph as generated in its present shape. A designer's own colour stays."""
    glyph.lib[GENERATED_KEY] = shape_hash(glyph)
    glyph.markColor = glyph.markColor or MARK_COLOUR


def is_generated(glyph: Glyph) -> bool:
    """Whether a UFO glyph was generated and has not been edited since."""
    return GENERATED_KEY in glyph.lib and glyph.lib[GENERATED_KEY] == shape_hash(glyph)


def unmark(glyph: Glyph) -> None:
    """Take the marks off a glyph that was once generated."""
    if glyph.lib.pop(GENERATED_KEY, None) and glyph.markColor == MARK_COLOUR:
        glyph.markColor = None
