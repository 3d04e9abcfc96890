"""The proof sheet: one page that holds the new font and needs nothing else."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from glyphforge.completion.proofing import Proof
from glyphforge.completion.rendering import Box
from glyphforge.console import by_reason
from glyphforge.frames import Ink
from glyphforge.report.html import data_uri, render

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


def running_text(own: str | None, in_font: Collection[str]) -> str:
    """The start of the user's text, or else prose in the script that the font covers better."""
    if own:
        return re.sub(r"\s+", " ", own)[:_SAMPLE_LENGTH]
    return max(_PROSE, key=lambda prose: sum(character in in_font for character in prose))


def proof_sheet(
    *,
    name: str,
    font_file: Path,
    proof: Proof,
    sources: Mapping[str, Ink],
    drawn: Collection[str],
    rejected: Sequence[str],
    missed: Mapping[str, str],
    notes: Sequence[str],
    held_out: Mapping[str, tuple[str, str]],
    box: Box,
    text: str | None,
) -> str:
    """`held_out` has the SVG paths of a character's real and generated glyphs, inside `box`."""
    groups = [proof.verdicts[at : at + _GROUP] for at in range(0, len(proof.verdicts), _GROUP)]
    strips = [np.vstack([sources[verdict.character] for verdict in group]) for group in groups]
    left, top, side = box
    font = font_file.read_bytes()
    return render(
        "proof.html",
        name=name,
        font=data_uri(font, "font/sfnt"),
        build=f"glyphforge-{hashlib.sha256(font).hexdigest()}",
        code_point=ord,
        groups=[
            (group, strip // _GREY_STEP * _GREY_STEP)
            for group, strip in zip(groups, strips, strict=True)
        ],
        suspects=sum(bool(verdict.reasons) for verdict in proof.verdicts),
        generated=sources.keys(),
        drawn=drawn,
        rejected=rejected,
        missed=by_reason(missed),
        notes=[*notes, *proof.notes],
        held_out=held_out,
        view_box=f"{left:g} {-top:g} {side:g} {side:g}",
        text=running_text(text, {*drawn, *sources}),
    )
