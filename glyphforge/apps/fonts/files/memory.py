"""What a completed font remembers, and where each format keeps it."""

import json
from contextlib import suppress

import cattrs
import ufoLib2
from attrs import Factory, frozen
from fontTools.ttLib import TTFont, newTable

UNKNOWN_SHAPE = ""
"""Stands for the hash of a generated glyph that was saved without one."""
INPUT_KEY = "org.glyphforge.input"
"""In an output UFO's lib: a hash of each part of the input, as it was at the last build."""
_LIB_KEY = "org.glyphforge.memory"
# Private entries of the `meta` table. The second is the first format: generated characters alone.
_META_TAG, _LIST_TAG = "GFMY", "GFGN"


@frozen(kw_only=True)
class Decisions:
    """What the user has chosen, which lasts until they change it. Sets are sorted strings."""

    characters: str = ""
    """Every character that was asked for."""
    rejected: str | None = None
    """The last list that was given."""
    deleted: str = ""
    approved: str = ""
    """The generated glyphs that stay as this font has them."""
    released: str = ""
    """Those that were approved once, and are no longer."""
    family: str | None = None
    region: str | None = None
    """The charset of the region whose character forms the font has."""
    parts: bool | None = None
    """Whether new glyphs are built from parts. None in a font from before that was possible."""
    face: int | None = None
    instance: str | None = None
    master: str | None = None
    vertical: bool = False
    """Whether punctuation was asked for, and with it the rules for vertical text."""
    inherited: "Decisions | None" = None
    """The decisions that came with the input, if that was itself a completed font."""


@frozen(kw_only=True)
class Memory:
    """The state of one font file when it was built. Shapes are known by `outline_hash`."""

    generated: dict[str, str] = Factory(dict)
    edited: str = ""
    """The characters that the designer had drawn or redrawn in this file."""
    family: str | None = None
    decisions: Decisions | None = None
    input_digest: str | None = None
    input_shapes: dict[str, str] | None = None
    """A binary font's record of the drawn glyphs that its input gave it."""
    vertical_metrics: dict[str, str] = Factory(dict)
    """By vertical advance and origin, the generated characters that were given them."""
    alternates: dict[str, str] = Factory(dict)
    """In a binary font, by character, the vertical forms that were made and have no code point."""


def _encoded(memory: Memory) -> str:
    return json.dumps(cattrs.unstructure(memory), ensure_ascii=False, separators=(",", ":"))


def _decoded(text: str | bytes) -> Memory | None:
    """A record that some editor has damaged is as good as none."""
    with suppress(ValueError, TypeError, RecursionError, cattrs.BaseValidationError):
        return cattrs.structure(json.loads(text), Memory)
    return None


def read_memory(font: TTFont | ufoLib2.Font) -> Memory | None:
    """The font's record, if glyphforge built it."""
    if isinstance(font, ufoLib2.Font):
        return _decoded(font.lib.get(_LIB_KEY, "")) or (Memory() if INPUT_KEY in font.lib else None)
    entries = font["meta"].data if "meta" in font else {}
    if _LIST_TAG in entries:
        characters = entries[_LIST_TAG].decode(errors="ignore")
        return Memory(generated=dict.fromkeys(characters, UNKNOWN_SHAPE))
    return _decoded(entries.get(_META_TAG, ""))


def write_memory(font: TTFont | ufoLib2.Font, memory: Memory) -> None:
    if isinstance(font, ufoLib2.Font):
        font.lib[_LIB_KEY] = _encoded(memory)
        return
    if "meta" not in font:
        font["meta"] = newTable("meta")
    font["meta"].data.pop(_LIST_TAG, None)
    font["meta"].data[_META_TAG] = _encoded(memory).encode()
