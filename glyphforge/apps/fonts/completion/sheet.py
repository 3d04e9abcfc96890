"""The proof sheet: one page that holds the new font and needs nothing else."""

import hashlib
import itertools
import re
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from attrs import frozen

from glyphforge.apps.fonts.completion.proofing import Proof
from glyphforge.apps.fonts.completion.rendering import Box
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.parts.composer import Origin
from glyphforge.apps.report.html import data_uri, render
from glyphforge.evaluation.strokes.faults import COMPARED_SIZE
from glyphforge.support.console import by_reason, log
from glyphforge.support.files import write_text

# The browser lays out a group, and decodes its one strip of source glyphs, only when it is in view.
_GROUP = 120
_GREY_STEP = 17  # 16 greys halve the strips' size
_SAMPLE_LENGTH = 400
_PROSE = (
    "清晨的薄雾还没有散，河边的早市已经热闹起来。卖菜的老人把萝卜和青豆摆得整整齐齐，"
    "邮递员骑车穿过石桥，铃声惊醒了屋顶上的燕子。孩子们背着书包，沿着弯曲的小巷跑向学校。",
    "清晨的薄霧還沒有散，河邊的早市已經熱鬧起來。賣菜的老人把蘿蔔和青豆擺得整整齊齊，"
    "郵差騎車穿過石橋，鈴聲驚醒了屋頂上的燕子。孩子們背著書包，沿著彎曲的小巷跑向學校。",
)


@frozen(kw_only=True)
class Built:
    """A font that was written, and all that there is to say about it."""

    font: bytes
    proof: Proof
    sources: Sources
    drawn: Collection[str]
    rejected: list[str]
    missed: dict[str, str]
    notes: list[str]
    changes: list[str]
    held_out: Mapping[str, tuple[str, str]]
    """The SVG paths of a character's real and generated glyphs, inside `box`."""
    box: Box
    origins: Mapping[str, Origin]
    """Of the glyphs that were built from parts."""


def running_text(own: str | None, in_font: Collection[str]) -> str:
    """The start of the user's text, or else prose in the script that the font covers better."""
    if own:
        return re.sub(r"\s+", " ", own)[:_SAMPLE_LENGTH]
    return max(_PROSE, key=lambda prose: sum(character in in_font for character in prose))


def write_proof_sheet(out: Path, built: Built, text: str | None) -> Path:
    """Write it beside the font, under the first name that no page of the user's has."""
    usual = out.with_suffix(".proof.html")
    others = (out.with_suffix(f".proof-{number}.html") for number in itertools.count(2))
    sheet = next(filter(_may_replace, itertools.chain([usual], others)))
    if sheet != usual:
        log.warning("%s is yours, so the proof sheet is %s.", usual, sheet)
    page = _page(out.name, built, text)
    write_text(sheet, page + _seal(page))
    return sheet


def _seal(page: str) -> str:
    return f"\n<!-- {hashlib.sha256(page.encode()).hexdigest()} -->\n"


def _may_replace(sheet: Path) -> bool:
    """Whether it is absent, or a proof sheet just as it was written."""
    if not sheet.is_file():
        return not sheet.exists()
    page, length = sheet.read_text(encoding="utf-8", errors="replace"), len(_seal(""))
    # The first format has no seal, and another name for its marks.
    is_unsealed = re.search(r'\nconst store = "glyphforge-[0-9a-f]{64}";', page)
    return page[-length:] == _seal(page[:-length]) or bool(is_unsealed and page.endswith("</html>"))


def _page(name: str, built: Built, text: str | None) -> str:
    verdicts = built.proof.verdicts
    groups = [verdicts[at : at + _GROUP] for at in range(0, len(verdicts), _GROUP)]
    strips = [
        np.concatenate(built.sources.drawn([each.character for each in group], COMPARED_SIZE))
        for group in groups
    ]
    left, top, side = built.box
    generated = {verdict.character for verdict in verdicts}
    return render(
        "proof.html",
        name=name,
        font=data_uri(built.font, "font/sfnt"),
        build=f"glyphforge-proof-{hashlib.sha256(built.font).hexdigest()}",
        code_point=ord,
        groups=[
            (group, strip // _GREY_STEP * _GREY_STEP)
            for group, strip in zip(groups, strips, strict=True)
        ],
        suspects=sum(bool(verdict.reasons) for verdict in verdicts),
        generated=generated,
        drawn=built.drawn,
        rejected=built.rejected,
        missed=by_reason(built.missed),
        notes=[*built.notes, *built.proof.notes],
        changes=built.changes,
        held_out=built.held_out,
        view_box=f"{left:g} {-top:g} {side:g} {side:g}",
        text=running_text(text, {*built.drawn, *generated}),
    )
