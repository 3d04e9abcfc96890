"""Notice where names in Arabic script stand for writers, and not for what the images show."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from glyphforge.reading.scans.framing import crop_to_ink
from glyphforge.reading.scans.image_files import UnreadableImage, read_ink
from glyphforge.text.items import normalize

T = TypeVar("T")

# Model-written: common given names in Arabic, Persian, Urdu and Pashto, and words for "writer".
_PEOPLE = """
    محمد احمد محمود مصطفى علي حسن حسين عمر عثمان خالد يوسف ابراهيم اسماعيل ياسر طارق سامي سمير
    سعيد سعد سلمان سليمان حمزة بلال كريم ماجد فيصل فهد ناصر وليد هشام زيد عمرو انس ايمن اشرف عادل
    جمال صالح حامد حميد رضا مهدي امير عباس جواد داود موسى عيسى يحيى عمران كامران عرفان عدنان اسلم
    اكرم ارشد شاهد زاهد جاويد نديم آصف اقبال فرهاد بهرام فاطمة عائشة مريم زينب خديجة سارة سارا ليلى
    سلمى هدى منى نورة هند رنا ريم دينا امينة آمنة اسماء ياسمين زهرا زهراء نرگس شيرين ثناء ثنا حنا
    صائمة نادية سعاد رقية حفصة سمية كاتب الكاتب خطاط نويسنده
"""
_LOOKED_AT = 12  # texts, and images of each
_WIDEST_LETTER = 1.5  # times a word's height; in AHAWP, 1,200 words reach 1.2
# Of the log of the aspect. In AHAWP it is 0.17 for one word's images and 0.27 for one writer's.
_WIDEST_SPREAD = 0.24


def _folded(name: str) -> str:
    return normalize(name, "ur").translate(str.maketrans("أإآۃ", "اااہ"))


_FOLDED_PEOPLE = frozenset(map(_folded, _PEOPLE.split()))


def _is_person(name: str) -> bool:
    first = _folded(name.split()[0])
    return first in _FOLDED_PEOPLE or first.startswith("عبد")


def _some(items: Sequence[T]) -> Sequence[T]:
    return items[:: -(-len(items) // _LOOKED_AT)]


def _aspects(files: Sequence[Path]) -> list[float]:
    aspects = []
    for file in _some(files):
        with suppress(UnreadableImage):
            if (ink := crop_to_ink(read_ink(file))).any():
                aspects.append(ink.shape[1] / ink.shape[0])
    return aspects


def doubt_about(files_by_name: Mapping[str, Sequence[Path]]) -> tuple[str, str] | None:
    """One of the names, and why they do not seem to be the texts of their files."""
    people = list(filter(_is_person, files_by_name))
    if people and 2 * len(people) >= len(files_by_name):
        return people[0], "is a person's name"
    aspects = {name: _aspects(files_by_name[name]) for name in _some(list(files_by_name))}
    too_wide = [n for n, a in aspects.items() if a and np.median(a) > _WIDEST_LETTER * len(n)]
    if 2 * len(too_wide) > len(aspects):
        return too_wide[0], "is too short for what its images show"
    logs = {name: np.log(each) for name, each in aspects.items() if len(each) > 2}
    spreads = {name: float(each.std(ddof=1)) for name, each in logs.items()}
    if spreads:
        # The images of one word differ less than those of the whole folder do.
        overall = np.concatenate(list(logs.values())).std(ddof=1)
        if np.median(list(spreads.values())) > max(_WIDEST_SPREAD, 0.8 * overall):
            return max(spreads, key=spreads.__getitem__), "has images that show different texts"
    return None
