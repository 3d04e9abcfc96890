"""What a proof sheet holds, in the form that its script reads."""

import base64
import gzip
import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from attrs import frozen

from glyphforge.apps.fonts.parts.composer import Origin, UsedPart
from glyphforge.apps.fonts.parts.framing import Box
from glyphforge.apps.fonts.proof.command import NextCommand
from glyphforge.apps.fonts.proof.paths import glyph_path
from glyphforge.apps.fonts.proof.ranking import Verdict, reasons_of
from glyphforge.reading.fonts.font import Font
from glyphforge.support.console import by_reason
from glyphforge.text.strokes import stroke_sequences

_PACK_SIZE = 64  # code points
_COMPRESSION = 4
_SAMPLE_LENGTH = 400
_PROSE = (
    "清晨的薄雾还没有散，河边的早市已经热闹起来。卖菜的老人把萝卜和青豆摆得整整齐齐，"
    "邮递员骑车穿过石桥，铃声惊醒了屋顶上的燕子。孩子们背着书包，沿着弯曲的小巷跑向学校。",
    "清晨的薄霧還沒有散，河邊的早市已經熱鬧起來。賣菜的老人把蘿蔔和青豆擺得整整齊齊，"
    "郵差騎車穿過石橋，鈴聲驚醒了屋頂上的燕子。孩子們背著書包，沿著彎曲的小巷跑向學校。",
)


@frozen
class Offer:
    """A candidate that the designer may pick."""

    path: str
    origin: Origin


@frozen(kw_only=True)
class Contents:
    name: str
    font: bytes
    units_per_em: int
    box: Box
    path: Callable[[str], str]
    """Gives the outline of a character in the font."""
    source: Callable[[str], tuple[Font, str] | None]
    drawn: Collection[str]
    verdicts: list[Verdict]
    shapes: Mapping[str, str]
    """The hash of each generated glyph."""
    origins: Mapping[str, Origin]
    """Of the glyphs that were built from parts."""
    offers: Mapping[str, Sequence[Offer]]
    """The candidates that the font does not have, for generated and rejected characters."""
    approved: Collection[str]
    rejected: list[str]
    held_out: Sequence[tuple[str, str]]
    """The paths of a drawn glyph that training never saw, and of the model's attempt at it."""
    missed: dict[str, str]
    notes: list[str]
    remarks: list[str]
    changes: list[str]
    review: Mapping[str, object]
    command: NextCommand
    text: str | None


def running_text(own: str | None, in_font: Collection[str]) -> str:
    """The start of the user's text, or else prose in the script that the font covers better."""
    if own:
        return " ".join(own.split())[:_SAMPLE_LENGTH]
    return max(_PROSE, key=lambda prose: sum(character in in_font for character in prose))


def _strokes(character: str) -> str:
    """A letter for each stroke, so that a part's strokes are a substring of the whole's."""
    return "".join(chr(ord("A") + stroke) for stroke in stroke_sequences().get(character, ()))


def _all_parts(contents: Contents) -> list[UsedPart]:
    """Those of the font's glyphs come first."""
    offered = (offer.origin for offers in contents.offers.values() for offer in offers)
    return [part for origin in (*contents.origins.values(), *offered) for part in origin.parts]


def _part_numbers(parts: Sequence[UsedPart]) -> dict[str, int]:
    return {key: number for number, key in enumerate(dict.fromkeys(part.key for part in parts))}


def _part(part: UsedPart, numbers: Mapping[str, int]) -> dict[str, object]:
    return {"key": numbers[part.key], "donor": part.donor, "box": part.box}


def page_data(contents: Contents) -> dict[str, object]:
    """All but the outlines, which the page unpacks only as it needs them."""
    parts = _all_parts(contents)
    numbers, examples = _part_numbers(parts), {part.key: part for part in reversed(parts)}

    def row(character: str, verdict: str, reasons: Sequence[str]) -> list[object]:
        offers, shape = contents.offers.get(character, ()), contents.shapes.get(character)
        stamp = zlib.crc32(" ".join([verdict, shape or "", *(o.path for o in offers)]).encode())
        used = contents.origins.get(character, Origin()).parts
        donors = [(numbers[part.key], part.donor, part.share) for part in used]
        count = len(offers) + (shape is not None)
        return [character, stamp, verdict, count, reasons, donors, _strokes(character)]

    generated = [
        row(
            each.character,
            "approved" if each.character in contents.approved else "open",
            each.reasons,
        )
        for each in contents.verdicts
    ]
    missed = [f"{' '.join(each)}: {why}." for why, each in by_reason(contents.missed).items()]
    return {
        "name": contents.name,
        "em": contents.units_per_em,
        "box": contents.box,
        "packSize": _PACK_SIZE,
        "glyphs": generated + [row(character, "rejected", ()) for character in contents.rejected],
        "drawn": "".join(sorted(contents.drawn)),
        "strokes": {c: strokes for c in sorted(contents.drawn) if (strokes := _strokes(c))},
        "parts": [_part(examples[key], numbers) for key in numbers],
        "heldOut": contents.held_out,
        "missed": missed,
        "messages": [*contents.notes, *contents.changes, *contents.remarks],
        "warnings": len(missed) + len(contents.notes),
        "review": contents.review,
        "command": contents.command.text,
        "elsewhere": contents.command.elsewhere,
        "text": running_text(contents.text, {*contents.drawn, *contents.shapes}),
    }


def _source(font: Font, character: str) -> dict[str, object]:
    middle, side = font.em_frame
    advance = font.shaper.get_glyph_h_advance(font.shaper.get_nominal_glyph(ord(character)))
    box = (advance - side) / 2, middle + side / 2, side
    return {"path": glyph_path(font, character), "box": [round(each) for each in box]}


def outline_packs(contents: Contents) -> dict[int, str]:
    """By block of code points, each glyph's candidates and source, as compressed JSON."""
    parts = _all_parts(contents)
    numbers = _part_numbers(parts)

    def candidate(path: str, origin: Origin) -> dict[str, object]:
        used = [_part(part, numbers) for part in origin.parts]
        return {"path": path, "parts": used, "share": origin.share, "reasons": reasons_of(origin)}

    def outlines(character: str) -> dict[str, object]:
        if character in contents.drawn:
            return {"candidates": [candidate(contents.path(character), Origin())]}
        candidates = [candidate(o.path, o.origin) for o in contents.offers.get(character, ())]
        if (shape := contents.shapes.get(character)) is not None:
            own = candidate(contents.path(character), contents.origins.get(character, Origin()))
            candidates.insert(0, own | {"shape": shape})
        found = contents.source(character)
        return {"candidates": candidates, "source": found and _source(*found)}

    donors = {part.donor for part in parts}.intersection(contents.drawn)
    blocks: dict[int, list[str]] = defaultdict(list)
    for character in sorted({*contents.shapes, *contents.rejected, *donors}):
        blocks[ord(character) // _PACK_SIZE].append(character)
    return {number: _packed({c: outlines(c) for c in block}) for number, block in blocks.items()}


def _packed(value: object) -> str:
    text = json.dumps(value, separators=(",", ":")).encode()
    return base64.b64encode(gzip.compress(text, _COMPRESSION, mtime=0)).decode()
