"""Images drawn from a font."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from attrs import evolve, field, frozen, validators

from glyphforge import (
    Context,
    Dataset,
    FilePath,
    Frame,
    GlyphforgeError,
    Images,
    ImageSource,
    Ink,
    Unit,
    UnsupportedText,
    read_text,
)
from glyphforge.reading.contents import is_font
from glyphforge.reading.fonts import Font, draw_character, draw_text, shape
from glyphforge.reading.fonts.drawing import ink_bounds
from glyphforge.reading.fonts.glyph_runs import PlacedGlyph
from glyphforge.reading.fonts.suitability import (
    SANS,
    check_charset,
    check_source,
    describe_misses,
    font_for_script,
)
from glyphforge.reading.fonts.templates import BY_SCRIPT
from glyphforge.reading.limits import require_room
from glyphforge.text.charsets import charset, charset_holding
from glyphforge.text.languages import looks_urdu

# The largest em, in image heights. Text that would not fit is drawn smaller.
_EM = {"ligature": 0.62, "word": 0.85}
_MOST_MISSED = 0.9  # of its words, beyond which a font is not for their script


def _are_nearly_all(missed: Collection[str], texts: Sequence[str]) -> bool:
    """Single letters do not count, since a font that cannot join still draws those."""
    judged = [text for text in texts if len(text) > 1] or texts
    return sum(text in missed for text in judged) > _MOST_MISSED * len(judged)


class FontImages(ImageSource):
    def __init__(self, font: Font, options: "FontDataset") -> None:
        self.font, self.options = font, options
        self._fallback: Font | None = None
        self._checked = False

    def __str__(self) -> str:
        return str(self.font)

    def _shaped(self, frame: Frame, text: str) -> list[PlacedGlyph]:
        self._fallback = self._fallback or Font(SANS)  # Arabic fonts seldom have Latin
        urdu = self.options._urdu_data
        return shape(self.font, text, frame.language, self._fallback, urdu_data=urdu)

    def letter(self, frame: Frame, text: str, variant: int) -> tuple[Ink, float]:
        glyphs, em = self._shaped(frame, text), _EM["word"] * frame.size
        _, bottom, _, top = ink_bounds(glyphs)
        height = math.ceil((top - bottom) * em)
        return draw_text(glyphs, height, em), (height + (top + bottom) * em) / 2

    def ink(self, frame: Frame, text: str) -> Ink:
        if frame.unit.is_glyph:
            return draw_character(self.font, text, frame.size, frame.placement)
        glyphs = self._shaped(frame, text)
        em, margin = _EM[frame.unit] * frame.size, frame.margin
        if frame.unit.has_natural_width:
            return draw_text(glyphs, frame.size, em, margin=margin, stretch=frame.placement.scale_x)
        return frame.place(draw_text(glyphs, frame.size, em, margin=margin, width=frame.size))

    def draw(self, frame: Frame, texts: Sequence[str]) -> Images:
        images = Images()
        for text in texts:
            try:
                images.add(self.ink(frame, text), text)
            except UnsupportedText as reason:
                images.skipped[text] = str(reason)
        return images

    def labels(self, frame: Frame) -> list[str]:
        return self.wanted(frame, ())

    def wanted(self, frame: Frame, texts: Sequence[str]) -> list[str]:
        """The texts that `load` draws."""
        items = frame.unit.items_of(" ".join(self.options.own_texts()), frame.language)
        return list(dict.fromkeys([*texts, *items])) or self.font.letters

    def load(self, frame: Frame, texts: Sequence[str] = ()) -> Images:
        wanted = self.wanted(frame, texts)
        require_room(self, len(wanted), frame.pixels_for(wanted))
        images = self.draw(frame, wanted)
        needed = texts or wanted
        missed = {text: images.skipped[text] for text in needed if text in images.skipped}
        if not frame.unit.is_glyph:
            if _are_nearly_all(missed, needed):
                self._add_words_of(needed, frame, images)
        elif not self._checked:  # a source is loaded twice
            if texts:
                check_source(self.font, texts, missed)
            elif self.options.charset:
                check_charset(self.font, self.options.charset, len(images), len(wanted))
        self._checked = True
        return images

    def _add_words_of(self, lines: Sequence[str], frame: Frame, images: Images) -> None:
        """One odd sign in every line leaves no line to draw, but says nothing against the font."""
        words = list(dict.fromkeys(" ".join(lines).split()))
        drawn = self.draw(frame, words)
        if _are_nearly_all(drawn.skipped, words):
            raise GlyphforgeError(describe_misses(self.font, words, drawn.skipped))
        for ink, word in zip(drawn.inks, drawn.texts, strict=True):
            images.add(ink, word)


@frozen(kw_only=True)
class FontDataset(Dataset):
    path: FilePath
    """A TTF, OTF, TTC or WOFF file, or `bundled:NAME`. `bundled:by-script` suits the scans."""
    charset: str = ""
    """The texts to draw. By default a source draws the target's, and a target all its letters."""
    text_file: FilePath | None = None
    """A file with more characters to draw, or for other units, words."""
    encoding: str | None = None
    """The encoding of `text_file`, where that is not Unicode."""
    face: int | None = field(default=None, validator=validators.optional(validators.ge(0)))
    """A collection's face. By default, the one for the text's region, else the first."""
    instance: str | None = None
    """A variable font's named instance. By default, Regular."""
    _more_texts: tuple[str, ...] = field(default=(), eq=False)
    _urdu_data: bool = field(default=False, eq=False)

    @classmethod
    def accepts(cls, path: Path, unit: Unit) -> bool:
        return is_font(path)

    @classmethod
    def options_for(cls, path: str, side: str) -> Mapping[str, Mapping[str, object]]:
        return {side: {"path": path, "face": None, "instance": None}}

    def with_texts(self, texts: Collection[str]) -> Self:
        """It draws the rest of their charset too, for the judges to learn from."""
        charset = charset_holding(texts)
        return evolve(self, charset=charset, text_file=None, more_texts=tuple(sorted(texts)))

    def check(self, context: Context) -> None:
        if self.charset:
            charset(self.charset)

    def own_texts(self) -> Iterator[str]:
        """Read only when they are used, so that a model generates without its `text_file`."""
        if self.charset:
            yield from charset(self.charset)
        if self.text_file:
            yield from read_text(self.text_file, self.encoding).split()
        yield from self._more_texts

    def _font(self, texts: Sequence[str] = ()) -> Font:
        path: str = self.path
        if path == BY_SCRIPT:
            if not (known := texts or list(self.own_texts())):
                raise GlyphforgeError(
                    f"{BY_SCRIPT} chooses a font by the target's texts, and it has none. "
                    "Label its images, or name a font."
                )
            path = font_for_script(known)
        return Font(path, self.face, self.instance, texts or self.own_texts())

    def _knowing(self, texts: Sequence[str]) -> Self:
        """It goes by the distinct letters, since a model keeps no more of its texts."""
        return evolve(self, urdu_data=looks_urdu(set("".join(texts or self.own_texts()))))

    def pinned(self, texts: Sequence[str]) -> Self:
        font, options = self._font(texts), self._knowing(texts)
        return evolve(
            options, path=FilePath(str(font.path)), face=font.face, instance=font.instance
        )

    def build(self) -> FontImages:
        return FontImages(self._font(), self)
