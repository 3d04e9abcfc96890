"""Images drawn from a font."""

from collections.abc import Sequence
from typing import Literal, Self

from attrs import evolve, frozen

from glyphforge import (
    Context,
    Dataset,
    FilePath,
    Frame,
    Images,
    ImageSource,
    Ink,
    UnsupportedText,
)
from glyphforge.reading.drawing import draw_character, draw_text
from glyphforge.reading.fonts import Font
from glyphforge.reading.shaping import shape
from glyphforge.reading.textfiles import read_text
from glyphforge.text.charsets import charset
from glyphforge.text.items import split_items

BY_SCRIPT = "bundled:by-script"
_URDU_LETTERS = set("ٹڈڑںھہۂۃےۓ")
_SANS = "bundled:noto-sans-sc"
# The largest em, in image heights. Text that would not fit is drawn smaller.
_EM = {"ligature": 0.62, "word": 0.85}


def _font_for_script(texts: Sequence[str]) -> str:
    letters = set("".join(texts))
    if letters & _URDU_LETTERS:
        return "bundled:noto-nastaliq-urdu"
    if any("\u0600" <= letter <= "\u06ff" for letter in letters):
        return "bundled:noto-naskh-arabic"
    traditional = sum(not letter.encode("gb2312", "ignore") for letter in letters)
    simplified = sum(not letter.encode("big5", "ignore") for letter in letters)
    return "bundled:noto-sans-tc" if traditional > simplified else _SANS


class FontImages(ImageSource):
    def __init__(self, font: Font, own_texts: Sequence[str]) -> None:
        self.font, self.own_texts = font, own_texts
        self._fallback: Font | None = None

    def __str__(self) -> str:
        return str(self.font)

    def ink(self, frame: Frame, text: str) -> Ink:
        if frame.unit == "character":
            return draw_character(self.font, text, frame.size, frame.placement)
        self._fallback = self._fallback or Font(_SANS)  # Arabic fonts seldom have Latin
        glyphs = shape(self.font, text, frame.language, self._fallback)
        em, margin = _EM[frame.unit] * frame.size, frame.margin
        if frame.unit == "word":
            return draw_text(glyphs, frame.size, em, margin=margin, stretch=frame.placement.scale_x)
        square = draw_text(glyphs, frame.size, em, margin=margin, width=frame.size)
        return frame.placement.resample(square)

    def draw(self, frame: Frame, texts: Sequence[str]) -> Images:
        images = Images()
        for text in texts:
            try:
                images.add(self.ink(frame, text), text)
            except UnsupportedText as reason:
                images.skipped[text] = str(reason)
        return images

    def load(self, frame: Frame, texts: Sequence[str] = ()) -> Images:
        unit: Literal["character", "word"] = "character" if frame.unit == "character" else "word"
        own = split_items(" ".join(self.own_texts), unit, frame.language)
        return self.draw(frame, list(dict.fromkeys([*texts, *own])) or self.font.letters)


@frozen(kw_only=True)
class FontDataset(Dataset):
    path: FilePath
    """A TTF, OTF, TTC or WOFF file, or `bundled:NAME`. `bundled:by-script` suits the target's texts."""
    charset: str = ""
    """The texts to draw. By default a source draws the target's, and a target all its letters."""
    text_file: FilePath | None = None
    """A UTF-8 file with more characters to draw, or for other units, words."""
    face: int | None = None
    """A collection's face. By default, the one for the text's region, else the first."""
    instance: str | None = None
    """A variable font's named instance. By default, Regular."""

    def check(self, context: Context) -> None:
        if self.charset:
            charset(self.charset)

    def _own_texts(self) -> list[str]:
        listed = read_text(self.text_file).split() if self.text_file else []
        return (charset(self.charset) if self.charset else []) + listed

    def pinned(self, texts: Sequence[str]) -> Self:
        path = FilePath(_font_for_script(texts)) if self.path == BY_SCRIPT else self.path
        font = Font(path, self.face, self.instance, [*texts, *self._own_texts()])
        return evolve(self, path=path, face=font.face, instance=font.instance)

    def build(self) -> FontImages:
        texts = self._own_texts()
        return FontImages(Font(self.path, self.face, self.instance, texts), texts)
