"""What a font needs beside the characters that were named: punctuation, vertical forms and kana."""

from collections.abc import Collection, Sequence

from attrs import frozen

from glyphforge.apps.fonts.completion.choosing import is_japanese
from glyphforge.apps.fonts.completion.drawings import Drawings
from glyphforge.apps.fonts.completion.marks import MarkMaker, Style
from glyphforge.apps.fonts.completion.sources import Sources
from glyphforge.apps.fonts.files.coverage import is_ideograph
from glyphforge.reading.fonts.font import BUNDLED
from glyphforge.support.console import log
from glyphforge.text import charsets, punctuation

_STYLES = {"gb2312-1": Style.MAINLAND, "big5-1": Style.TAIWAN}
_SET_APART = {*punctuation.MARKS, *punctuation.SMALL_KANA}


@frozen
class Request:
    """The characters that the user named, and the `charset` if they named one."""

    characters: Sequence[str]
    charset: str | None


class Extension:
    """One request, to a font that was asked for the `earlier` characters before.

    A request that names nothing new brings nothing with it, so repeating a command changes no font.
    """

    def __init__(
        self,
        drawings: Drawings,
        sources: Sources,
        region: str,
        request: Request,
        earlier: Collection[str],
    ) -> None:
        self._drawings, self._sources = drawings, sources
        asked, charset = request.characters, request.charset
        if not (asked or earlier):
            asked, charset = charsets.charset(region), region
        is_of_japan = is_japanese(drawings.square, [*asked, *earlier])
        with_kana = charset in charsets.JAPANESE_CHARSETS
        self._wants_japanese = is_of_japan or with_kana
        self.marks = MarkMaker(drawings, sources, Style.JAPAN if is_of_japan else _STYLES[region])

        new = set(asked).difference(earlier, drawings.characters)
        marks: list[str] = []
        if charset and (not earlier or charset == "punctuation" or any(map(sources.find, new))):
            marks = self._for_prose(with_kana)
        elif new & _SET_APART:
            marks = [c for c in asked if c in _SET_APART and c not in drawings.characters]
        self.characters = list(dict.fromkeys([*asked, *marks, *self._vertical_forms(marks)]))
        self.needs_vertical_rules = bool(marks)

    def _for_prose(self, with_kana: bool) -> list[str]:
        return [
            *punctuation.COMMON,
            *(punctuation.ONLY_IN_TAIWAN if self.marks.style is Style.TAIWAN else ""),
            *(punctuation.ONLY_IN_JAPAN if self._wants_japanese else ""),
            *(filter(self._sources.find, charsets.KANA) if with_kana else ""),
        ]

    def _vertical_forms(self, characters: Sequence[str]) -> list[str]:
        """None for a drawn mark that has the designer's own."""
        marks = [c for c in characters if c in punctuation.VERTICAL_FORMS]
        base, drawn = self._drawings.base, self._drawings.characters.intersection(marks)
        served = base.has_vertical_rules(drawn) if base and drawn else ()
        lacking = [c for c in marks if c not in served and self.marks.changes_in_vertical_text(c)]
        return [punctuation.VERTICAL_FORMS[c] for c in lacking]

    def follows_a_drawn_mark(self, character: str) -> bool:
        """Whether it is a vertical form that must change when the designer redraws their mark."""
        return punctuation.HORIZONTAL_FORMS.get(character) in self._drawings.characters

    def warn_of_chinese_forms(self, to_make: Collection[str]) -> None:
        is_bundled = str(self._sources.main.path).startswith(BUNDLED)
        if self._wants_japanese and is_bundled and any(is_ideograph(ord(c)) for c in to_make):
            log.warning(
                "The bundled sources have Chinese forms, and Japan writes many characters in "
                "another way, such as 直, 骨 and 写. For Japanese forms, name a Japanese font with "
                "--source, and choose a new --out."
            )
